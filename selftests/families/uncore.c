// SPDX-License-Identifier: GPL-2.0
/* Nehalem's uncore. The guest has CPUs 0 and 1 in package 0, and 2 and 3 in package 1. */
#include "family.h"

#define REQUIRE_UNCORE() REQUIRE(model_present() && cpu_is("nehalemep"), "the nehalem profile")

static void mark_on(int cpu, uint64_t amount)
{
	move_to(cpu);
	model_mark(amount);
}

static uint64_t total_of(struct pmulab *p)
{
	uint64_t total;

	if (pmulab_read(p, &total, 1))
		errx(1, "%s", pmulab_error());
	return total;
}

static struct pmulab *open_fast(unsigned int package)
{
	struct pmulab_encoding event = raw_encoding("fast", MODEL_FAST_EVENT, 0xff, PMULAB_UNCORE);

	return pmulab_open_raw(&event, 1,
			       &(struct pmulab_options){ .scope = PMULAB_SCOPE_PACKAGE,
							 .target = package });
}

TEST(each_package_counts_its_own_cpus)
{
	struct pmulab *p[2];

	REQUIRE_UNCORE();
	for (int package = 0; package < 2; package++) {
		p[package] = open_fast(package);
		ASSERT_OPEN(p[package]);
	}
	for (int cpu = 0; cpu < 4; cpu++)
		mark_on(cpu, 1000 << cpu);
	for (int cpu = 0; cpu < 4; cpu++) {
		move_to(cpu);
		EXPECT_EQ(3000U, total_of(p[0]));
		EXPECT_EQ(12000U, total_of(p[1]));
	}

	ASSERT_OK(pmulab_stop(p[0]));
	mark_on(0, 5);
	mark_on(2, 5);
	EXPECT_EQ(3000U, total_of(p[0]));
	EXPECT_EQ(12005U, total_of(p[1]));
	pmulab_close(p[0]);
	pmulab_close(p[1]);

	EXPECT_EQ(NULL, open_fast(2));
	EXPECT_EQ(ENODEV, errno);
}

TEST(eight_counters_and_the_fixed_one_count_beside_the_cores)
{
	struct pmulab_options options = { .scope = PMULAB_SCOPE_PACKAGE };
	struct pmulab_encoding events[10];
	struct pmulab *p, *core;
	uint64_t totals[9];

	REQUIRE_UNCORE();
	events[0] = raw_encoding("clock", 0, PMULAB_BIT(PMULAB_FIXED(0)), PMULAB_UNCORE);
	for (int i = 1; i < 10; i++)
		events[i] = raw_encoding("fast", MODEL_FAST_EVENT, PMULAB_GENERAL_MASK,
					 PMULAB_UNCORE);
	EXPECT_EQ(NULL, pmulab_open_raw(events, 10, &options));
	EXPECT_EQ(ENOSPC, errno);

	p = pmulab_open_raw(events, 9, &options);
	ASSERT_OPEN(p);
	core = pmulab_open("instructions,branches");
	ASSERT_OPEN(core);
	mark_on(1, 77);
	EXPECT_LOOP(core);
	ASSERT_OK(pmulab_read(p, totals, 9));
	EXPECT_LT(3 * LOOP_ITERATIONS, totals[0]);
	for (int i = 1; i < 9; i++)
		EXPECT_EQ(77U, totals[i]);
	pmulab_close(core);
	pmulab_close(p);
}

TEST(totals_are_exact_past_48_bits_without_reads)
{
	const uint64_t step = 3ULL << 45;
	struct pmulab *p;

	REQUIRE_UNCORE();
	p = open_fast(1);
	ASSERT_OPEN(p);
	for (int i = 0; i < 3; i++) {
		mark_on(2 + i % 2, step);
		if (i < 2)
			usleep(1300000);
	}
	EXPECT_EQ(3 * step, total_of(p));
	pmulab_close(p);
}

TEST(the_count_outlives_either_cpu_of_its_package)
{
	struct pmulab *p;

	REQUIRE_UNCORE();
	p = open_fast(1);
	ASSERT_OPEN(p);
	for (int leaver = 2; leaver <= 3; leaver++) {
		ASSERT_OK(pmulab_reset(p));
		mark_on(leaver, 100);
		move_to(0);
		ASSERT_EQ(0, set_cpu_online(leaver, 0));
		mark_on(leaver ^ 1, 20);
		move_to(0);
		EXPECT_EQ(120U, total_of(p));
		ASSERT_EQ(0, set_cpu_online(leaver, 1));
		mark_on(leaver, 3);
		EXPECT_EQ(123U, total_of(p));
	}
	pmulab_close(p);
}

TEST(a_package_that_goes_offline_leaves_a_gap)
{
	struct pmulab_count count;
	struct pmulab *p;
	uint64_t total;

	REQUIRE_UNCORE();
	p = open_fast(1);
	ASSERT_OPEN(p);
	mark_on(3, 100);
	move_to(0);
	ASSERT_EQ(0, set_cpu_online(2, 0));
	ASSERT_EQ(0, set_cpu_online(3, 0));
	EXPECT_EQ(-ENODATA, pmulab_read(p, &total, 1));
	ASSERT_OK(pmulab_read_detail(p, &count, 1));
	EXPECT_EQ(100U, count.value);
	EXPECT_EQ((uint32_t)PMULAB_GAP_OFFLINE, count.gaps);
	EXPECT_EQ(NULL, open_fast(1));
	EXPECT_EQ(ENODEV, errno);
	pmulab_close(p);
}

TEST(names_say_which_scope_they_need)
{
	REQUIRE(cpu_is("nehalemep"), "a Nehalem");
	EXPECT_EQ(NULL, pmulab_open("cycles,UNC_LLC_HITS.READ"));
	EXPECT_MESSAGE("PMULAB_SCOPE_PACKAGE");
	EXPECT_EQ(NULL, open_in(PMULAB_SCOPE_PACKAGE, 0, "UNC_LLC_HITS.READ,cycles"));
	EXPECT_MESSAGE("cycles is a core event");
}

TEST_HARNESS_MAIN
