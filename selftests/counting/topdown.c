// SPDX-License-Identifier: GPL-2.0
/* SLOTS and PERF_METRICS, against the mix that the model was given. */
#include "testing.h"

#define EVENTS "slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"
#define NR_EVENTS 5

static const struct model_mix backend_heavy = { { 30, 5, 20, 200, 3, 2, 10, 150 } };

FIXTURE(topdown)
{
	struct pmulab *p;
};

static void set_mix(struct model_mix mix)
{
	for (int n = 1; n >= 0; n--) {
		pin(n);
		model_set_mix(mix);
	}
}

FIXTURE_SETUP(topdown)
{
	REQUIRE(device_free_counters() & PMULAB_METRIC_MASK, "PERF_METRICS");
	set_mix(model_default_mix());
	self->p = pmulab_open(EVENTS);
	ASSERT_OPEN(self->p);
}

FIXTURE_TEARDOWN(topdown)
{
	set_mix(model_default_mix());
}

/* Silicon has no known mix, but its shares too must add up to the slots. */
static bool shares_match(const uint64_t *counts, struct model_mix mix, uint64_t bound)
{
	bool match = is_near(counts[0], counts[1] + counts[2] + counts[3] + counts[4], 4 * bound);

	for (int i = 0; model_present() && i < 4; i++)
		match &= is_near(counts[0] * mix.share[i] / MODEL_MIX_WHOLE, counts[1 + i], bound);
	return match && counts[0];
}

TEST_F(topdown, matches_the_mix_with_no_system_call)
{
	uint64_t totals[NR_EVENTS], calls, fewest = UINT64_MAX;

	loop_run(2000000);
	for (int attempt = 0; attempt < 5; attempt++) {
		calls = model_total(MODEL_SYSCALLS);
		ASSERT_OK(pmulab_read(self->p, totals, NR_EVENTS));
		calls = model_total(MODEL_SYSCALLS) - calls;
		fewest = calls < fewest ? calls : fewest;
	}
	EXPECT_EQ(0, fewest);
	EXPECT_TRUE(shares_match(totals, model_default_mix(), totals[0] / 255));
}

TEST_F(topdown, survives_migration)
{
	uint64_t direct[NR_EVENTS], kernel[NR_EVENTS];

	for (int n = 0; n < 100; n++) {
		pin(n);
		loop_run(20000);
	}
	ASSERT_OK(pmulab_read(self->p, direct, NR_EVENTS));
	ASSERT_OK(pmulab_read_kernel(self->p, kernel, NR_EVENTS));
	EXPECT_TRUE(shares_match(direct, model_default_mix(), direct[0] / 255));
	EXPECT_TRUE(shares_match(kernel, model_default_mix(), kernel[0] / 255));
	EXPECT_NEAR(direct[0], kernel[0], direct[0] / 20);
}

/* The long phase is 100 times the short one: its rounding would swamp the other's shares. */
TEST_F(topdown, a_short_phase_after_a_long_one)
{
	uint64_t before[NR_EVENTS], counts[NR_EVENTS];

	loop_run(10000000);
	model_set_mix(backend_heavy);
	ASSERT_OK(pmulab_read_kernel(self->p, before, NR_EVENTS));
	loop_run(100000);
	ASSERT_OK(pmulab_read(self->p, counts, NR_EVENTS));
	for (int i = 0; i < NR_EVENTS; i++)
		counts[i] -= before[i];
	EXPECT_TRUE(shares_match(counts, backend_heavy, counts[0] / 100));
	EXPECT_GE(counts[0] / 100, pmulab_metrics_resolution(self->p));
}

TEST_F(topdown, resolution_bounds_the_error)
{
	uint64_t before[NR_EVENTS], counts[NR_EVENTS], bound;

	REQUIRE_MODEL();
	loop_run(1000000);
	model_set_mix(backend_heavy);
	bound = pmulab_metrics_resolution(self->p);
	ASSERT_OK(pmulab_read(self->p, before, NR_EVENTS));
	loop_run(50000);
	bound += pmulab_metrics_resolution(self->p);
	ASSERT_OK(pmulab_read(self->p, counts, NR_EVENTS));

	/* A switch in between rounds once more, by as much. */
	for (int i = 0; i < 4; i++) {
		uint64_t share = (counts[0] - before[0]) * backend_heavy.share[i] / MODEL_MIX_WHOLE;

		EXPECT_NEAR(before[1 + i] + share, counts[1 + i], 2 * bound + 1000);
	}
}

TEST_F(topdown, has_no_index_for_a_bare_rdpmc)
{
	uint32_t index;
	uint64_t mask;

	for (int i = 0; i < NR_EVENTS; i++)
		EXPECT_GT(0, pmulab_counter(self->p, i, &index, &mask));
}

TEST_F(topdown, stops_and_resets)
{
	uint64_t stopped[NR_EVENTS], totals[NR_EVENTS];

	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_stop(self->p));
	ASSERT_OK(pmulab_read(self->p, stopped, NR_EVENTS));
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(self->p, totals, NR_EVENTS));
	EXPECT_EQ(0, memcmp(stopped, totals, sizeof(totals)));

	ASSERT_OK(pmulab_reset(self->p));
	set_mix(backend_heavy);
	ASSERT_OK(pmulab_start(self->p));
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(self->p, totals, NR_EVENTS));
	EXPECT_TRUE(shares_match(totals, backend_heavy, totals[0] / 255));
}

TEST_HARNESS_MAIN
