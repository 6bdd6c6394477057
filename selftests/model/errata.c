// SPDX-License-Identifier: GPL-2.0
/* Each erratum spoils a count taken naively through the MSRs, and not one taken through perf. */
#include <signal.h>
#include <sys/syscall.h>

#include "proof/proof.h"
#include "testing.h"

#define N LOOP_ITERATIONS
#define INSTRUCTIONS (0x00c0 | SEL_USER)
#define BRANCHES (0x00c4 | SEL_USER)
#define MARKS (MODEL_FAST_EVENT | SEL_USER)

#define AMD_FLOPS 0xff03
#define AMD_MERGE 0xf000000ffULL

#define SYSFS_RDPMC_ALWAYS 2

FIXTURE(errata){};

FIXTURE_SETUP(errata)
{
	REQUIRE_COUNTING();
	pause_watchdog();
}

FIXTURE_TEARDOWN(errata)
{
	if (model_present())
		stop_counters();
}

TEST_F(errata, nehalem_needs_magic_for_a_new_event)
{
	REQUIRE_PROFILE("nehalem");
	start_counter(0, 0, INSTRUCTIONS);
	EXPECT_COUNT(2 * N, count_msr_loop(counter_msr(0)));
	msr_set(0, selector_msr(0), BRANCHES | SEL_ENABLE);
	EXPECT_EQ(0, count_msr_loop(counter_msr(0)));

	msr_set(0, counter_msr(0), 0);
	start_counter(0, 0, MARKS);
	EXPECT_NE(0, msr_get(0, counter_msr(0))); /* the magic events' own count */
	start_counter(0, 0, BRANCHES);
	EXPECT_COUNT(N, count_msr_loop(counter_msr(0)));
}

TEST_F(errata, nehalem_siblings_share_the_offcore_register)
{
	REQUIRE_PROFILE("nehalem");
	msr_set(0, MSR_OFFCORE_0, 0x11);
	start_counter(0, 0, 0x01b7 | SEL_USER);
	msr_set(2, MSR_OFFCORE_0, 0x22);
	EXPECT_COUNT(hashed_loop(0x01b7, 0x11), count_msr_loop(counter_msr(0)));
	msr_set(1, MSR_OFFCORE_0, 0x33);
	EXPECT_COUNT(hashed_loop(0x01b7, 0x33), count_msr_loop(counter_msr(0)));
}

TEST_F(errata, nehalem_has_an_uncore_in_each_package)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .config = MODEL_FAST_EVENT };
	int marks[2], clock;

	REQUIRE_PROFILE("nehalem");
	ASSERT_EQ(0, RUN("modprobe", "intel-uncore"));
	attr.type = setting_get("/sys/bus/event_source/devices/uncore/type");
	for (int package = 0; package < 2; package++)
		marks[package] = syscall(SYS_perf_event_open, &attr, -1, 2 * package, -1, 0);
	attr.config = 0xff;
	clock = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

	for (int cpu = 0; cpu < 4; cpu++) {
		pin(cpu);
		model_mark(BIT(33) << cpu);
	}
	EXPECT_EQ(BIT(33) + BIT(34), read_event(marks[0]));
	EXPECT_EQ(BIT(35) + BIT(36), read_event(marks[1]));
	EXPECT_NE(0, read_event(clock));
	close(marks[0]);
	close(marks[1]);
	close(clock);
	EXPECT_EQ(0, RUN("rmmod", "intel_uncore"));
}

TEST_F(errata, any_thread_sees_the_sibling)
{
	bool smt = profile_is("nehalem") || !strcmp(facts()->profile, "haswell");

	REQUIRE(facts()->version == 3 || facts()->version == 4, "AnyThread");
	start_counter(0, 0, MARKS | SEL_ANY_THREAD);
	msr_set(0, counter_msr(0), 0);
	model_mark(1);
	pin(1);
	model_mark(10);
	EXPECT_EQ(smt ? 11U : 1U, msr_get(0, counter_msr(0)));
}

TEST_F(errata, haswell_leaks_into_the_sibling)
{
	int fd;

	REQUIRE_PROFILE("haswell");
	for (int i = 0; i < 2; i++) {
		start_counter(1, i, MARKS);
		msr_set(1, counter_msr(i), 0);
	}
	start_counter(0, 0, 0x01d1 | SEL_USER);
	start_counter(0, 1, 0x01d4 | SEL_USER);
	loop_run(N);
	EXPECT_EQ(!profile_is("haswell-nosmt"), msr_get(1, counter_msr(0)) > 0);
	EXPECT_EQ(0, msr_get(1, counter_msr(1)));
	stop_counters();

	/* Perf keeps the two on different counters. */
	fd = syscall(SYS_perf_event_open,
		     &(struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = MODEL_FAST_EVENT },
		     -1, 1, -1, 0);
	EXPECT_COUNT(hashed_loop(0x01d1, 0), count_raw_loop(0x01d1));
	EXPECT_EQ(0, read_event(fd));
}

TEST_F(errata, skylake_spoils_counter_3_unless_tsx_aborts)
{
	REQUIRE_PROFILE("skylake");
	start_counter(0, 2, BRANCHES);
	start_counter(0, 3, BRANCHES);
	EXPECT_COUNT(N, count_msr_loop(counter_msr(2)));
	EXPECT_LT(2 * N, count_msr_loop(counter_msr(3)));
	msr_set(0, MSR_FORCE_ABORT, 1);
	EXPECT_COUNT(N, count_msr_loop(counter_msr(3)));
	msr_set(0, MSR_FORCE_ABORT, 0);
}

TEST_F(errata, zen_counts_flops_on_a_merged_pair)
{
	REQUIRE_PROFILE("zen");
	EXPECT_COUNT(hashed_loop(AMD_FLOPS, 0), count_raw_loop(AMD_FLOPS));

	start_counter(0, 1, AMD_FLOPS | SEL_USER);
	start_counter(0, 2, AMD_MERGE);
	EXPECT_EQ(0, count_msr_loop(counter_msr(1)));
	start_counter(0, 2, AMD_FLOPS | SEL_USER);
	EXPECT_EQ(0, count_msr_loop(counter_msr(2)));
	start_counter(0, 3, AMD_MERGE);
	EXPECT_COUNT(hashed_loop(AMD_FLOPS, 0), count_msr_loop(counter_msr(2)));

	/* The odd counter holds the upper 16 bits. */
	msr_set(0, counter_msr(3), 0x1234);
	msr_set(0, counter_msr(2), BIT(48) - 1);
	EXPECT_EQ(0x1235, msr_get(0, counter_msr(2)) >> 48);
}

TEST_F(errata, user_disable_reads_zero)
{
	REQUIRE_PROFILE("future");
	ASSERT_EQ(0, setting_set(SETTING_RDPMC, SYSFS_RDPMC_ALWAYS));
	start_counter(0, 0, INSTRUCTIONS);
	msr_set(0, MSR_FIXED_CTRL, 0x2);
	EXPECT_NE(0, rdpmc(0));
	EXPECT_NE(0, rdpmc(BIT(30)));
	start_counter(0, 0, INSTRUCTIONS | BIT(37));
	msr_set(0, MSR_FIXED_CTRL, 0x2 | BIT(33));
	EXPECT_EQ(0, rdpmc(0));
	EXPECT_EQ(0, rdpmc(BIT(30)));
}

TEST_F(errata, metrics_clear_on_read)
{
	REQUIRE_PROFILE("future");
	ASSERT_EQ(0, setting_set(SETTING_RDPMC, SYSFS_RDPMC_ALWAYS));
	msr_set(0, MSR_GLOBAL_CTRL, counters_here());
	msr_set(0, MSR_FIXED_CTRL, 0x2000 | BIT(14));
	model_jump(BIT(30));
	EXPECT_LT(BIT(30), rdpmc(BIT(30) + 3));
	rdpmc(BIT(29));
	EXPECT_GT(BIT(30), rdpmc(BIT(30) + 3));
}

TEST_F(errata, pentium_pro_has_no_user_rdpmc)
{
	struct peer peer;

	REQUIRE_PROFILE("pentiumpro");
	EXPECT_EQ(0, setting_get(SETTING_RDPMC));
	if (peer_fork(&peer))
		_exit(!!rdpmc(0));
	EXPECT_EQ(128 + SIGSEGV, peer_wait(&peer));
}

TEST_HARNESS_MAIN
