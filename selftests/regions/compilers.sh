#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Snippets of 0, 1, 20 and 1,000 NOPs, then an empty region and two nested ones,
# are exact however they are compiled, and in the noisy mode too.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

is_exact()
{
	same '0 1 20 1000 0 5 25 ' "$("$1")"
}

for program in "$PMULAB_BUILD"/selftests/regions/programs/exact+*; do
	[ "${program%.d}" = "$program" ] && check "${program##*/}" is_exact "$program"
done
finish
