// SPDX-License-Identifier: GPL-2.0
/* Which registers and bits exist, and how writes and overflows behave. */
#include "proof/proof.h"
#include "testing.h"

FIXTURE(registers)
{
	uint64_t mask;
};

FIXTURE_SETUP(registers)
{
	REQUIRE_MODEL();
	pause_watchdog();
	self->mask = BIT(facts()->width) - 1;
}

FIXTURE_TEARDOWN(registers)
{
	if (model_present())
		stop_counters();
}

static bool exists(int cpu, uint32_t msr)
{
	uint64_t value;

	return msr_read(cpu, msr, &value) || msr_write(cpu, msr, 0);
}

static bool has_full_width_writes(void)
{
	return facts()->version && !profile_is("bonnell") && !profile_is("nehalem");
}

/* The first test to touch the PMU in its guest: perf overwrites these registers. */
TEST_F(registers, firmware_left_two_counters_running)
{
	REQUIRE_PROFILE("firmware");
	EXPECT_EQ(SEL_ENABLE, msr_get(1, selector_msr(0)) & SEL_ENABLE);
	EXPECT_EQ(0x30, msr_get(1, MSR_FIXED_CTRL));
	EXPECT_NE(msr_get(1, counter_msr(0)), msr_get(1, counter_msr(0)));
	EXPECT_NE(msr_get(1, MSR_FIXED_COUNTER + 1), msr_get(1, MSR_FIXED_COUNTER + 1));
}

TEST_F(registers, missing_counters_fault)
{
	unsigned int version = facts()->version;
	bool amd = profile_is("zen");

	for (int cpu = 0; cpu < 2; cpu++) {
		pin(cpu);
		EXPECT_EQ(counters_here(), model_counters());
		for (unsigned int i = 0; i < 12; i++) {
			bool general = counters_here() & MODEL_GENERAL(i);
			bool fixed = counters_here() & MODEL_FIXED(i);

			EXPECT_EQ(general && !amd, exists(cpu, 0xc1 + i));
			EXPECT_EQ(general && !amd, exists(cpu, 0x186 + i));
			EXPECT_EQ(general && has_full_width_writes(), exists(cpu, 0x4c1 + i));
			EXPECT_EQ(general && version >= 6, exists(cpu, 0x1900 + 4 * i));
			EXPECT_EQ(general && version >= 6, exists(cpu, 0x1901 + 4 * i));
			EXPECT_EQ(general && amd, exists(cpu, 0xc0010200 + 2 * i));
			EXPECT_EQ(general && amd, exists(cpu, 0xc0010201 + 2 * i));
			EXPECT_EQ(fixed, exists(cpu, MSR_FIXED_COUNTER + i));
			EXPECT_EQ(fixed && version >= 6, exists(cpu, 0x1980 + 4 * i));
		}
	}
}

TEST_F(registers, missing_controls_fault)
{
	bool offcore = has_full_width_writes() && !profile_is("future");

	for (int cpu = 0; cpu < 2; cpu++) {
		pin(cpu);
		for (uint32_t msr = MSR_FIXED_CTRL; msr <= MSR_STATUS_CLEAR; msr++)
			EXPECT_EQ(facts()->version > 0, exists(cpu, msr));
		EXPECT_EQ(!!(counters_here() & MODEL_METRICS), exists(cpu, MSR_METRICS));
		EXPECT_EQ(offcore || profile_is("nehalem"), exists(cpu, MSR_OFFCORE_0));
		EXPECT_EQ(offcore, exists(cpu, 0x1a7));
		EXPECT_EQ(profile_is("skylake"), exists(cpu, MSR_FORCE_ABORT));
		EXPECT_EQ(profile_is("nehalem"), exists(cpu, 0x3b0));
		EXPECT_EQ(profile_is("zen4"), exists(cpu, 0xc0000301));
	}
}

TEST_F(registers, reserved_bits_fault)
{
	unsigned int version = facts()->version;

	REQUIRE(counters_here(), "a PMU");
	EXPECT_EQ(version == 3 || version == 4, msr_write(0, selector_msr(0), SEL_ANY_THREAD));
	EXPECT_EQ(profile_is("zen") || profile_is("skylake"),
		  msr_write(0, selector_msr(0), BIT(32)));
	EXPECT_EQ(version >= 6, msr_write(0, selector_msr(0), BIT(36) | BIT(47)));
	EXPECT_EQ(profile_is("future"), msr_write(0, selector_msr(0), BIT(37)));
	EXPECT_FALSE(msr_write(0, selector_msr(0), BIT(63)));
	if (!version)
		return;

	for (int cpu = 0; cpu < 2; cpu++) {
		pin(cpu);
		for (int bit = 0; bit < 64; bit++)
			EXPECT_EQ(!!(counters_here() & BIT(bit)),
				  msr_write(cpu, MSR_GLOBAL_CTRL, BIT(bit)));
		for (int i = 0; i < 8; i++)
			EXPECT_EQ(!!(counters_here() & MODEL_FIXED(i)),
				  msr_write(cpu, MSR_FIXED_CTRL, BIT(4 * i)));
	}
	EXPECT_FALSE(msr_write(0, MSR_GLOBAL_STATUS, 0));
	EXPECT_FALSE(msr_write(0, MSR_FIXED_COUNTER, self->mask + 1));
	EXPECT_FALSE(msr_write(0, MSR_OFFCORE_0, ~0ULL));
}

TEST_F(registers, narrow_writes_extend_bit_31)
{
	REQUIRE(counters_here() && !profile_is("zen"), "Intel's counters");
	msr_set(0, 0xc1, 0x1280000001);
	EXPECT_EQ(0xffffffff80000001 & self->mask, msr_get(0, 0xc1));
	msr_set(0, 0xc1, 0x1270000001);
	EXPECT_EQ(0x70000001, msr_get(0, 0xc1));

	if (has_full_width_writes()) {
		msr_set(0, 0x4c1, 0x1280000001);
		EXPECT_EQ(0x1280000001, msr_get(0, 0xc1));
		EXPECT_FALSE(msr_write(0, 0x4c1, self->mask + 1));
	}
}

TEST_F(registers, counters_wrap_at_their_width)
{
	REQUIRE_COUNTING();
	start_counter(0, 1, MODEL_FAST_EVENT | SEL_USER);
	msr_set(0, counter_msr(1), 0);
	model_mark(self->mask);
	EXPECT_EQ(self->mask, msr_get(0, counter_msr(1)));
	if (facts()->version)
		EXPECT_EQ(0, msr_get(0, MSR_GLOBAL_STATUS) & BIT(1));
	model_mark(6);
	EXPECT_EQ(5, msr_get(0, counter_msr(1)));
	if (facts()->version) {
		EXPECT_EQ(BIT(1), msr_get(0, MSR_GLOBAL_STATUS) & BIT(1));
		msr_set(0, MSR_STATUS_CLEAR, BIT(1));
		EXPECT_EQ(0, msr_get(0, MSR_GLOBAL_STATUS) & BIT(1));
	}
}

TEST_F(registers, the_global_switch_stops_counting)
{
	uint32_t gate = facts()->version ? MSR_GLOBAL_CTRL : selector_msr(0);

	REQUIRE_COUNTING();
	REQUIRE(!profile_is("zen2"), "a global switch");
	start_counter(0, 1, 0xc0 | SEL_USER);
	EXPECT_NE(0, count_msr_loop(counter_msr(1)));
	msr_set(0, profile_is("zen4") ? 0xc0000301 : gate, 0);
	EXPECT_EQ(0, count_msr_loop(counter_msr(1)));
}

static unsigned int level_1_sum(uint64_t metrics)
{
	return (metrics & 0xff) + (metrics >> 8 & 0xff) + (metrics >> 16 & 0xff) +
	       (metrics >> 24 & 0xff);
}

TEST_F(registers, metrics_need_slots_from_zero)
{
	const uint32_t slots = MSR_FIXED_COUNTER + 3;

	REQUIRE_COUNTING();
	REQUIRE(counters_here() & MODEL_METRICS, "PERF_METRICS");
	for (uint64_t preload = 0; preload <= BIT(40); preload += BIT(40)) {
		msr_set(0, MSR_GLOBAL_CTRL, 0);
		msr_set(0, slots, preload);
		msr_set(0, MSR_METRICS, 0);
		msr_set(0, MSR_FIXED_CTRL, 0x2000);
		msr_set(0, MSR_GLOBAL_CTRL, MODEL_FIXED(3) | MODEL_METRICS);
		loop_run(LOOP_ITERATIONS);
		EXPECT_EQ(preload ? 0U : MODEL_MIX_WHOLE, level_1_sum(msr_get(0, MSR_METRICS)));
	}
}

TEST_F(registers, hotplug_keeps_them)
{
	const uint32_t msr = counter_msr(1);

	REQUIRE_PROFILE("icelake");
	msr_set(1, msr, 1234);
	ASSERT_EQ(0, set_cpu_online(1, 0));
	ASSERT_EQ(0, set_cpu_online(1, 1));
	EXPECT_EQ(1234, msr_get(1, msr));
}

TEST_HARNESS_MAIN
