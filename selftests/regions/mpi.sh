#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Four ranks under Open MPI's mpirun, and their merged report.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

if ! command -v ompi_info >/dev/null; then
	skip mpi 'needs Open MPI'
	finish
fi

launch()
{
	mpirun --allow-run-as-root --oversubscribe --host localhost:4 --mca plm isolated \
		--mca oob_tcp_if_include lo -np 4 -x PMULAB_EVENTS=instructions \
		-x PMULAB_OUTPUT="$1" "$PMULAB_BUILD/selftests/regions/programs/marked" 10 </dev/null
}

# merged MEASURE COLUMN: the value, and who has the maximum
merged()
{
	awk -F, -v measure="$1" -v column="$2" \
		'$4 == "work" && $7 == measure && $11 == column { print $12, $9 }' "$scratch/merged"
}

merges_with_the_spread()
{
	launch "$scratch/%h-rank%r.json"
	test -s "$scratch/$(uname -n)-rank3.json"
	pmulab report --csv "$scratch"/*-rank?.json | tee "$scratch/merged"
	same '100 rank 3' "$(merged calls total)"
	same '10 rank 3' "$(merged calls min)"
	same '40 rank 3' "$(merged calls max)"
	same '120 rank 3' "$(merged calls spread)"
	same '10 ' "$(merged 'instructions median' mean)"
}

numbers_a_plain_name()
{
	launch "$scratch/plain.csv"
	same 'plain.0.csv plain.1.csv plain.2.csv plain.3.csv' "$(cd "$scratch" && echo plain*)"
}

check 'merges with the spread' merges_with_the_spread
check 'numbers a plain name' numbers_a_plain_name
finish
