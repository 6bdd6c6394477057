// SPDX-License-Identifier: GPL-2.0
/* The CPU scope: everything on one CPU, wherever it is read from. */
#include "scopes.h"

#define MARK 1000003

/*
 * Other tasks may run on the CPU too, so instructions give a lower bound. The
 * model's marks, which only these tests make, give an exact check.
 */
FIXTURE(cpu)
{
	struct pmulab *p;
	uint64_t last[2];
};

FIXTURE_SETUP(cpu)
{
	struct pmulab_options options = { .scope = PMULAB_SCOPE_CPU, .target = nth_cpu(1) };
	struct pmulab_encoding events[2];

	REQUIRE_ROOT();
	REQUIRE_TWO_CPUS();
	loop_events(events, 0);
	if (model_present())
		events[1] = raw_encoding("marks", MODEL_FAST_EVENT, PMULAB_GENERAL_MASK, 0);
	pin(0);
	self->p = pmulab_open_raw(events, 2, &options);
	ASSERT_OPEN(self->p);
}

FIXTURE_TEARDOWN(cpu)
{
}

static void work_on(unsigned int n)
{
	pin(n);
	loop_run(LOOP_ITERATIONS);
	model_mark(MARK);
}

/* Whether the CPU did that many pieces of work since the last call */
static bool has_done(FIXTURE_DATA(cpu) * self, uint64_t pieces)
{
	uint64_t totals[2];
	bool right;

	if (!library_agreed(!pmulab_read(self->p, totals, 2)))
		return false;
	right = totals[0] >= self->last[0] + 2 * LOOP_ITERATIONS * pieces &&
		(!model_present() || is_near(pieces * MARK, totals[1] - self->last[1], 0));
	memcpy(self->last, totals, sizeof(totals));
	return right;
}

TEST_F(cpu, counts_both_modes_by_default)
{
	EXPECT_EQ(PMULAB_MODES, pmulab_event_modes(self->p, 0));
}

TEST_F(cpu, counts_every_task_there_and_none_elsewhere)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		work_on(1);
		work_on(0);
		_exit(0);
	}
	work_on(1);
	work_on(0);
	EXPECT_EQ(0, peer_wait(&peer));
	EXPECT_TRUE(has_done(self, 2));
}

TEST_F(cpu, a_reader_there_uses_rdpmc)
{
	uint64_t counts[2], calls;

	REQUIRE(setting_get(SETTING_RDPMC), "rdpmc");
	EXPECT_FALSE(pmulab_direct(self->p));
	work_on(1);
	EXPECT_TRUE(pmulab_direct(self->p));
	EXPECT_TRUE(eventually(
		(calls = model_total(MODEL_SYSCALLS),
		 !pmulab_read(self->p, counts, 2) && calls == model_total(MODEL_SYSCALLS))));
	EXPECT_TRUE(has_done(self, 1));
	pin(0);
	EXPECT_FALSE(pmulab_direct(self->p));
}

TEST_F(cpu, a_pinned_loop_is_exact)
{
	struct pmulab *user_mode = open_on_cpu(0);
	uint64_t counts[2];

	/* Any other task that wakes on the CPU spoils a try. */
	ASSERT_OPEN(user_mode);
	EXPECT_TRUE(eventually(!loop_measure(user_mode, LOOP_ITERATIONS, counts, 2) &&
			       counts[0] <= 2 * LOOP_ITERATIONS + count_bound(counts[0])));
	EXPECT_COUNT(2 * LOOP_ITERATIONS, counts[0]);
	EXPECT_COUNT(LOOP_ITERATIONS, counts[1]);
}

/* The other CPU has other values in the same counters. */
TEST_F(cpu, a_reader_that_is_moved_stays_right)
{
	struct pmulab *decoy = open_on_cpu(0);
	struct mover mover;

	ASSERT_OPEN(decoy);
	work_on(1);
	ASSERT_TRUE(has_done(self, 1));
	mover_start(&mover);
	while (mover_moves(&mover) < 200)
		ASSERT_TRUE(has_done(self, 0));
	mover_stop(&mover);
}

TEST_F(cpu, is_controlled_from_elsewhere)
{
	uint64_t totals[2];

	ASSERT_OK(pmulab_stop(self->p));
	ASSERT_OK(pmulab_reset(self->p));
	work_on(1);
	ASSERT_OK(pmulab_read(self->p, totals, 2));
	EXPECT_EQ(0, totals[0] | totals[1]);

	pin(0);
	ASSERT_OK(pmulab_start(self->p));
	work_on(1);
	EXPECT_TRUE(has_done(self, 1));
}

static void *open_and_leave(void *handle)
{
	*(struct pmulab **)handle = open_on_cpu(0);
	return NULL;
}

TEST_F(cpu, outlives_the_thread_that_opened_it)
{
	uint64_t before, after;
	pthread_t thread;
	struct pmulab *p;

	ASSERT_EQ(0, pthread_create(&thread, NULL, open_and_leave, &p));
	pthread_join(thread, NULL);
	ASSERT_NE(NULL, p);
	usleep(20000);
	ASSERT_OK(pmulab_read(p, &before, 1));
	work_on(0);
	ASSERT_OK(pmulab_read(p, &after, 1));
	EXPECT_LE(2 * LOOP_ITERATIONS, after - before);
}

TEST_F(cpu, that_does_not_exist)
{
	struct pmulab_options options = { .scope = PMULAB_SCOPE_CPU, .target = 54321 };

	EXPECT_EQ(NULL, loop_open(&options));
	EXPECT_EQ(ENODEV, errno);
	EXPECT_MESSAGE("54321");
}

TEST_HARNESS_MAIN
