// SPDX-License-Identifier: GPL-2.0
/* What every family must do: count exactly, on every counter, however far and wherever. */
#include "family.h"
#include "slow.h"

TEST(the_module_finds_the_counters_that_the_model_has)
{
	struct pmulab_caps caps = device_caps();

	REQUIRE_MODEL();
	for_each_type(type) {
		uint64_t counters = caps.core[type].counters, modelled;

		ASSERT_EQ(has_type(type), !!counters);
		if (!counters)
			continue;
		move_to(cpu_of_type(type));
		modelled = model_counters() & ~(cpu_is("skylake") ? TSX_COUNTER : 0);
		EXPECT_EQ(modelled & ~MODEL_METRICS,
			  counters & (PMULAB_GENERAL_MASK | PMULAB_FIXED_MASK));
		EXPECT_EQ(!(modelled & MODEL_METRICS), !(counters & PMULAB_METRIC_MASK));
	}
}

TEST(all_general_counters_count_at_once)
{
	uint64_t usable = device_free_counters() & PMULAB_GENERAL_MASK, counts[PMULAB_MAX_EVENTS];
	struct pmulab_encoding events[PMULAB_MAX_EVENTS];
	unsigned int n = __builtin_popcountll(usable);
	struct pmulab *p;

	for (unsigned int i = 0; i < n; i++)
		events[i] = raw_encoding("event", i % 2 ? config_branches() : CONFIG_INSTRUCTIONS,
					 PMULAB_GENERAL_MASK, 0);
	p = pmulab_open_raw(events, n, NULL);
	ASSERT_OPEN(p);
	for (unsigned int cpu = 0; cpu < 4; cpu++) {
		pin(cpu);
		ASSERT_OK(loop_measure(p, LOOP_ITERATIONS, counts, n));
		for (unsigned int i = 0; i < n; i++)
			EXPECT_COUNT(i % 2 ? LOOP_ITERATIONS : 2 * LOOP_ITERATIONS, counts[i]);
	}
	pmulab_close(p);
}

/* Each under a claim of its own: P6's one enable bit is in the first counter's selector. */
TEST(each_general_counter_counts_alone_and_stops)
{
	for (uint64_t left = device_free_counters() & PMULAB_GENERAL_MASK; left; left &= left - 1) {
		struct pmulab_encoding event = raw_encoding("i", CONFIG_INSTRUCTIONS, left & -left,
							    0);
		struct pmulab *p = pmulab_open_raw(&event, 1, NULL);
		uint64_t count;

		ASSERT_OPEN(p);
		ASSERT_OK(loop_measure(p, LOOP_ITERATIONS, &count, 1));
		EXPECT_COUNT(2 * LOOP_ITERATIONS, count);
		ASSERT_OK(pmulab_stop(p));
		ASSERT_OK(loop_measure(p, LOOP_ITERATIONS, &count, 1));
		EXPECT_EQ(0U, count);
		pmulab_close(p);
	}
}

struct cost {
	uint64_t user, kernel, rdpmcs;
};

/* The least of many reads, as interrupts add to some */
static __attribute__((noinline, noclone)) struct cost cost_of_read(struct pmulab *p)
{
	struct cost least = { UINT64_MAX, UINT64_MAX, UINT64_MAX };

	for (int run = 0; run < 200; run++) {
		uint64_t kernel = model_total(MODEL_KERNEL_INSTRUCTIONS);
		uint64_t rdpmcs = model_total(MODEL_RDPMC), totals[2];
		uint64_t user = model_total(MODEL_USER_INSTRUCTIONS);
		int error = pmulab_read(p, totals, 2);

		user = model_total(MODEL_USER_INSTRUCTIONS) - user;
		rdpmcs = model_total(MODEL_RDPMC) - rdpmcs;
		kernel = model_total(MODEL_KERNEL_INSTRUCTIONS) - kernel;
		if (!error && kernel < least.kernel)
			least = (struct cost){ user, kernel, rdpmcs };
	}
	return least;
}

/* Every profile runs this program, Ice Lake too, and compares with the same made-up page. */
TEST(a_read_costs_the_same_on_every_family)
{
	struct pmulab_page page = { .event = { { .index = 0 }, { .index = 1 } } }, *handle = &page;
	struct pmulab *p;

	REQUIRE_MODEL();
	p = pmulab_open("instructions,branches");
	ASSERT_OPEN(p);
	page.cookie = pmulab_page_of(p)->cookie;
	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		struct cost cost;

		pin(cpu);
		cost = cost_of_read(p);
		ASSERT_EQ(0U, cost.kernel);
		EXPECT_EQ(2U, cost.rdpmcs);
		EXPECT_EQ(cost_of_read((struct pmulab *)&handle).user, cost.user);
	}
	pmulab_close(p);
}

TEST(sets_take_turns_on_the_same_counters)
{
	const char *const sets[] = { "branches,r00c0", "r00c0,branches" };
	struct pmulab *p = pmulab_open_sets(sets, 2, NULL);
	uint64_t counts[2];

	ASSERT_OPEN(p);
	for (unsigned int turn = 0; turn < 4; turn++) {
		ASSERT_OK(pmulab_select(p, turn % 2));
		ASSERT_OK(loop_measure(p, LOOP_ITERATIONS, counts, 2));
		EXPECT_COUNT(LOOP_ITERATIONS, counts[turn % 2]);
		EXPECT_COUNT(2 * LOOP_ITERATIONS, counts[!(turn % 2)]);
	}
	pmulab_close(p);
}

TEST(a_cpu_scope_counts_and_perf_works_afterwards)
{
	struct pmulab *p;

	REQUIRE_ROOT();
	pin(1);
	p = open_in(PMULAB_SCOPE_CPU, nth_cpu(1), "instructions:u,branches:u");
	ASSERT_OPEN(p);
	EXPECT_TRUE(eventually(loop_is_exact(p, FAMILY_ITERATIONS)));
	pmulab_close(p);
	pin(0);
	EXPECT_TRUE(perf_counts());
}

#define ROUNDS 4096
#define BODY 256 /* instructions; an emulator runs a long body much faster */
#define TURNS_IN_2_32 ((1ULL << 32) / ROUNDS / BODY)

/* Two calls differ by their turns of the loop and their jumps alone. */
static __attribute__((noinline, noclone)) int count_rounds(struct pmulab *p, unsigned long turns,
							   uint64_t jump, uint64_t counts[3])
{
	int error = pmulab_reset(p);

	for (unsigned int round = 0; round < ROUNDS; round++) {
		unsigned long left = turns;

		if (round % 128 == 0)
			pin(round / 128);
		__asm__ volatile("1: .fill %c1, 1, 0x90\n\tdec %0\n\tjnz 1b"
				 : "+r"(left)
				 : "i"(BODY - 2)
				 : "cc", "memory");
		model_jump(jump);
	}
	error |= pmulab_stop(p);
	error |= read_counted(p, counts, pmulab_nr_events(p));
	return error | pmulab_start(p);
}

/*
 * A write to an older general counter sets only 31 bits. The model needs ten
 * seconds for 2^32 instructions, so it jumps over most of them, except in a soak.
 */
SLOW_TEST(a_loop_is_exact_past_32_bits_while_migrating)
{
	unsigned long turns = 16 + (model_present() && !soaking() ? 0 : TURNS_IN_2_32);
	uint64_t jump = (16 + TURNS_IN_2_32 - turns) * BODY, few[3], many[3];
	uint64_t fixed = device_free_counters() & PMULAB_BIT(PMULAB_FIXED(0));
	uint64_t instructions = ROUNDS * (turns * BODY + jump);
	struct pmulab_encoding events[3];
	struct mover mover;
	struct pmulab *p;

	REQUIRE_TWO_CPUS();
	loop_events(events, PMULAB_USER);
	events[2] = raw_encoding("instructions", CONFIG_INSTRUCTIONS, fixed, PMULAB_USER);
	p = pmulab_open_raw(events, fixed ? 3 : 2, NULL);
	ASSERT_OPEN(p);
	ASSERT_OK(count_rounds(p, 1, 0, few));
	ASSERT_OK(count_rounds(p, 1, 0, few));
	mover_start(&mover);
	ASSERT_OK(count_rounds(p, turns + 1, jump, many));
	mover_stop(&mover);

	EXPECT_LT(1ULL << 32, instructions);
	EXPECT_COUNT(instructions, many[0] - few[0]);
	EXPECT_COUNT(ROUNDS * turns, many[1] - few[1]);
	if (fixed)
		EXPECT_COUNT(instructions, many[2] - few[2]);
	pmulab_close(p);
}

/* The module's tick keeps the counter from wrapping. So would a switch: make those rare. */
TEST(totals_are_exact_past_the_width_while_pinned)
{
	uint64_t half = 1ULL << (device_caps().core[0].general_width - 1), total, mask;
	uint64_t deadline = now_ms() + 20000;
	struct pmulab *p;
	uint32_t index;

	REQUIRE_MODEL();
	pin(1);
	p = pmulab_open(MODEL_FAST_EVENT_NAME);
	ASSERT_OPEN(p);
	ASSERT_OK(pmulab_counter(p, 0, &index, &mask));
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));

	/* Half the range between two collections is more than any real event counts. */
	model_mark(1000);
	ASSERT_OK(read_counted(p, &total, 1));
	model_mark(half - 1);
	do {
		ASSERT_OK(pmulab_read(p, &total, 1));
		ASSERT_EQ(half + 999, total);
		ASSERT_GT(deadline, now_ms());
	} while (pmulab_rdpmc(index) >= half);

	model_mark(half - 1);
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_EQ(2 * half + 998, total);
	ASSERT_OK(read_counted(p, &total, 1));
	EXPECT_EQ(2 * half + 998, total);
	pmulab_close(p);
}

TEST_HARNESS_MAIN
