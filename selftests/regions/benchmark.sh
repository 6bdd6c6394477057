#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# <pmulab/benchmark.h> with the real Google Benchmark. Its loop takes two instructions.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

benchmarks=$PMULAB_BUILD/selftests/regions/programs/benchmarks
"$benchmarks" --benchmark_format=json >"$scratch/results" 2>"$scratch/errors"

# holds BENCHMARK CONDITION
holds()
{
	cat "$scratch/errors"
	jq --arg name "$1" '.benchmarks[] | select(.name | startswith($name))' "$scratch/results" |
		tee "$scratch/result"
	test -s "$scratch/result"
	jq -e "def near(x; by): . - x | fabs <= by; $2" "$scratch/result"
}

explains_a_mistake()
{
	holds misspelled '.iterations == 10 and (has("instrucions") | not)'
	same 1 "$(grep -c '^pmulab: .*instrucions' "$scratch/errors")"
}

guards_a_scope()
{
	PMULAB_EVENTS=instructions "$benchmarks" --benchmark_filter=guarded 2>&1 |
		grep -E '^guarded +all +inclusive +10 +30 '
}

check 'per iteration' holds plain '(.instructions | near(102; 0.01)) and (.branches | near(1; 0.01))'
check 'with iterations chosen by time' holds timed '.instructions | near(102; 0.01)'
check 'over threads' holds uneven '(.others | near(201; 0.01)) and (.share | near(1 / 202; 0.0001))'
check 'without paused time' holds paused '.instructions | near(110; 10)'
check 'beside a loop that is not counted' holds uncounted '.iterations == 10'
check 'top-down' holds topdown \
	'.retiring + .bad_speculation + .frontend_bound + .backend_bound | near(100; 1)'
check 'explains a mistake' explains_a_mistake
check 'guards a scope' guards_a_scope
finish
