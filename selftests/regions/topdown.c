// SPDX-License-Identifier: GPL-2.0
/* Top-down in short regions and snippets, against the emulated PMU's known mix. */
#include <sys/resource.h>

#include "regions.h"

static struct pmulab_region fetching = PMULAB_REGION("fetching");
static struct pmulab_region waiting = PMULAB_REGION("waiting");
static struct pmulab_region before = PMULAB_REGION("before");

static const struct model_mix front_end = { { 51, 0, 179, 25, 10, 0, 100, 10 } };
static const struct model_mix back_end = { { 25, 0, 26, 204, 10, 0, 13, 150 } };
static const struct model_mix retiring = { { 230, 0, 13, 12, 10, 0, 6, 6 } };

static void run(struct pmulab_region *region, struct model_mix mix, unsigned long iterations)
{
	model_set_mix(mix);
	pmulab_enter(region);
	loop_run(iterations);
	pmulab_leave(region, 1);
}

static long context_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Returns whether it ran without a switch, which would fold PERF_METRICS. */
static bool alternate(void)
{
	long switches;

	/* Taking the counters can sleep. */
	pmulab_enter(&before);
	pmulab_leave(&before, 0);

	switches = context_switches();
	model_set_mix(retiring);
	pmulab_enter(&before);
	model_jump(100000000);
	pmulab_leave(&before, 1);
	for (int i = 0; i < 10; i++) {
		run(&fetching, front_end, 3000);
		run(&waiting, back_end, 3000);
	}
	model_set_mix(model_default_mix());
	return context_switches() == switches;
}

static bool measure_alternation(struct pmulab_region_options options)
{
	bool unbroken = !pmulab_regions_start(&options) && alternate();

	return !pmulab_regions_stop() && unbroken;
}

#define MEASURE(...) \
	ASSERT_OPEN(eventually(measure_alternation((struct pmulab_region_options){ __VA_ARGS__ })))

static bool is_share(const struct pmulab_cell *seen, unsigned int share, double bound)
{
	double expected = 100.0 * share / MODEL_MIX_WHOLE;

	if (fabsl(seen->value - expected) <= bound)
		return true;
	fprintf(stderr, "# expected %.1f, not %.1Lf\n", expected, seen->value);
	pmulab_report_write(report, stderr, PMULAB_FORMAT_TABLE);
	return false;
}

/* Intel's correction moves up to a 16th of the front end's share to bad speculation. */
static void expect_mix(struct __test_metadata *_metadata, const char *region, struct model_mix mix)
{
	double dropped = 100.0 * mix.share[MODEL_FRONTEND_BOUND] / MODEL_MIX_WHOLE /
			 MODEL_DROPPED_DIVISOR;

	EXPECT_TRUE(is_share(cell(region, "inclusive", "retiring"), mix.share[MODEL_RETIRING], 1));
	EXPECT_TRUE(is_share(cell(region, "inclusive", "frontend_bound"),
			     mix.share[MODEL_FRONTEND_BOUND], 1 + dropped));
	EXPECT_TRUE(is_share(cell(region, "inclusive", "backend_bound"),
			     mix.share[MODEL_BACKEND_BOUND], 1));
}

static bool is_hybrid(void)
{
	struct pmulab_cpu *cpu = pmulab_cpu_open(NULL);
	unsigned int types = pmulab_cpu_core_types(cpu);

	pmulab_cpu_close(cpu);
	return types & (types - 1);
}

TEST(short_regions_that_alternate_each_show_their_own)
{
	REQUIRE_MODEL();
	pin(0);
	MEASURE(.bundle = "topdown");
	TAKE_REPORT();
	EXPECT_STREQ("region", pmulab_report_fact(report, "per"));
	expect_mix(_metadata, "before", retiring);
	expect_mix(_metadata, "fetching", front_end);
	expect_mix(_metadata, "waiting", back_end);
}

TEST(perf_metrics_comes_with_its_error)
{
	const struct pmulab_cell *slots, *bound;

	REQUIRE_MODEL();
	pin(0);
	REQUIRE(model_counters() & MODEL_METRICS, "PERF_METRICS");
	REQUIRE(!is_hybrid(), "rdpmc of slots");
	MEASURE(.events = "slots,topdown-be-bound");
	TAKE_REPORT();
	slots = cell("waiting", "inclusive", "slots");
	bound = cell("waiting", "inclusive", "topdown-be-bound");
	EXPECT_TRUE(bound->error > 0);
	EXPECT_TRUE(fabsl(bound->value - slots->value * 204 / 255) <= bound->error);
}

TEST(a_hybrid_counts_per_thread_unless_kept_to_one_core_type)
{
	REQUIRE_MODEL();
	REQUIRE(is_hybrid(), "a hybrid");
	START(.bundle = "topdown-level1");
	pin(1);
	run(&waiting, back_end, 5000000);
	TAKE_REPORT();
	model_set_mix(model_default_mix());
	EXPECT_TRUE(has_note("core types differ"));
	EXPECT_TRUE(is_share(cell("", "whole", "cpu_atom/backend_bound"), 204, 1));
	EXPECT_EQ(PMULAB_NOT_COUNTED, cell("", "whole", "cpu_core/backend_bound")->status);
	ASSERT_OK(pmulab_regions_stop());

	MEASURE(.bundle = "topdown-level1");
	TAKE_REPORT();
	EXPECT_STREQ("region", pmulab_report_fact(report, "per"));
	EXPECT_TRUE(is_share(cell("waiting", "inclusive", "backend_bound"), 204, 1));
}

TEST(a_snippet_shows_its_own)
{
	struct pmulab_snippets *s;

	REQUIRE_MODEL();
	pin(0);
	s = pmulab_snippets_open(NULL, &(struct pmulab_snippet_options){ .bundle = "topdown" });
	ASSERT_OPEN(s);
	model_set_mix(back_end);
	PMULAB_SNIPPET(s, "waiting")
		NOPS(200);
	model_set_mix(model_default_mix());
	report = pmulab_snippets_report(s);
	ASSERT_OPEN(report);
	EXPECT_TRUE(is_share(pmulab_report_cell(report, 0, "backend_bound"), 204, 1));
	pmulab_snippets_close(s);
}

TEST_HARNESS_MAIN
