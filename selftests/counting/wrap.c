// SPDX-License-Identifier: GPL-2.0
/* Totals past a counter's width. Only the model counts fast enough to get there. */
#include <sched.h>

#include "testing.h"

FIXTURE(wrap)
{
	struct pmulab_encoding events[2];
	uint64_t range;
};

FIXTURE_SETUP(wrap)
{
	REQUIRE_MODEL();
	self->range = 1ULL << device_caps().core[0].general_width;
	self->events[0] = raw_encoding("marks", MODEL_FAST_EVENT, PMULAB_GENERAL_MASK, 0);
	self->events[1] = raw_encoding("instructions", 0, PMULAB_BIT(PMULAB_FIXED(0)), 0);
	pin(0);
}

FIXTURE_TEARDOWN(wrap)
{
}

static void advance(uint64_t amount)
{
	model_mark(amount);
	model_jump(amount);
}

static uint64_t first_counter(const struct pmulab *p)
{
	return pmulab_rdpmc(pmulab_page_of(p)->event[0].index);
}

/* More instructions than a test really runs, and far fewer than a wrap would lose */
#define REAL_WORK (1ULL << 36)

/*
 * The loop does not enter the kernel, so only the module's tick can keep
 * the hardware from wrapping. A CPU scope is not even switched by preemption.
 */
TEST_F(wrap, in_a_thread_that_is_never_switched_out)
{
	struct pmulab_options on_cpu = { .scope = PMULAB_SCOPE_CPU, .target = nth_cpu(0) };
	struct sched_param priority = { .sched_priority = 1 };
	struct pmulab *p = pmulab_open_raw(self->events, 2, NULL);
	struct pmulab *cpu = pmulab_open_raw(self->events, 1, &on_cpu);
	uint64_t step = self->range / 64 * 31, totals[2];
	struct pmulab_count count;

	ASSERT_OPEN(p);
	ASSERT_OPEN(cpu);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &priority));

	/* After this one, each step passes half the range, where the tick shows itself. */
	advance(step);
	ASSERT_OK(pmulab_read_detail(p, &count, 1));
	ASSERT_OK(pmulab_read_detail(cpu, &count, 1));

	for (uint64_t expected = 2 * step;; expected += step) {
		advance(step);
		ASSERT_OK(pmulab_read(p, totals, 2));
		EXPECT_EQ(expected, totals[0]);
		EXPECT_GT(REAL_WORK, totals[1] - expected);
		ASSERT_OK(pmulab_read(cpu, totals, 1));
		EXPECT_EQ(expected, totals[0]);
		if (expected > self->range * 3 / 2)
			break;
		while ((first_counter(p) | first_counter(cpu)) >= self->range / 2)
			loop_run(10000);
	}
}

TEST_F(wrap, across_switches)
{
	struct pmulab *p = pmulab_open_raw(self->events, 2, NULL);
	uint64_t step = self->range / 3 + 12345, totals[2], mask, before;
	uint32_t index;

	REQUIRE_TWO_CPUS();
	ASSERT_OPEN(p);
	ASSERT_OK(pmulab_counter(p, 0, &index, &mask));
	for (uint64_t n = 1; n <= 40; n++) {
		uint32_t sequence;

		before = pmulab_rdpmc(index);
		advance(step);
		sequence = pmulab_page_of(p)->sequence;
		/* A sleep returns to the same CPU, which may still hold the values. */
		if (n % 8 < 4)
			pin(n);
		while (pmulab_page_of(p)->sequence == sequence)
			usleep(1000);
		EXPECT_EQ(step & mask, (pmulab_rdpmc(index) - before) & mask);
		ASSERT_OK(pmulab_read(p, totals, 2));
		ASSERT_EQ(n * step, totals[0]);
		ASSERT_GT(REAL_WORK, totals[1] - n * step);
	}
}

TEST_F(wrap, across_detailed_reads)
{
	struct pmulab *p = pmulab_open_raw(self->events, 2, NULL);
	uint64_t step = self->range / 3 + 12345, totals[2];
	struct pmulab_count count;

	ASSERT_OPEN(p);
	for (uint64_t n = 1; n <= 40; n++) {
		advance(step);
		ASSERT_OK(pmulab_read_detail(p, &count, 1));
		ASSERT_EQ(n * step, count.value);
		ASSERT_OK(pmulab_read_kernel(p, totals, 2));
		ASSERT_EQ(n * step, totals[0]);
		ASSERT_GT(REAL_WORK, totals[1] - n * step);
	}
}

TEST_HARNESS_MAIN
