#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# pmulab report, on a saved report that every later release must still open.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

pmulab=$PMULAB_BUILD/pmulab
sample=selftests/report/version-1.json

instructions()
{
	"$pmulab" report --csv "$@" | grep ',ip4-lookup,all,inclusive,.*instructions,'
}

opens_version_1()
{
	"$pmulab" report "$sample" | grep -E '^ip4-lookup +all +inclusive +[0-9,]+ '
	"$pmulab" report --json "$sample" | cmp - "$sample"
}

takes_what_editors_save()
{
	{ printf '\357\273\277'; jq . "$sample" | sed -E 's/(: [0-9]+),$/\1.0,/; s/$/\r/'; } \
		>"$scratch/edited.json"
	same "$(instructions "$sample")" "$(instructions "$scratch/edited.json")"
	iconv -t UTF-16 "$sample" >"$scratch/wide.json"
	refused 'UTF-16' "$pmulab" report "$scratch/wide.json"
}

merges()
{
	jq '.facts.rank = "1"' "$sample" >"$scratch/1.json"
	one=$(instructions "$sample" | cut -d, -f9)
	"$pmulab" report --json -o "$scratch/sum.json" "$sample" "$scratch/1.json"
	same $((2 * one)) "$(jq '.rows[].values | select(.region == "ip4-lookup" and
		.measure == "instructions") | .total' "$scratch/sum.json")"
	refused 'merged already' "$pmulab" report "$sample" "$scratch/sum.json"
	same 2 "$("$pmulab" report --each "$sample" "$scratch/1.json" | grep -c '^regions:')"
}

explains_mistakes()
{
	"$pmulab" report --csv -o "$scratch/out.csv" "$sample"
	refused 'out.csv: .*JSON' "$pmulab" report "$scratch/out.csv"
	refused 'missing.json: No such file' "$pmulab" report missing.json
	refused 'name a report' "$pmulab" report
	refused 'only one of' "$pmulab" report --csv --json "$sample"
}

check 'opens version 1' opens_version_1
check 'takes what editors save' takes_what_editors_save
check 'merges' merges
check 'explains mistakes' explains_mistakes
finish
