#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Each link in the manual leads to a page, and to a heading if it names one.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

# leads PAGE LINK
leads()
{
	target=${2%#*}
	target=$(dirname "$1")/${target:-${1##*/}}
	[ -e "$target" ] || return
	[ "${2#*#}" = "$2" ] ||
		sed -n 's/^#* //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -qx "${2#*#}"
}

dead_links()
{
	grep -o '](\([^):]*\))' README.md docs/*.md | tr ':]()' ' ' | sort -u |
		while read -r page link; do
			leads "$page" "$link" || echo "$page: $link"
		done
}

check links same '' "$(dead_links)"
finish
