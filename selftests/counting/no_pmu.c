// SPDX-License-Identifier: GPL-2.0
/* For a guest with no PMU, where the module is not loaded. */
#include "testing.h"

TEST(the_module_refuses_to_load)
{
	EXPECT_EQ(-ENODEV, module_load(""));
	EXPECT_FALSE(module_is_loaded());
	EXPECT_NE(0, access(PMULAB_DEVICE, F_OK));
}

TEST(the_library_says_why)
{
	EXPECT_EQ(NULL, pmulab_open("instructions"));
	EXPECT_MESSAGE("no PMU");
	EXPECT_MESSAGE("virtual");
}

TEST_HARNESS_MAIN
