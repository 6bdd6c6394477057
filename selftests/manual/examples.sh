#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Each program in the manual runs and counts.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

# Those that print a count of branches have run a loop of a million.
counts()
{
	PMULAB_EVENTS=instructions "$1" --benchmark_min_time=0.01 >"$scratch/output" 2>&1
	cat "$scratch/output"
	if grep -q ' branches$' "$scratch/output"; then
		grep -Eq '^1000[0-9]{3} branches$' "$scratch/output"
	else
		grep -q instructions "$scratch/output"
	fi
}

for example in "$PMULAB_BUILD"/selftests/manual/examples/*.run; do
	check "$(basename "$example" .run)" counts "$example"
done
finish
