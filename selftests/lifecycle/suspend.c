// SPDX-License-Identifier: GPL-2.0
/* Suspend to RAM, which resets the PMU. For guests only: a real machine may never wake. */
#include "testing.h"

/* The alarm must not ring before the machine sleeps, and the debug kernel is slow to. */
static bool suspend_and_resume(void)
{
	const char *delay = strcmp(getenv("PMULAB_KERNEL") ?: "", "debug") ? "+3" : "+10";

	return !write_text("/sys/class/rtc/rtc0/wakealarm", delay) &&
	       !write_text("/sys/power/state", "mem");
}

TEST(a_thread_loses_nothing_and_a_cpu_reports_the_gap)
{
	struct pmulab *thread = pmulab_open("instructions,branches"), *cpus[2];
	uint64_t before, after;

	ASSERT_OPEN(thread);
	for (int n = 0; n < 2; n++) {
		struct pmulab_options options = { .scope = PMULAB_SCOPE_CPU, .target = nth_cpu(n) };

		cpus[n] = loop_open(&options);
		ASSERT_OPEN(cpus[n]);
	}
	pin(0);
	loop_run(10 * LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(thread, &before, 1));
	ASSERT_TRUE(suspend_and_resume());
	ASSERT_OK(pmulab_read(thread, &after, 1));
	EXPECT_GT(LOOP_ITERATIONS, after - before);

	for (int n = 0; n < 2; n++) {
		struct pmulab_count count;

		pin(n);
		EXPECT_LOOP(thread);
		EXPECT_EQ(-ENODATA, pmulab_read(cpus[n], &after, 1));
		EXPECT_MESSAGE("suspended");
		ASSERT_OK(pmulab_read_detail(cpus[n], &count, 1));
		EXPECT_EQ(PMULAB_GAP_SUSPEND, count.gaps & ~PMULAB_GAP_OFFLINE);
		EXPECT_GT(1ULL << 32, count.value);

		ASSERT_OK(pmulab_reset(cpus[n]));
		loop_run(LOOP_ITERATIONS);
		ASSERT_OK(pmulab_read(cpus[n], &after, 1));
		EXPECT_LE(2 * LOOP_ITERATIONS, after);
		pmulab_close(cpus[n]);
	}
	pmulab_close(thread);
	EXPECT_TRUE(perf_counts());
	EXPECT_TRUE(watchdog_fires());
}

TEST_HARNESS_MAIN
