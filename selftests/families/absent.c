// SPDX-License-Identifier: GPL-2.0
/* A virtual machine that names a P6, whose PMU has no CPUID bit, and provides none. */
#include "family.h"

TEST(the_module_does_not_load)
{
	EXPECT_EQ(-ENODEV, module_load(""));
	EXPECT_FALSE(module_is_loaded());
}

TEST_HARNESS_MAIN
