// SPDX-License-Identifier: GPL-2.0
/* What regions count in one thread. */
#include "regions.h"

static struct pmulab_region outer = PMULAB_REGION("outer");
static struct pmulab_region middle = PMULAB_REGION("middle");
static struct pmulab_region inner = PMULAB_REGION("inner");

static __attribute__((noinline)) void run_nested(void)
{
	pmulab_enter(&outer);
	NOPS(100);
	pmulab_enter(&middle);
	NOPS(20);
	pmulab_enter(&inner);
	NOPS(3);
	pmulab_leave(&inner, 1);
	pmulab_enter(&inner);
	NOPS(4);
	pmulab_leave(&inner, 0);
	pmulab_leave(&middle, 2);
	pmulab_leave(&outer, 5);
}

static void expect_nested(struct __test_metadata *_metadata, uint64_t n)
{
	TAKE_REPORT();
	EXPECT_EQ(n, total("outer", "calls"));
	EXPECT_EQ(5 * n, total("outer", "items"));
	EXPECT_COUNT(127 * n, total("outer", "instructions"));
	EXPECT_COUNT(100 * n, value("outer", "exclusive", "instructions"));
	EXPECT_COUNT(27 * n, total("middle", "instructions"));
	EXPECT_COUNT(20 * n, value("middle", "exclusive", "instructions"));
	EXPECT_COUNT(10, value("middle", "exclusive", "instructions/item"));
	EXPECT_COUNT(3 * n, total("inner", "instructions"));
	EXPECT_EQ(n, total("inner", "calls"));
	EXPECT_EQ(n, value("inner", "empty", "calls"));
	EXPECT_COUNT(4 * n, value("inner", "empty", "instructions"));
	EXPECT_COUNT(0, total("outer", "branches"));
}

/* Each variant takes other markers. */
FIXTURE(markers){};

FIXTURE_VARIANT(markers)
{
	const char *events;
	const char *distribution;
	bool through_kernel;
};

FIXTURE_VARIANT_ADD(markers, two){ "instructions,branches", NULL, false };
FIXTURE_VARIANT_ADD(markers, four){ FOUR_EVENTS, "instructions", false };
FIXTURE_VARIANT_ADD(markers, all_distributions){ FOUR_EVENTS, "all", false };
FIXTURE_VARIANT_ADD(markers, through_kernel){ FOUR_EVENTS, "instructions", true };

FIXTURE_SETUP(markers)
{
	if (variant->through_kernel) {
		REQUIRE_MODEL();
		REQUIRE(!setting_set(SETTING_RDPMC, 0), "sysfs rdpmc");
	}
	START(.events = variant->events, .distribution = variant->distribution, .per = "region");
}

FIXTURE_TEARDOWN(markers)
{
}

TEST_F(markers, an_empty_region_has_no_instructions)
{
	for (int i = 0; i < 1000; i++) {
		pmulab_enter(&outer);
		pmulab_leave(&outer, 1);
	}
	TAKE_REPORT();
	EXPECT_EQ(1000U, total("outer", "calls"));
	EXPECT_COUNT(0, total("outer", "instructions"));
	EXPECT_COUNT(0, total("outer", "branches"));
	EXPECT_EQ(0U, total("outer", "instructions median"));
	EXPECT_STREQ("user", pmulab_report_fact(report, "mode"));
	EXPECT_STREQ("region", pmulab_report_fact(report, "per"));
}

/* The first call includes the inner regions' first entries, which allocate. */
TEST_F(markers, nested_regions_are_inclusive_and_exclusive)
{
	for (int i = 0; i < 100; i++)
		run_nested();
	expect_nested(_metadata, 100);
	EXPECT_EQ(127U, total("outer", "instructions min"));
}

TEST_F(markers, moves_between_cpus_add_nothing)
{
	struct mover mover;
	uint64_t n = 0;

	REQUIRE_TWO_CPUS();
	mover_start(&mover);
	for (; mover_moves(&mover) < 100; n++)
		run_nested();
	mover_stop(&mover);
	TAKE_REPORT();
	EXPECT_NEAR(127 * n, total("outer", "instructions"), counts_are_exact() ? 0 : 2000 + n);
}

static __attribute__((noinline)) void run_loop(unsigned long n)
{
	__asm__ volatile("" : "+b"(n));
	pmulab_enter(&outer);
	loop_run(n);
	pmulab_leave(&outer, 1);
}

TEST(the_distribution_is_within_a_32nd)
{
	START(.events = "cycles,branches", .distribution = "BRANCHES");
	for (unsigned long n = 1; n <= 1000; n++)
		run_loop(10 * n);
	TAKE_REPORT();
	EXPECT_COUNT(10, total("outer", "branches min"));
	EXPECT_NEAR(5000, total("outer", "branches median"), 5000 / 32);
	EXPECT_NEAR(9900, total("outer", "branches p99"), 9900 / 32);
	EXPECT_COUNT(10000, total("outer", "branches max"));
	EXPECT_COUNT(5005, total("outer", "branches/call"));
}

TEST(elapsed_time_is_in_nanoseconds)
{
	uint64_t ms;

	START(.events = "instructions");
	run_loop(1);
	ms = now_ms();
	pmulab_enter(&inner);
	usleep(100000);
	pmulab_leave(&inner, 1);
	ms = now_ms() - ms;
	TAKE_REPORT();
	EXPECT_LE(99000000U, total("inner", "time"));
	EXPECT_GE((ms + 2) * 1000000, total("inner", "time"));
}

TEST(counts_go_past_a_counters_width)
{
	REQUIRE_MODEL();
	START(.events = MODEL_FAST_EVENT_NAME);
	pmulab_enter(&outer);
	for (int i = 0; i < 40; i++) {
		model_mark(1ULL << 44);
		usleep(1000);
	}
	pmulab_leave(&outer, 1);
	TAKE_REPORT();
	EXPECT_EQ(40ULL << 44, total("outer", MODEL_FAST_EVENT_NAME));
}

TEST(a_first_entry_keeps_registers_and_errno)
{
	long double wide = 1.5L;
	double narrow = 2.5;

	START(.events = "instructions");
	pmulab_keep(narrow);
	__asm__ volatile("" : "+t"(wide));
	errno = EDOM;
	pmulab_enter(&outer);
	pmulab_enter(&inner);
	pmulab_leave(&inner, 1);
	pmulab_leave(&outer, 1);
	__asm__ volatile("" : "+t"(wide));
	pmulab_keep(narrow);
	EXPECT_EQ(EDOM, errno);
	EXPECT_TRUE(wide == 1.5L && narrow == 2.5);
}

TEST(regions_of_one_name_are_one)
{
	static struct pmulab_region same = PMULAB_REGION("outer");

	START(.events = "instructions");
	pmulab_enter(&outer);
	NOPS(9);
	pmulab_leave(&same, 1);
	TAKE_REPORT();
	EXPECT_COUNT(9, total("outer", "instructions"));
}

TEST(unmatched_markers_are_told_and_spoil_no_other_call)
{
	START(.events = "instructions,branches");
	pmulab_enter(&outer);
	pmulab_leave(&inner, 1);
	pmulab_enter(&middle);
	pmulab_leave(&outer, 1);
	TAKE_REPORT();
	EXPECT_EQ(1U, total("outer", "calls"));
	EXPECT_TRUE(has_note("left first: 1"));
	EXPECT_TRUE(has_note("not entered while measuring: 1"));

	pmulab_enter(&inner);
	NOPS(7);
	pmulab_leave(&inner, 1);
	pmulab_enter(&middle);
	TAKE_REPORT();
	EXPECT_COUNT(7, total("inner", "instructions"));
	EXPECT_TRUE(has_note("had not ended: 1"));
}

TEST(calls_past_the_deepest_are_told)
{
	START(.events = "instructions");
	for (int i = 0; i < PMULAB_MAX_REGION_DEPTH + 50; i++)
		pmulab_enter(&outer);
	for (int i = 0; i < PMULAB_MAX_REGION_DEPTH + 50; i++)
		pmulab_leave(&outer, 1);
	TAKE_REPORT();
	EXPECT_EQ(PMULAB_MAX_REGION_DEPTH, total("outer", "calls"));
	EXPECT_TRUE(has_note("too deeply: 50"));
	EXPECT_FALSE(has_note("not entered"));
}

TEST(rdpmc_can_be_taken_away_midway)
{
	REQUIRE_MODEL();
	START(.events = "instructions,branches");
	for (int i = 0; i < 50; i++)
		run_nested();
	REQUIRE(!setting_set(SETTING_RDPMC, 0), "sysfs rdpmc");
	usleep(1000); /* the module learns of it at the next switch */
	for (int i = 0; i < 50; i++)
		run_nested();
	expect_nested(_metadata, 100);
}

NEEDS_64_BITS()
TEST_HARNESS_MAIN
