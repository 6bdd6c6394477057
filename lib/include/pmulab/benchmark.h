/* SPDX-License-Identifier: MIT */
/*
 * Counters for Google Benchmark 1.6 or later. Include this, and change one line:
 *
 *	for (auto _ : pmulab_with_events(state, "instructions,branch-misses"))
 *	for (auto _ : pmulab_with_bundle(state, "cache-hierarchy"))
 *	for (auto _ : pmulab_with_topdown(state))
 *
 * The values are per iteration, over all threads, and without paused time. What
 * cannot be counted is left out and explained on standard error.
 */
#ifndef PMULAB_BENCHMARK_H
#define PMULAB_BENCHMARK_H

#include <algorithm>
#include <benchmark/benchmark.h>
#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <pmulab.h>
#include <set>
#include <string>
#include <vector>

namespace pmulab_benchmark
{

/* What the threads of the running benchmark have counted */
struct sum {
	std::mutex mutex;
	std::vector<pmulab_count> counts;
	uint64_t iterations;
	uint64_t elapsed_ns;
	int nr_threads;
	std::set<std::string> told;

	static sum &get()
	{
		static sum only;

		return only;
	}
};

/* A benchmark runs many times, so each message is given once. */
inline void tell(const std::string &message)
{
	std::lock_guard<std::mutex> lock(sum::get().mutex);

	if (!sum::get().told.insert(message).second)
		return;
	fputs("pmulab: ", stderr);
	pmulab_write_text(stderr, message.c_str(), PMULAB_FORMAT_TABLE);
	fputc('\n', stderr);
}

/* One thread's counters, and the time for which they ran */
class counters
{
public:
	bool open(const pmulab_bundle *bundle)
	{
		const pmulab_encoding *events = pmulab_bundle_events(bundle, &nr_events);
		pmulab_options options = {};

		options.flags = PMULAB_PROGRAM_STOPPED | PMULAB_PROGRAM_NO_RDPMC;
		handle.reset(pmulab_open_raw(events, nr_events, &options));
		return handle && measure_pause();
	}

	__attribute__((__noinline__)) void resume()
	{
		if (!handle)
			return;
		stretches++;
		resumed = std::chrono::steady_clock::now();
		failed |= pmulab_start(handle.get());
	}

	__attribute__((__noinline__)) void pause()
	{
		if (!handle)
			return;
		failed |= pmulab_stop(handle.get());
		elapsed += std::chrono::steady_clock::now() - resumed;
	}

	bool add_to(sum &total, uint64_t iterations)
	{
		std::vector<pmulab_count> counts(nr_events);

		if (!handle)
			return true;
		if (!read(counts))
			return false;

		std::lock_guard<std::mutex> lock(total.mutex);

		total.counts.resize(nr_events);
		for (unsigned int i = 0; i < nr_events; i++)
			add(total.counts[i], counts[i], stretches * pause_cost[i]);
		total.iterations += iterations;
		total.elapsed_ns = std::max<uint64_t>(total.elapsed_ns, elapsed.count());
		total.nr_threads++;
		return true;
	}

private:
	bool read(std::vector<pmulab_count> &counts)
	{
		return !failed && !pmulab_read_detail(handle.get(), counts.data(), nr_events);
	}

	/* A resume and a pause are taken out of the events in which their cost is constant. */
	bool measure_pause()
	{
		const long nr_tries = 9;
		std::vector<std::vector<uint64_t>> tries(nr_events);
		std::vector<pmulab_count> counts(nr_events);

		for (long n = 0; n < nr_tries; n++) {
			resume();
			pause();
			if (!read(counts) || pmulab_reset(handle.get())) {
				handle.reset();
				return false;
			}
			for (unsigned int i = 0; i < nr_events; i++)
				tries[i].push_back(counts[i].value);
		}
		for (const std::vector<uint64_t> &costs : tries) {
			uint64_t least = *std::min_element(costs.begin(), costs.end());
			bool constant = 2 * std::count(costs.begin(), costs.end(), least) >
					nr_tries;

			pause_cost.push_back(constant ? least : 0);
		}
		stretches = 0;
		elapsed = elapsed.zero();
		return true;
	}

	static void add(pmulab_count &to, const pmulab_count &from, uint64_t cost)
	{
		double kept = from.value > cost ? double(from.value - cost) / double(from.value) :
						  0;

		to.value += from.value - std::min(from.value, cost);
		to.gaps |= from.gaps;
		for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
			to.core[type].value += uint64_t(double(from.core[type].value) * kept + 0.5);
			to.core[type].time_ns += from.core[type].time_ns;
			to.core[type].gaps |= from.core[type].gaps;
		}
	}

	std::unique_ptr<struct pmulab, void (*)(struct pmulab *)> handle{ nullptr, pmulab_close };
	unsigned int nr_events = 0;
	int failed = 0;
	uint64_t stretches = 0;
	std::vector<uint64_t> pause_cost;
	std::chrono::steady_clock::time_point resumed;
	std::chrono::nanoseconds elapsed{ 0 };
};

/* The counters of the loop that this thread is in */
inline counters *&running()
{
	static thread_local counters *current;

	return current;
}

/* Stands in for the state in a range-based for. */
class loop
{
public:
	struct __attribute__((__unused__)) nothing {
	};

	struct iterator {
		benchmark::IterationCount left;
		loop *whole;

		BENCHMARK_ALWAYS_INLINE nothing operator*() const
		{
			return nothing();
		}

		BENCHMARK_ALWAYS_INLINE void operator++()
		{
			left--;
		}

		BENCHMARK_ALWAYS_INLINE bool operator!=(const iterator &) const
		{
			if (__builtin_expect(left != 0, 1))
				return true;
			whole->finish();
			return false;
		}
	};

	loop(benchmark::State &of, const pmulab_request &wanted) : state(of), request(wanted)
	{
	}

	loop(loop &&) = default;

	~loop()
	{
		running() = nullptr;
	}

	iterator begin()
	{
		sum &total = sum::get();

		/* The threads all wait in KeepRunningBatch(), both now and at the end. */
		if (!state.thread_index()) {
			total.counts.clear();
			total.iterations = total.elapsed_ns = total.nr_threads = 0;
		}
		cpu.reset(pmulab_cpu_open(nullptr));
		request.cpu = cpu.get();
		bundle.reset(cpu ? pmulab_bundle_open(&request) : nullptr);
		if (!bundle || !own.open(bundle.get()))
			tell(pmulab_error());

		started = state.KeepRunningBatch(state.max_iterations);
		running() = &own;
		own.resume();
		return iterator{ started ? state.max_iterations : 0, this };
	}

	iterator end()
	{
		return iterator{ 0, this };
	}

private:
	__attribute__((__noinline__)) void finish()
	{
		own.pause();
		running() = nullptr;
		if (!started)
			return;
		if (!own.add_to(sum::get(), state.max_iterations))
			tell(pmulab_error());
		state.KeepRunningBatch(state.max_iterations);
		if (!state.thread_index() && sum::get().nr_threads == state.threads())
			publish(sum::get());
	}

	/* Benchmark adds up the threads' values, which would spoil a ratio, so only one has any. */
	void publish(const sum &total)
	{
		unsigned int n;
		const pmulab_column *columns = pmulab_bundle_columns(bundle.get(), &n);
		std::vector<pmulab_value> values(n);
		pmulab_sample sample = {};

		sample.counts = total.counts.data();
		sample.calls = sample.items = total.iterations;
		sample.elapsed_ns = total.elapsed_ns;
		if (pmulab_evaluate_per_run(bundle.get(), &sample, values.data()))
			return tell(pmulab_error());

		for (unsigned int i = 0; i < n; i++) {
			std::string name = columns[i].name;

			if (!columns[i].nr_inputs)
				continue;
			if (columns[i].core_type != PMULAB_ALL_CORES)
				name = pmulab_cpu_pmu_name(cpu.get(), columns[i].core_type) +
				       ("/" + name);
			if (pmulab_has_number(&values[i]))
				state.counters[name] = values[i].number;
			if (values[i].status != PMULAB_OK)
				tell(name + ": " + pmulab_status_name(values[i].status) + ": " +
				     values[i].reason);
		}
	}

	benchmark::State &state;
	pmulab_request request;
	std::unique_ptr<pmulab_cpu, void (*)(pmulab_cpu *)> cpu{ nullptr, pmulab_cpu_close };
	std::unique_ptr<pmulab_bundle, void (*)(pmulab_bundle *)> bundle{ nullptr,
									  pmulab_bundle_close };
	counters own;
	bool started = false;
};

/*
 * Benchmark has no hook for a pause. So the macros at the end turn the call
 * state.PauseTiming() into state.counters << pause(), which leads here.
 */
struct pause {
};
struct resume {
};

inline benchmark::State &state_of(benchmark::UserCounters &member)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
	return *reinterpret_cast<benchmark::State *>(reinterpret_cast<char *>(&member) -
						     offsetof(benchmark::State, counters));
#pragma GCC diagnostic pop
}

inline void operator<<(benchmark::UserCounters &member, pause)
{
	if (running())
		running()->pause();
	state_of(member).PauseTiming();
}

inline void operator<<(benchmark::UserCounters &member, resume)
{
	state_of(member).ResumeTiming();
	if (running())
		running()->resume();
}

} /* namespace pmulab_benchmark */

/* Events and presets, with commas between */
inline pmulab_benchmark::loop pmulab_with_events(benchmark::State &state, const char *events)
{
	pmulab_request request = {};

	request.events = events;
	return pmulab_benchmark::loop(state, request);
}

/* A bundle's name or file */
inline pmulab_benchmark::loop pmulab_with_bundle(benchmark::State &state, const char *bundle)
{
	pmulab_request request = {};

	request.bundle = bundle;
	return pmulab_benchmark::loop(state, request);
}

/* Top-down to a level whose events fit the counters at once */
inline pmulab_benchmark::loop pmulab_with_topdown(benchmark::State &state, unsigned int level = 1)
{
	pmulab_request request = {};

	request.topdown_level = level;
	return pmulab_benchmark::loop(state, request);
}

#define PauseTiming() counters << pmulab_benchmark::pause()
#define ResumeTiming() counters << pmulab_benchmark::resume()

#endif /* PMULAB_BENCHMARK_H */
