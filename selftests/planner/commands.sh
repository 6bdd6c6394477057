#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# pmulab list, encode and plan, as scripts and people use them.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh
set -o pipefail

# query FILTER SUBCOMMAND CPU ARGUMENT...
query()
{
	pmulab "$2" --json --cpu "$3" "${@:4}" | jq -c "$1"
}

encode_fields()
{
	same '["Br_Inst_Retired:All_Branches","core",196,0,0,0,0,0,["0","1","2","3","4","5","6","7"]]' \
		"$(query '.events[0] | [.name, .pmu, .event, .umask, .cmask, .inv, .edge, .any, .counters]' \
			encode icelakex Br_Inst_Retired:All_Branches)"
	same '[2,1,1,"k"]' "$(query '.events[0] | [.cmask, .inv, .edge, .modes]' \
		encode GenuineIntel-6-6A cpu/event=0xc4,cmask=2,inv,edge/k)"
	same '"number"' "$(query '.version | type' encode p6 cycles)"
}

encode_units()
{
	same '[["core",["0","1"]],["fixed",["fixed2"]],["uncore",["0","1","2","3","4","5","6","7"]]]' \
		"$(query '.events | map([.pmu, .counters])' encode nehalemep \
			PNE_I7_L1D_REPL,CPU_CLK_UNHALTED.REF UNC_LLC_HITS.READ)"
	same '["metric",["metric0"]]' \
		"$(query '.events[0] | [.pmu, .counters]' encode icelake TOPDOWN.L1_RETIRING_METRIC)"
	same 416 "$(query '.events[0].event' encode amdzen4 de_no_dispatch_per_slot.backend_stalls)"
	same '[42,183]' "$(query '.events[0].core_types | [.cpu_core.event, .cpu_atom.event]' \
		encode alderlake ocr.demand_data_rd.any_response)"
	same '[false,262272,["1","2","3","4"],null]' \
		"$(query '[.countable] + (.events[0] | [.code, .counters, .event])' \
			encode power6 PNE_PM_0INST_FETCH)"
}

# What the text shows can be typed back in.
encode_round_trip()
{
	local cpu name raw fields='.events[0] | [.config, .extra]'

	while read -r cpu name; do
		raw=$(pmulab encode --cpu "$cpu" "$name" | awk 'NR == 1 { print $2 }')
		same "$(query "$fields" encode "$cpu" "$name")" "$(query "$fields" encode "$cpu" "$raw")"
	done <<-END
		icelakex ocr.demand_data_rd.l3_hit
		icelakex rs_events.empty_end
		skylake frontend_retired.dsb_miss
		amdzen4 de_no_dispatch_per_slot.backend_stalls
	END
}

plan_every_order()
{
	local a=l1d.repl b=l1d.m_repl c=br_inst_retired.all_branches d=uops_issued.any list

	for list in $a,$b,$c,$d $c,$d,$a,$b $d,$a,$c,$b; do
		same '[["0","1"]]' "$(query '.passes | map(map(select(.name | startswith("l1d")).counter) | sort)' \
			plan nehalemep -e "$list")"
	done
}

plan_splits_and_says_why()
{
	local events=l1d.repl,cycles,l1d.m_repl,l1d.m_evict

	same '[2,2,4]' "$(query '[(.passes | length), .lower_bound, (.passes | add | length)]' \
		plan nehalemep -e "$events")"
	pmulab plan --cpu nehalemep -e "$events" | grep 'l1d.repl, l1d.m_repl and l1d.m_evict cannot'
	same 3 "$(query '.passes | length' plan nehalemep --busy 1 -e "$events")"
}

plan_keeps_groups()
{
	same '[["l1d.repl","l1d.m_evict"],["l1d.m_repl","l1d.m_snoop_evict"]]' \
		"$(query '.passes | map(map(.name))' plan nehalemep \
			-e '{l1d.repl,l1d.m_evict},l1d.m_repl' -e l1d.m_snoop_evict)"
	refused 'cannot be counted together' \
		pmulab plan --cpu nehalemep -e '{l1d.repl,l1d.m_evict,l1d.m_repl}'
}

plan_takes_formulas()
{
	same '[2]' "$(query '.passes | map(length)' plan nehalemep -e PAPI_L1_TCM)"
	same true "$(query '.passes | length > 1' plan icelakex -M TopdownL3)"
}

plan_power6()
{
	same '[["1","2","3","4","5","6"],"0xa02121e","pm_utilization"]' \
		"$(query '[(.passes[0] | map(.counter)), (.registers[0] | .mmcr1, .groups[0].name)]' plan power6 \
			-e PM_RUN_CYC,PM_INST_CMPL,PM_INST_DISP,PM_CYC,PM_RUN_INST_CMPL,PM_RUN_CYC)"
	pmulab plan --cpu power6 -e PM_CYC 2>&1 | grep 'cannot count'
}

list_searches()
{
	same 'L1D.M_EVICT L1D.M_SNOOP_EVICT' \
		"$(pmulab list --cpu nehalemep --names 'l1d:m*evict' | xargs)"
	same 'L1D.M_SNOOP_EVICT PNE_I7_L1D_M_SNOOP_EVICT' \
		"$(pmulab list --cpu nehalemep --names l1d.m snoop | xargs)"
	same '[["native",81,4]]' "$(query '.events | map([.kind, .event, .umask])' \
		list nehalemep 'l1d.m_evic?')"
	pmulab list --cpu nehalemep --kind presets l1_tcm | grep PAPI_L1_TCM
	pmulab list --cpu icelakex --kind metrics topdownl1 | grep tma_retiring
	pmulab list --kind cpus | grep -w power6
	pmulab list --cpu p6 no-such-thing 2>&1 | grep 'nothing that p6 has'
}

list_every_model()
{
	local cpu

	for cpu in $(pmulab list --names --kind cpus); do
		same true "$(query '.events | length > 0 and all(.counters | length > 0)' list "$cpu")"
	done
}

mistakes()
{
	refused 'did you mean' pmulab encode --cpu icelakex br_inst_retired.all_brnches
	refused 'icelaek' pmulab encode --cpu icelaek cycles
	refused 'name an event' pmulab encode
	refused 'nothing to plan' pmulab plan
	refused "no counter 'fixed'" pmulab plan --busy fixed -e cycles
	refused "no kind 'event'" pmulab list --kind event
	same 125 "$(pmulab plan --cpu p6 -e $'\e[2J' 2>"$scratch/error" || echo $?)"
	same 0 "$(grep -c $'\e' "$scratch/error")"
}

for name in encode_fields encode_units encode_round_trip plan_every_order \
	plan_splits_and_says_why plan_keeps_groups plan_takes_formulas plan_power6 \
	list_searches list_every_model mistakes; do
	check "${name//_/ }" "$name"
done
finish
