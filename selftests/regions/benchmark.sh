#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# <pmulab/benchmark.h> with the real Google Benchmark. Its loop takes two instructions.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

benchmarks=$PMULAB_BUILD/selftests/regions/programs/benchmarks
if [ ! -x "$benchmarks" ]; then
	skip benchmark 'needs libbenchmark-dev'
	finish
fi
"$benchmarks" --benchmark_format=json >"$scratch/results" 2>"$scratch/errors"

# holds BENCHMARK CONDITION: in awk, with the benchmark's values in v
holds()
{
	cat "$scratch/errors" "$scratch/results"
	awk -F '[":,] *' -v name="$1" '
		function near(x, y, by) { return x >= y - by && x <= y + by }
		$2 == "name" { wanted = index($5, name) == 1 }
		wanted { v[$2] = $4 + 0 }
		END { exit !("iterations" in v && ('"$2"')) }' "$scratch/results"
}

explains_a_mistake()
{
	holds misspelled 'v["iterations"] == 10 && !("instrucions" in v)'
	same 1 "$(grep -c '^pmulab: .*instrucions' "$scratch/errors")"
}

guards_a_scope()
{
	PMULAB_EVENTS=instructions "$benchmarks" --benchmark_filter=guarded 2>&1 |
		grep -E '^guarded +all +inclusive +10 +30 '
}

check 'per iteration' holds plain \
	'near(v["instructions"], 102, 0.01) && near(v["branches"], 1, 0.01)'
check 'with iterations chosen by time' holds timed 'near(v["instructions"], 102, 0.1)'
check 'over threads' holds uneven 'near(v["others"], 201, 0.01) && near(v["share"], 1 / 202, 0.0001)'
check 'without paused time' holds paused 'near(v["instructions"], 110, 10)'
check 'beside a loop that is not counted' holds uncounted 'v["iterations"] == 10'
check 'top-down' holds topdown \
	'near(v["retiring"] + v["bad_speculation"] + v["frontend_bound"] + v["backend_bound"], 100, 1)'
check 'explains a mistake' explains_a_mistake
check 'guards a scope' guards_a_scope
finish
