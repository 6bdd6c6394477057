// SPDX-License-Identifier: GPL-2.0
/* Starting and stopping, threads, fork, and counters that others hold. */
#include "regions.h"

static struct pmulab_region outer = PMULAB_REGION("outer");
static struct pmulab_region work = PMULAB_REGION("work");

static __attribute__((noinline)) void run(unsigned int calls)
{
	while (calls--) {
		pmulab_enter(&work);
		NOPS(10);
		pmulab_leave(&work, 2);
	}
}

TEST(with_measuring_off_no_counter_is_held)
{
	run(10);
	EXPECT_EQ(NULL, pmulab_regions_report());
	EXPECT_MESSAGE("PMULAB_BUNDLE");
	REQUIRE(perf_counts(), "perf");

	START(.events = "instructions");
	run(10);
	EXPECT_TRUE(perf_is_locked_out());
	ASSERT_OK(pmulab_regions_stop());
	run(10);
	EXPECT_TRUE(eventually(perf_counts()));
	TAKE_REPORT();
	EXPECT_EQ(10U, total("work", "calls"));
}

TEST(a_new_start_counts_from_zero)
{
	START(.events = "instructions");
	pmulab_enter(&outer);
	run(3);
	EXPECT_EQ(-EALREADY,
		  pmulab_regions_start(&(struct pmulab_region_options){ .events = "cycles" }));
	ASSERT_OK(pmulab_regions_stop());

	START(.events = "branches,instructions");
	pmulab_leave(&outer, 1);
	run(5);
	TAKE_REPORT();
	EXPECT_COUNT(50, total("work", "instructions"));
	EXPECT_EQ(PMULAB_NOT_SUPPORTED, cell("outer", "inclusive", "calls")->status);
}

TEST(bad_options_are_explained)
{
	static const struct {
		struct pmulab_region_options options;
		const char *message;
	} cases[] = {
		{ { .output = "-" }, "name a bundle or events" },
		{ { .events = "instrucions" }, "instructions" },
		{ { .bundle = "no-such-bundle" }, "no-such-bundle" },
		{ { .events = "instructions", .per = "node" }, "region or thread" },
		{ { .events = "instructions", .distribution = "cycles" }, "not being counted" },
		{ { .events = "instructions", .output = "/no/such/out.json" }, "/no/such" },
		{ { .events = "instructions", .output = "/tmp" }, "directory" },
		{ { .events = "r1c4,r2c4,r3c4,r4c4,r5c4,r6c4,r7c4,r8c4,r9c4,rac4,rbc4" },
		  "counters" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_GT(0, pmulab_regions_start(&cases[i].options));
		EXPECT_MESSAGE(cases[i].message);
	}
}

static bool finished;

static void *run_until_finished(void *unused)
{
	while (!__atomic_load_n(&finished, __ATOMIC_RELAXED)) {
		pmulab_enter(&outer);
		pmulab_enter(&work);
		NOPS(10);
		pmulab_leave(&work, 2);
		pmulab_leave(&outer, 1);
	}
	return NULL;
}

TEST(running_threads_can_be_reported_stopped_and_started)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, run_until_finished, NULL);
	for (int round = 0; round < 5; round++) {
		START(.events = "instructions,branches");
		ASSERT_TRUE(eventually(take_report() &&
				       cell("outer", "inclusive", "calls")->value > 100));
		for (int i = 0; i < 3; i++) {
			uint64_t calls = total("outer", "calls");

			EXPECT_EQ(2 * total("work", "calls"), total("work", "items"));
			EXPECT_NEAR(10 * calls, total("outer", "instructions"),
				    counts_are_exact() ? 0 : 100 + calls);
			TAKE_REPORT();
		}
		ASSERT_OK(pmulab_regions_stop());
	}
	__atomic_store_n(&finished, true, __ATOMIC_RELAXED);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

TEST(the_child_of_a_fork_counts_its_own)
{
	struct peer child;

	START(.events = "instructions");
	run(7);
	pmulab_enter(&outer);
	if (peer_fork(&child)) {
		pmulab_leave(&outer, 1);
		run(3);
		TAKE_REPORT();
		EXPECT_COUNT(30, total("work", "instructions"));
		PEER_EXIT();
	}
	EXPECT_EQ(0, peer_wait(&child));
	pmulab_leave(&outer, 1);
	TAKE_REPORT();
	EXPECT_COUNT(70, total("work", "instructions"));
	EXPECT_EQ(1U, total("outer", "calls"));
}

TEST(a_child_that_libc_does_not_know_of_runs_on)
{
	pid_t child;

	START(.events = "instructions");
	pmulab_enter(&outer);
	child = _Fork();
	if (!child) {
		run(3);
		pmulab_leave(&outer, 1);
		_exit(!take_report() ||
		      cell("work", "inclusive", "instructions")->status != PMULAB_NOT_COUNTED);
	}
	EXPECT_EQ(0, reap(child));
	run(2);
	TAKE_REPORT();
	EXPECT_COUNT(20, total("work", "instructions"));
}

TEST(with_the_pmu_taken_it_runs_on_and_says_why)
{
	int fd = perf_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PMULAB_USER);

	REQUIRE(fd >= 0, "perf");
	START(.events = "instructions");
	run(4);
	TAKE_REPORT();
	EXPECT_EQ(8U, total("work", "items"));
	EXPECT_EQ(PMULAB_NOT_COUNTED, cell("work", "inclusive", "instructions")->status);
	EXPECT_EQ(PMULAB_NOT_COUNTED, cell("work", "inclusive", "instructions median")->status);
	EXPECT_NE(NULL, strstr(cell("work", "inclusive", "instructions")->text, "perf"));
}

static void *run_long_loop(void *unused)
{
	pmulab_enter(&work);
	loop_run(5000000);
	pmulab_leave(&work, 4);
	return NULL;
}

static void expect_per_thread(struct __test_metadata *_metadata, const char *why)
{
	for (int i = 0; i < 2; i++) {
		pthread_t thread;

		ASSERT_EQ(0, pthread_create(&thread, NULL, run_long_loop, NULL));
		pthread_join(thread, NULL);
	}
	TAKE_REPORT();
	EXPECT_STREQ("thread", pmulab_report_fact(report, "per"));
	EXPECT_TRUE(has_note(why));
	EXPECT_EQ(8U, total("work", "items"));
	EXPECT_TRUE(isnan(cell("work", "inclusive", "instructions")->value));
	EXPECT_NEAR(20000000, value("", "whole", "instructions"), 100000);
	EXPECT_NEAR(2500000, value("", "whole", "instructions/item"), 12500);
}

TEST(counting_per_thread_can_be_forced)
{
	START(.events = "instructions", .per = "thread");
	expect_per_thread(_metadata, "as asked");
}

TEST(without_rdpmc_bundles_report_per_thread)
{
	REQUIRE_MODEL();
	REQUIRE(!setting_set(SETTING_RDPMC, 0), "sysfs rdpmc");
	START(.bundle = "inst-and-clock");
	expect_per_thread(_metadata, "system call");
}

NEEDS_64_BITS()
TEST_HARNESS_MAIN
