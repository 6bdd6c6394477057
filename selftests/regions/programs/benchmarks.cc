// SPDX-License-Identifier: GPL-2.0
/* Google benchmarks of known length, and a C++ scope guard. */
#include <pmulab/benchmark.h>

#define NOPS(n) __asm__ volatile(".rept " #n "\n\tnop\n\t.endr")

static void plain(benchmark::State &state)
{
	for (auto _ : pmulab_with_events(state, "instructions,branches"))
		NOPS(100);
}

BENCHMARK(plain)->Iterations(20000);
BENCHMARK(plain)->Name("timed")->MinTime(0.02);

/* The threads differ, so the mean of their ratios is not the ratio of their sums. */
static void uneven(benchmark::State &state)
{
	if (state.thread_index()) {
		for (auto _ : pmulab_with_bundle(state, "selftests/regions/sums.bundle"))
			NOPS(398);
	} else {
		for (auto _ : pmulab_with_bundle(state, "selftests/regions/sums.bundle"))
			NOPS(2);
	}
}

BENCHMARK(uneven)->Iterations(20000)->Threads(2);

static __attribute__((noinline)) void prepare(benchmark::State *state)
{
	state->PauseTiming();
	NOPS(5000);
	state->ResumeTiming();
}

static void paused(benchmark::State &state)
{
	for (auto _ : pmulab_with_events(state, "instructions")) {
		prepare(&state);
		NOPS(100);
	}
}

BENCHMARK(paused)->Iterations(500)->Threads(2);

static void uncounted(benchmark::State &state)
{
	for (auto _ : state)
		prepare(&state);
}

BENCHMARK(uncounted)->Iterations(10);

static void topdown(benchmark::State &state)
{
	for (auto _ : pmulab_with_topdown(state))
		NOPS(100);
}

BENCHMARK(topdown)->Iterations(20000);

static void misspelled(benchmark::State &state)
{
	for (auto _ : pmulab_with_events(state, "instrucions"))
		NOPS(1);
}

BENCHMARK(misspelled)->Iterations(10);

static void guarded(benchmark::State &state)
{
	static pmulab_region region = PMULAB_REGION("guarded");

	for (auto _ : state) {
		try {
			pmulab_guard guard(region);

			guard.items = 3;
			throw 0;
		} catch (int) {
		}
	}
}

BENCHMARK(guarded)->Iterations(10);

BENCHMARK_MAIN();
