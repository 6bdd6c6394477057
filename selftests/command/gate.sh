#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# pmulab check with its default limit, on a PMU that is as untidy as silicon.
# A single run has no others to outvote it, so it is the harder case.

# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh

if [ "${PMULAB_SOAK-}" ]; then
	checks=100 options=()
else
	checks=15 options=(-r 1)
fi

unchanged()
{
	pmulab check --record -- "$nodes" 1000 3 0 parse
	for ((i = 0; i < checks; i++)); do
		pmulab check "${options[@]}" -- "$nodes" 1000 3 0 parse
	done
}

one_more()
{
	exits 1 pmulab check -- "$nodes" 1000 3 1 parse
	says '^parse .* 100\.0[0-9] +101\.0[0-9] .*regression'
}

check "$checks unchanged runs all pass" unchanged
check 'one more instruction per item fails' one_more
finish
