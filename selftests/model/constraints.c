// SPDX-License-Identifier: GPL-2.0
/* An event counts on just those counters that Linux's scheduler is willing to give it. */
#include <sched.h>
#include <sys/ioctl.h>

#include "proof/proof.h"
#include "testing.h"

/* The counters that a group of as many copies as perf accepts ends up on. */
static uint32_t counters_perf_uses(uint64_t encoding)
{
	struct perf_event_attr leader = raw_event(encoding), member = leader;
	int fds[16], n = 1;
	uint32_t used;

	leader.disabled = 1;
	fds[0] = open_event(leader, -1);
	if (fds[0] < 0)
		return 0;
	while (n < (int)ARRAY_SIZE(fds) && (fds[n] = open_event(member, fds[0])) >= 0)
		n++;
	ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
	used = model_find_event(encoding);
	while (n--)
		close(fds[n]);
	return used;
}

static uint32_t counters_that_count(uint64_t encoding)
{
	int cpu = sched_getcpu();
	bool force_abort = profile_is("skylake");
	uint64_t perfs = force_abort ? msr_get(cpu, MSR_FORCE_ABORT) : 0;
	uint32_t counting = 0;

	if (force_abort)
		msr_set(cpu, MSR_FORCE_ABORT, 1);
	for (unsigned int i = 0; i < nr_general(); i++) {
		uint64_t before;

		start_counter(cpu, i, encoding | SEL_USER);
		before = msr_get(cpu, counter_msr(i));
		loop_run(100);
		if (msr_get(cpu, counter_msr(i)) != before)
			counting |= BIT(i);
		msr_set(cpu, selector_msr(i), 0);
	}
	if (force_abort)
		msr_set(cpu, MSR_FORCE_ABORT, perfs);
	return counting;
}

static bool agrees(uint64_t encoding)
{
	uint32_t used = counters_perf_uses(encoding), counting = counters_that_count(encoding);
	uint8_t code = encoding;

	/* With SMT, Haswell's workaround lets these have only half the counters. */
	if (used == counting || (!strcmp(facts()->profile, "haswell") && code >> 2 == 0xd0 >> 2))
		return true;
	/* Linux 6.12 restricts these on Lion Cove, and 7.3 no longer does. */
	if (profile_is("perfmon6") && !(used & ~counting) &&
	    (encoding == 0x012a || encoding == 0x012b || encoding == 0x00e0))
		return true;
	ksft_print_msg("%#06x: perf uses %#x, but %#x count\n", (unsigned int)encoding, used,
		       counting);
	return false;
}

FIXTURE(constraints){};

FIXTURE_SETUP(constraints)
{
	REQUIRE_COUNTING();
	pause_watchdog();
}

FIXTURE_TEARDOWN(constraints)
{
}

TEST_F_TIMEOUT(constraints, match_linux, 240)
{
	/* Events that some core constrains by unit mask */
	static const uint16_t particular[] = { 0x02a3, 0x04a3, 0x08a3, 0x0ca3, 0x10a3,
					       0x14a3, 0x04a4, 0x08a4, 0x10a4, 0x02cd,
					       0x87d0, 0x00e0, 0x0248, 0x0275, 0x02b1 };

	REQUIRE(!profile_is("zen"), "constraints other than pairs");
	for (int cpu = 0; cpu < (facts()->counters[1] ? 2 : 1); cpu++) {
		struct perf_event_attr keeper;

		/* An idle event spares perf from taking the PMU anew for each group. */
		pin(cpu);
		keeper = raw_event(MODEL_FAST_EVENT);
		keeper.disabled = 1;
		ASSERT_LE(0, open_event(keeper, -1));

		for (uint64_t code = 1; code < 0xff; code++)
			EXPECT_TRUE(agrees(0x100 | code));
		for (size_t i = 0; i < ARRAY_SIZE(particular); i++)
			EXPECT_TRUE(agrees(particular[i]));
	}
}

TEST_F(constraints, extra_registers_change_the_rate)
{
	uint64_t encoding = issue_width() > 5 ? 0x012a : 0x01b7;
	struct perf_event_attr attr = raw_event(encoding);
	int fds[2], n = profile_is("nehalem") ? 1 : 2;

	REQUIRE(msr_write(0, MSR_OFFCORE_0, 0), "an offcore register");
	/* Perf moves the second to the other register, and changes its encoding to suit. */
	for (int i = 0; i < n; i++) {
		attr.config1 = 0x101 + i;
		fds[i] = open_event(attr, -1);
	}
	for (int i = 0; i < n; i++) {
		EXPECT_NE(hashed_loop(encoding, 0), hashed_loop(encoding, 0x101 + i));
		EXPECT_COUNT(hashed_loop(encoding, 0x101 + i), count_loop(fds[i]));
	}
}

TEST_F(constraints, the_frontend_register_changes_the_rate)
{
	struct perf_event_attr attr = raw_event(profile_is("perfmon6") ? 0x03c6 : 0x01c6);

	REQUIRE(msr_write(0, 0x3f7, 0), "the front-end register");
	attr.config1 = 0x11;
	EXPECT_COUNT(hashed_loop(attr.config, 0x11), count_loop(open_event(attr, -1)));
}

TEST_HARNESS_MAIN
