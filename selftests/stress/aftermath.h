/* SPDX-License-Identifier: GPL-2.0 */
/* A fixture that finds the machine afterwards as it was before. */
#ifndef SELFTESTS_STRESS_AFTERMATH_H
#define SELFTESTS_STRESS_AFTERMATH_H

#include "testing.h"

#define STRESS_TIMEOUT 14000

FIXTURE(stress)
{
	struct registers found;
	bool watchdog;
};

FIXTURE_SETUP(stress)
{
	ASSERT_TRUE(eventually(perf_counts()));
	self->watchdog = watchdog_runs();
	self->found = registers_now();
}

FIXTURE_TEARDOWN(stress)
{
	EXPECT_TRUE(eventually(watchdog_runs() == self->watchdog));
	EXPECT_TRUE(registers_are(&self->found));
	EXPECT_TRUE(perf_counts());
	EXPECT_TRUE(!self->watchdog || watchdog_fires());
	EXPECT_TRUE(!soaking() || module_leaks_nothing());
}

#endif
