#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=selftests/command/common.sh
. selftests/command/common.sh

healthy()
{
	local -A counters=([icelake]=12 [alderlake]=21 [nehalem]=7 [zen2]=6 [future]=12)

	pmulab doctor --json -o report.json
	holds '.version == 1 and .works and .machine.cpuid["0xa"] and .pmu.family and
		([.counters[] | select(.status == "ok")] | (map(.mode) | unique | length == 3) and
		length >= 3 * '"${counters[${PMULAB_PROFILE:-host}]:-1})" report.json
}

unknown_cpu()
{
	exits 0 pmulab doctor
	says 'not in the tables'
	pmulab stat -x, -o counts -e instructions,r00c0 -- "$tree"
	near "$TREE_INSTRUCTIONS" "$(count r00c0 counts)" 0.2
	exits 125 pmulab stat -e l1d.replacement -- true
	says 'pmulab import'
}

holders()
{
	hold perf stat -o /dev/null -e instructions
	exits 1 pmulab doctor
	says "process $holder \\(perf\\) uses perf"
	release
	hold pmulab stat -o /dev/null -e instructions
	exits 0 pmulab doctor
	says "process $holder \\(pmulab\\) uses pmulab"
	says '^Counting works'
}

permissions()
{
	# shellcheck disable=SC2064 # the mode as it is now
	trap "chmod $(stat -c %a /dev/pmulab) /dev/pmulab" EXIT
	install -m 755 "$PMULAB_BUILD/pmulab" .
	chmod 755 .
	chmod 600 /dev/pmulab
	exits 1 as_nobody ./pmulab doctor
	says 'no permission'
	chmod 666 /dev/pmulab
	exits 0 as_nobody ./pmulab doctor
	says 'not tried.*kernel mode'
	exits 0 as_nobody ./pmulab snippet nop
	exits 0 as_nobody ./pmulab stat -- true
	exits 125 as_nobody ./pmulab stat -a -- true
	says 'CAP_PERFMON|root'
}

rdpmc()
{
	local file=/sys/bus/event_source/devices/cpu/rdpmc setting

	# shellcheck disable=SC2064 # the setting as it is now
	trap "echo $(<"$file") >$file" EXIT
	for setting in 0 2; do
		echo "$setting" >"$file"
		exits 0 pmulab doctor
		says "rdpmc is $setting"
		pmulab check --record -r 1 -- "$nodes" 10000 0 0 parse
		near 100 "$(jq .regions.parse.instructions.median pmulab-baseline.json)" 0.1
	done
}

check 'every counter counts a known loop in each mode' healthy
check_on future 'a CPU newer than the tables counts, and says what it lacks' unknown_cpu
check_on icelake 'it names the processes that hold the PMU' holders
check_on icelake 'permissions, and measuring without root' permissions
check_on icelake 'every setting of sysfs rdpmc counts' rdpmc
finish
