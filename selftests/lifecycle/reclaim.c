// SPDX-License-Identifier: GPL-2.0
/* With the watchdog off, a claim visits only the CPUs where perf has been since the last. */
#include "testing.h"

FIXTURE(reclaim){};

FIXTURE_SETUP(reclaim)
{
	REQUIRE_ROOT();
	REQUIRE_TWO_CPUS();
	if (setting_get(SETTING_WATCHDOG) > 0)
		ASSERT_EQ(0, setting_set(SETTING_WATCHDOG, 0));
	pin(0);
	pmulab_close(loop_open(NULL));
}

FIXTURE_TEARDOWN(reclaim)
{
}

TEST_F(reclaim, counts_on_a_cpu_that_it_did_not_visit_and_puts_it_back)
{
	struct registers found = registers_now();
	struct pmulab *p;

	pin(0);
	p = loop_open(NULL);
	ASSERT_OPEN(p);
	pin(1);
	EXPECT_LOOP(p);
	pmulab_close(p);
	EXPECT_TRUE(registers_are(&found));
	EXPECT_TRUE(perf_counts());
}

/* A wipe that is still pending strikes when a process with a grant comes to that CPU. */
TEST_F(reclaim, spends_the_wipe_that_perf_has_left_meanwhile)
{
	struct pmulab_options on_cpu = { .scope = PMULAB_SCOPE_CPU, .target = nth_cpu(1) };
	struct pmulab *p;
	struct peer peer;
	uint64_t total;

	/* In a child, or our grant itself would reach that CPU and spend the wipe. */
	pin(0);
	if (peer_fork(&peer)) {
		pin(1);
		_exit(!perf_counts());
	}
	ASSERT_EQ(0, peer_wait(&peer));
	p = pmulab_open_with("instructions", &on_cpu);
	ASSERT_OPEN(p);
	pin(1);
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_LE(2 * LOOP_ITERATIONS, total);
	pmulab_close(p);
}

TEST_HARNESS_MAIN
