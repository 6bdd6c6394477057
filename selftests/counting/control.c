// SPDX-License-Identifier: GPL-2.0
/* Starting, stopping, resetting and selecting. */
#include "testing.h"

/* More than the library and libc retire around an ioctl, lazy binding included */
#define CALL_COST 5000

static uint64_t first_total(struct pmulab *p)
{
	uint64_t total;

	return library_agreed(!pmulab_read(p, &total, 1)) ? total : UINT64_MAX;
}

TEST(stopped_totals_stand_still)
{
	struct pmulab *p = loop_open(NULL);
	uint64_t stopped;

	ASSERT_OPEN(p);
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_stop(p));
	stopped = first_total(p);
	for (int n = 0; n < 4; n++) {
		pin(n);
		loop_run(LOOP_ITERATIONS);
		ASSERT_OK(pmulab_stop(p));
		EXPECT_EQ(stopped, first_total(p));
	}

	ASSERT_OK(pmulab_start(p));
	ASSERT_OK(pmulab_start(p));
	EXPECT_NEAR(stopped, first_total(p), CALL_COST);
	EXPECT_LOOP(p);
}

TEST(opened_stopped)
{
	struct pmulab_options options = { .flags = PMULAB_PROGRAM_STOPPED };
	struct pmulab *p = loop_open(&options);

	ASSERT_OPEN(p);
	loop_run(LOOP_ITERATIONS);
	EXPECT_EQ(0, first_total(p));
	ASSERT_OK(pmulab_start(p));
	EXPECT_LOOP(p);
}

TEST(reset)
{
	struct pmulab *p = loop_open(NULL);

	ASSERT_OPEN(p);
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_reset(p));
	EXPECT_GT(CALL_COST, first_total(p));
	EXPECT_LOOP(p);

	ASSERT_OK(pmulab_stop(p));
	ASSERT_OK(pmulab_reset(p));
	loop_run(LOOP_ITERATIONS);
	EXPECT_EQ(0, first_total(p));
}

TEST(a_new_handle_starts_from_zero)
{
	for (int i = 0; i < 3; i++) {
		struct pmulab *p = loop_open(NULL);

		ASSERT_OPEN(p);
		EXPECT_GT(10 * CALL_COST, first_total(p));
		loop_run(LOOP_ITERATIONS);
		pmulab_close(p);
	}
}

TEST(each_set_keeps_its_totals)
{
	const unsigned int sizes[] = { 2, 1 };
	struct pmulab_options options = { .nr_sets = 2, .set_sizes = sizes };
	struct pmulab_encoding events[3];
	uint64_t left, totals[2];
	struct pmulab *p;

	loop_events(events, PMULAB_USER);
	events[2] = events[1];
	p = pmulab_open_raw(events, 3, &options);
	ASSERT_OPEN(p);
	EXPECT_EQ(2, pmulab_nr_events(p));
	EXPECT_LOOP(p);
	left = first_total(p);

	ASSERT_OK(pmulab_select(p, 1));
	EXPECT_EQ(1, pmulab_nr_events(p));
	EXPECT_STREQ("branches", pmulab_event_name(p, 0));
	EXPECT_GT(CALL_COST, first_total(p));
	EXPECT_EQ(-EINVAL, pmulab_read(p, totals, 2));
	ASSERT_OK(loop_measure(p, LOOP_ITERATIONS, totals, 1));
	EXPECT_COUNT(LOOP_ITERATIONS, totals[0]);

	EXPECT_EQ(-EINVAL, pmulab_select(p, 2));
	EXPECT_EQ(1, pmulab_nr_events(p));

	ASSERT_OK(pmulab_select(p, 0));
	EXPECT_NEAR(left, first_total(p), CALL_COST);
	EXPECT_LOOP(p);

	ASSERT_OK(pmulab_stop(p));
	ASSERT_OK(pmulab_reset(p));
	ASSERT_OK(pmulab_select(p, 1));
	loop_run(LOOP_ITERATIONS);
	EXPECT_EQ(0, first_total(p));
}

static uint64_t time_counted(struct pmulab *p)
{
	struct pmulab_count count;
	uint64_t time_ns = 0;

	if (pmulab_read_detail(p, &count, 1))
		return 0;
	for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
		time_ns += count.core[type].time_ns;
	return time_ns;
}

TEST(time_passes_only_while_the_thread_runs)
{
	struct pmulab *p = loop_open(NULL);
	uint64_t start = now_ms(), counted;

	ASSERT_OPEN(p);
	ASSERT_OK(pmulab_reset(p));
	loop_run(5000000);
	usleep(100000);
	ASSERT_OK(pmulab_stop(p));
	counted = time_counted(p);
	EXPECT_LT(100000, counted);
	EXPECT_GT(now_ms() - start - 50, counted / 1000000);

	loop_run(LOOP_ITERATIONS);
	EXPECT_EQ(counted, time_counted(p));
}

TEST_HARNESS_MAIN
