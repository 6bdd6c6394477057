// SPDX-License-Identifier: GPL-2.0
/* The claim: what it takes from perf and the NMI watchdog, and that it gives all of it back. */
#include <cpuid.h>
#include <sys/syscall.h>

#include "testing.h"

FIXTURE(claim)
{
	bool watchdog;
};

FIXTURE_SETUP(claim)
{
	ASSERT_TRUE(eventually(!perf_is_locked_out()));
	self->watchdog = watchdog_runs();
}

FIXTURE_TEARDOWN(claim)
{
	EXPECT_EQ(self->watchdog, watchdog_runs());
}

TEST_F(claim, is_not_taken_by_open_or_by_a_question)
{
	ASSERT_LE(0, device_open());
	ASSERT_OK(pmulab_query(NULL, NULL, NULL));
	EXPECT_EQ(self->watchdog, watchdog_runs());
	EXPECT_TRUE(perf_counts());
}

TEST_F(claim, lasts_until_the_last_close)
{
	struct pmulab_options claim_only = { .scope = PMULAB_SCOPE_CLAIM };
	struct pmulab *p = loop_open(NULL), *claim = pmulab_open_raw(NULL, 0, &claim_only);

	ASSERT_OPEN(p);
	ASSERT_OPEN(claim);
	EXPECT_EQ(0, setting_get(SETTING_WATCHDOG));
	EXPECT_FALSE(perf_counts());
	EXPECT_LOOP(p);
	pmulab_close(p);
	EXPECT_FALSE(perf_counts());
	pmulab_close(claim);
	EXPECT_TRUE(perf_counts());
}

TEST_F(claim, hands_the_watchdog_back)
{
	struct pmulab *p;

	REQUIRE(self->watchdog, "the NMI watchdog");
	p = loop_open(NULL);
	ASSERT_OPEN(p);
	EXPECT_LOOP(p);
	pmulab_close(p);
	EXPECT_TRUE(watchdog_fires());
}

TEST_F(claim, hands_the_watchdog_back_for_a_delegated_user)
{
	struct pmulab *p;

	REQUIRE_ROOT();
	delegate_device();
	become_user(FIRST_USER);
	p = loop_open(NULL);
	ASSERT_OPEN(p);
	EXPECT_EQ(0, setting_get(SETTING_WATCHDOG));
	pmulab_close(p);
}

TEST_F(claim, leaves_software_events_to_perf)
{
	struct pmulab *p = loop_open(NULL);
	int fd = perf_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, PMULAB_USER);

	ASSERT_OPEN(p);
	ASSERT_LE(0, fd);
	EXPECT_LOOP(p);
	EXPECT_LT(0, perf_read(fd));
	pmulab_close(p);
}

TEST_F(claim, is_refused_while_perf_counts_a_cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS };
	int fd = syscall(SYS_perf_event_open, &attr, -1, nth_cpu(0), -1, 0);
	uint64_t before;

	REQUIRE(fd >= 0, "to count a CPU with perf");
	EXPECT_EQ(NULL, loop_open(NULL));
	EXPECT_MESSAGE("perf");
	pin(0);
	EXPECT_TRUE(eventually((before = perf_read(fd), loop_run(LOOP_ITERATIONS),
				perf_read(fd) - before >= 2 * LOOP_ITERATIONS)));
	close(fd);
}

/* From version 6, perf reserves nothing, so its events show only while they are on a CPU. */
static bool perf_reserves_counters(void)
{
	unsigned int eax, unused;

	return !__get_cpuid(0xa, &eax, &unused, &unused, &unused) || (eax & 0xff) < 6;
}

TEST_F(claim, is_refused_while_perf_counts_a_thread)
{
	int fd = perf_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PMULAB_USER);
	struct pmulab_program request = device_request(PMULAB_SCOPE_CLAIM, NULL, 0);
	struct pmulab *p;
	uint64_t before;

	ASSERT_LE(0, fd);
	if (!perf_reserves_counters()) {
		close(fd);
		SKIP(return, "needs a PMU that perf reserves");
	}
	EXPECT_EQ(NULL, loop_open(NULL));
	EXPECT_EQ(EBUSY, errno);
	EXPECT_MESSAGE("perf");
	EXPECT_EQ(-EBUSY, device_start(&request));
	EXPECT_EQ(PMULAB_CAUSE_PERF, request.refusal.cause);
	EXPECT_EQ(self->watchdog, watchdog_runs());

	before = perf_read(fd);
	loop_run(LOOP_ITERATIONS);
	EXPECT_NEAR(2 * LOOP_ITERATIONS, perf_read(fd) - before, 500);

	close(fd);
	p = loop_open(NULL);
	ASSERT_OPEN(p);
	EXPECT_LOOP(p);
	pmulab_close(p);
}

/*
 * perf zeroes the counters that it has used when a CPU next runs a process
 * that may use rdpmc, which can be long after it has left.
 */
TEST_F(claim, is_safe_from_perfs_late_wipe)
{
	struct pmulab_options no_rdpmc = { .flags = PMULAB_PROGRAM_NO_RDPMC };
	struct pmulab *p, *granted;
	uint64_t before, after;

	for (int n = 0; n < 2; n++) {
		pin(n);
		ASSERT_TRUE(perf_counts());
	}
	p = pmulab_open_with("instructions", &no_rdpmc);
	ASSERT_OPEN(p);
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(p, &before, 1));
	granted = pmulab_open("branches");
	ASSERT_OPEN(granted);
	for (int n = 1; n < 4; n++) {
		pin(n);
		loop_run(10 * LOOP_ITERATIONS);
		ASSERT_OK(pmulab_read(p, &after, 1));
		EXPECT_GT(10 * LOOP_ITERATIONS, after - before - 20 * LOOP_ITERATIONS);
		before = after;
	}
	pmulab_close(granted);
	pmulab_close(p);
}

static void *churn(void *failures)
{
	for (int i = 0; i < 15; i++) {
		struct pmulab *p = loop_open(NULL);

		*(int *)failures += !library_agreed(p) || !loop_is_exact(p, 1000);
		pmulab_close(p);
	}
	return NULL;
}

TEST_F(claim, is_taken_and_given_back_by_two_at_once)
{
	int failures[2] = {};
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, churn, &failures[0]));
	churn(&failures[1]);
	pthread_join(thread, NULL);
	EXPECT_EQ(0, failures[0] + failures[1]);
	EXPECT_TRUE(perf_counts());
}

TEST_HARNESS_MAIN
