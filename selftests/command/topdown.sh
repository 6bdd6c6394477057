#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh

level_one()
{
	pmulab topdown --json -o tree.json -- "$mix" memory
	holds '.version == 1 and .mode == "user" and (.metrics |
		(.retiring + .bad_speculation + .frontend_bound + .backend_bound - 100 | fabs < 0.1)
		and (.retiring - 20 | fabs < 1) and (.backend_bound - 60 | fabs < 2))' tree.json
	# shellcheck disable=SC2016 # the inner shell expands them
	exits 0 pmulab topdown -l 1 -- sh -c 'echo "$1" >word; exec "$0" frontend' "$mix" "it's \$a"
	says 'Bottleneck: frontend_bound'
	rm word
	eval "$(sed -n 's/^ Next: *//p' output)"
	same "it's \$a" "$(<word)"
}

deeper()
{
	exits 125 pmulab topdown -l 3 -- touch ran
	says '--drill.*--passes'
	[ ! -e ran ]
	pmulab topdown -l 3 --passes --json -o all.json -- "$mix" frontend
	pmulab topdown -l 3 --drill --json -o drill.json -- "$mix" frontend
	cat all.json drill.json >both.json
	holds '[., inputs] | .[1].runs < .[0].runs and
		map(.metrics | [has("icache_misses"), has("memory_bound")]) ==
		[[true, true], [true, false]]' both.json
}

drawing()
{
	ln -s "$mix" "<b>&'\"$ESCAPE"
	pmulab topdown -o /dev/null --svg tree.svg -- "./<b>&'\"$ESCAPE" memory
	xmllint --xpath 'string(/*)' tree.svg >text
	says "<b>&'\"" text
	says backend_bound text
	says bottleneck text
}

too_few_counters()
{
	PMULAB_EVENTS=r01c4,r02c4,r08c4,r10c4,r20c4,r40c4,r80c4,r01c5 PMULAB_OUTPUT=- \
		exits 0 pmulab topdown -- "$nodes" 1000 0 0 parse
	says 'Bottleneck: '
	says 'not counted'
	says 'held by the command context of pmulab \(pid [0-9]+'
}

core_types()
{
	pmulab topdown --json -o tree.json -- \
		sh -c "taskset -c 0 $mix memory; taskset -c 1 $mix frontend"
	holds '.cores | map({(.pmu): .metrics}) | add |
		.cpu_core.backend_bound > 50 and .cpu_atom.frontend_bound > 50' tree.json
	taskset -c 1 pmulab topdown --json -o tree.json -- "$mix" memory
	holds '[.cores[].pmu] == ["cpu_atom"] and .metrics.backend_bound > 50' tree.json
}

if [ "${PMULAB_PROFILE-}" ]; then
	check 'level 1 names the bottleneck and a bundle that runs' level_one
	check 'the drawing is XML in which text stays text' drawing
fi
check_on icelake 'deeper levels need --passes, and --drill needs fewer' deeper
check_on icelake 'a program with too few counters left runs on and names the clash' too_few_counters
check_on alderlake 'each core type has its own tree' core_types
finish
