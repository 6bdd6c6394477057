// SPDX-License-Identifier: GPL-2.0
/* Top-down follows the mix, by the encodings and formulas of Linux's perf. */
#include <sys/ioctl.h>

#include "proof/proof.h"
#include "testing.h"

#define SLOTS_EVENT 0x0400
#define METRIC_EVENT(i) (0x8000 + ((i) << 8))
#define CMASK(n) ((uint64_t)(n) << 24)

#define CYCLES model_cycles(2 * LOOP_ITERATIONS, LOOP_ITERATIONS)

static const struct model_mix other_mix = { { 30, 110, 90, 25, 29, 1, 45, 0 } };

FIXTURE(topdown){};

FIXTURE_SETUP(topdown)
{
	REQUIRE_COUNTING();
	pin(0);
}

FIXTURE_TEARDOWN(topdown)
{
	for (int cpu = 0; model_present() && cpu < 2; cpu++) {
		pin(cpu);
		model_set_mix(model_default_mix());
	}
}

static int nr_metrics(void)
{
	if (!(counters_here() & MODEL_METRICS) || profile_is("future"))
		return 0; /* perf reads PERF_METRICS only on models that it knows */
	return issue_width() > 5 ? 8 : 4;
}

static int open_metrics(void)
{
	struct perf_event_attr attr = raw_event(SLOTS_EVENT);
	int leader;

	attr.read_format = PERF_FORMAT_GROUP;
	attr.disabled = 1;
	leader = open_event(attr, -1);
	for (int i = 0; i < nr_metrics(); i++)
		open_event(raw_event(METRIC_EVENT(i)), leader);
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	return leader;
}

struct reading {
	uint64_t n, slots, metric[MODEL_NR_SHARES];
};

TEST_F(topdown, metrics_follow_the_mix)
{
	const struct model_mix mixes[] = { model_default_mix(), other_mix };

	REQUIRE(nr_metrics(), "PERF_METRICS");
	for (size_t m = 0; m < ARRAY_SIZE(mixes); m++) {
		struct reading seen;
		int leader;

		ASSERT_TRUE(model_set_mix(mixes[m]));
		leader = open_metrics();
		loop_run(LOOP_ITERATIONS);
		usleep(1000); /* perf saves and restores both registers */
		loop_run(LOOP_ITERATIONS);
		ASSERT_LT(0, read(leader, &seen, sizeof(seen)));
		ASSERT_EQ(1ULL + nr_metrics(), seen.n);
		EXPECT_NEAR(2 * CYCLES * issue_width(), seen.slots, seen.slots / 20);
		for (int i = 0; i < nr_metrics(); i++)
			EXPECT_NEAR(seen.slots * mixes[m].share[i] / MODEL_MIX_WHOLE,
				    seen.metric[i], 100);
		ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	}
}

TEST_F(topdown, metrics_cover_all_since_the_reset)
{
	const struct model_mix first = model_default_mix();
	struct reading seen;
	int leader;

	REQUIRE(nr_metrics(), "PERF_METRICS");
	leader = open_metrics();
	model_jump(300000000);
	model_set_mix(other_mix);
	model_jump(100000000);
	ASSERT_LT(0, read(leader, &seen, sizeof(seen)));
	for (int i = 0; i < nr_metrics(); i++)
		EXPECT_NEAR(seen.slots * (3 * first.share[i] + other_mix.share[i]) / 4 /
				    MODEL_MIX_WHOLE,
			    seen.metric[i], seen.slots / MODEL_MIX_WHOLE);
}

TEST_F(topdown, impossible_mixes_are_refused)
{
	EXPECT_FALSE(model_set_mix((struct model_mix){ { 100, 100, 50, 4 } }));
	EXPECT_FALSE(model_set_mix((struct model_mix){ { 100, 100, 50, 5, 0, 0, 0, 6 } }));
	EXPECT_EQ(model_default_mix().share[0], model_get_mix().share[0]);
}

/* Slots of the four level-1 nodes, from general counters alone. */
static bool level_1_from_events(uint64_t *node, uint64_t slots, int cpu)
{
	uint64_t bad = 0x0073, front = 0x019c, back = 0x02a4, retiring = 0x02c2;

	if (profile_is("haswell") || profile_is("skylake")) {
		uint64_t recovery = profile_is("haswell") ? 0x030d | CMASK(1) : 0x010d;

		node[0] = count_raw_loop(retiring);
		node[1] = count_raw_loop(0x010e) - node[0] + 4 * count_raw_loop(recovery);
		node[2] = count_raw_loop(front);
		node[3] = slots - node[0] - node[1] - node[2];
		return true;
	}
	if (profile_is("zen4")) {
		node[0] = count_raw_loop(0x00c1);
		node[1] = count_raw_loop(0x07aa) - node[0];
		node[2] = count_raw_loop(0x1000001a0);
		node[3] = count_raw_loop(0x100001ea0);
		return true;
	}
	if (facts()->version < 5)
		return false;
	if (profile_is("snowridge") || (profile_is("alderlake") && cpu)) {
		bad = profile_is("snowridge") ? 0x0673 : bad;
		front = 0x0071;
		back = 0x0074;
		retiring = 0x00c2;
	}
	node[0] = count_raw_loop(retiring);
	node[2] = count_raw_loop(front);
	node[3] = count_raw_loop(back);
	if (!nr_metrics())
		node[1] = count_raw_loop(bad);
	else
		node[1] = count_raw_loop(0x01a4) - node[0] - node[2] - node[3];
	return true;
}

TEST_F(topdown, general_counters_follow_the_mix)
{
	REQUIRE(!model_noisy(), "the exact mode");
	for (int cpu = 0; cpu < 2; cpu++) {
		uint64_t node[4], slots;

		pin(cpu);
		slots = CYCLES * issue_width();
		model_set_mix(other_mix);
		REQUIRE(level_1_from_events(node, slots, cpu), "top-down events");
		for (int i = 0; i < 4; i++)
			EXPECT_NEAR(slots * other_mix.share[i] / MODEL_MIX_WHOLE, node[i], 100);
	}
}

TEST_F(topdown, corrections_follow_the_mix)
{
	const struct model_mix mix = model_default_mix();
	uint64_t unit = CYCLES * issue_width() / MODEL_MIX_WHOLE;

	REQUIRE(nr_metrics() && !model_noisy(), "PERF_METRICS and the exact mode");
	EXPECT_NEAR(unit * mix.share[MODEL_FRONTEND_BOUND] / MODEL_DROPPED_DIVISOR,
		    count_raw_loop(nr_metrics() == 4 ? 0x100d : 0x10ad), 100);
	if (nr_metrics() == 4)
		EXPECT_NEAR(unit * mix.share[MODEL_BAD_SPECULATION] / MODEL_CLEARS_DIVISOR,
			    5 * count_raw_loop(0x010d | CMASK(1) | BIT(18)), 100);
}

TEST_HARNESS_MAIN
