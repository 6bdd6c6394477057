# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The cache of downloads and slow builds, which all checkouts share.

set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
shopt -s inherit_errexit

VM=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2034 # for the scripts that source this one
TOP=${VM%/selftests/vm}
CACHE=$(realpath -m "${PMULAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmulab}")

die()
{
	echo "${0##*/}: $*" >&2
	exit 125
}

# cached NAME RECIPE [ARGUMENT...]
#
# Print the path of the directory that the function RECIPE fills when it is run
# there. It runs again only if its text or its arguments change. Builds record
# their own path, so an entry is made in place and published by a last marker.
cached()
{
	local name=$1 key entry
	shift
	key=$({ declare -f "$1"; echo "$*"; } | sha256sum)
	entry=$CACHE/$name-${key:0:12}

	[ -e "$entry/.complete" ] || (
		mkdir -p "$CACHE"
		exec 9>"$entry.lock"
		flock 9
		[ ! -e "$entry/.complete" ] || exit 0
		echo "Preparing $name in $entry" >&2
		rm -rf "$entry"
		mkdir "$entry"
		cd "$entry"
		unset MAKEFLAGS MAKELEVEL O KDIR CC CFLAGS LDFLAGS DESTDIR
		trap '[ -e .complete ] || tail -n 30 "$entry.log" >&2' EXIT
		("$@") </dev/null >"$entry.log" 2>&1
		touch .complete
	)
	echo "$entry"
}
