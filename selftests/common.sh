# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What "make check" and "make demo" share: building, and running on this machine.

# shellcheck source=selftests/vm/cache.sh
. "$(dirname "${BASH_SOURCE[0]}")/vm/cache.sh"
# shellcheck source=selftests/vm/apt.sh
. "$VM/apt.sh"

cd "$TOP" || exit
unset MAKEFLAGS MAKELEVEL
export O=${O:-build}
HOST=${HOST-}

# prepare TARGET: install its packages, unless this is the user's own machine.
prepare()
{
	# shellcheck disable=SC2046 # a word for each package
	[ "$HOST" = 1 ] || need $(packages all guest "$1")
}

build()
{
	make -s --no-print-directory -j"$(nproc)" "$@"
}

# on_host COMMAND...: run it as root, with the module loaded for that long.
on_host()
{
	local root=() loaded='' status=0

	[ "$EUID" = 0 ] || root=(sudo)
	# Tests that disturb the machine load the module again.
	if [ ! -d /sys/module/pmulab ] || [ "${DISTURB-}" = 1 ]; then
		build module >&2 || die "the module does not build"
	fi
	if [ ! -d /sys/module/pmulab ]; then
		"${root[@]}" insmod pmulab.ko ||
			die "the module does not load: see dmesg, and docs/install.md on signing"
		loaded=1
	fi
	"${root[@]}" env PATH="$(realpath "$O"):$PATH" PMULAB_MODULE="$TOP/pmulab.ko" "$@" ||
		status=$?
	[ -z "$loaded" ] || [ ! -d /sys/module/pmulab ] || "${root[@]}" rmmod pmulab
	return $status
}
