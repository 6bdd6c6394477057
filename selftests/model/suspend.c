// SPDX-License-Identifier: GPL-2.0
/* A guest survives suspend to RAM, and its PMU comes back reset. */
#include "proof/proof.h"
#include "testing.h"

TEST(suspend_resets_the_registers)
{
	REQUIRE_COUNTING();
	pause_watchdog();
	for (int cpu = 0; cpu < 2; cpu++)
		msr_set(cpu, counter_msr(1), 1234);

	ASSERT_EQ(0, write_text("/sys/class/rtc/rtc0/wakealarm", "+3"));
	ASSERT_EQ(0, write_text("/sys/power/state", "mem"));

	for (int cpu = 0; cpu < 2; cpu++)
		EXPECT_EQ(0, msr_get(cpu, counter_msr(1)));
	EXPECT_COUNT(2 * LOOP_ITERATIONS, count_raw_loop(0xc0));
}

TEST_HARNESS_MAIN
