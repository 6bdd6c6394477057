#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Four ranks under Open MPI's mpirun, and their merged report.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

launch()
{
	mpirun --allow-run-as-root --oversubscribe --host localhost:4 --mca plm isolated \
		--mca oob_tcp_if_include lo -np 4 -x PMULAB_EVENTS=instructions \
		-x PMULAB_OUTPUT="$1" "$PMULAB_BUILD/selftests/regions/programs/marked" 10 </dev/null
}

merged()
{
	pmulab report --json "$scratch"/*-rank?.json | jq -r --arg measure "$1" '.rows[].values |
		select(.region == "work" and .measure == $measure) |
		"\(.total) \(.min) \(.max) \(.spread) \(."max at")"'
}

merges_with_the_spread()
{
	launch "$scratch/%h-rank%r.json"
	test -s "$scratch/$(uname -n)-rank3.json"
	same '100 10 40 120 rank 3' "$(merged calls)"
	same 'null 10 10 0 ' "$(merged 'instructions median')"
}

numbers_a_plain_name()
{
	launch "$scratch/plain.csv"
	same 'plain.0.csv plain.1.csv plain.2.csv plain.3.csv' "$(cd "$scratch" && echo plain*)"
}

check 'merges with the spread' merges_with_the_spread
check 'numbers a plain name' numbers_a_plain_name
finish
