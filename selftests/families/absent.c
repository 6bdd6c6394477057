// SPDX-License-Identifier: GPL-2.0
/* Virtual machines that name a CPU with a PMU, and provide none. */
#include "family.h"

TEST(the_module_does_not_load)
{
	EXPECT_EQ(-ENODEV, module_load(""));
	EXPECT_FALSE(module_is_loaded());
}

TEST_HARNESS_MAIN
