// SPDX-License-Identifier: GPL-2.0
/* The markers' cost is removed where it is constant, and otherwise shown. */
#include "regions.h"

TEST(what_is_not_constant_is_shown_and_not_removed)
{
	static struct pmulab_region region = PMULAB_REGION("nops");
	/* In 32-bit code this program's calls need not be those of the library. */
	uint64_t bound = sizeof(long) < 8 ? 10 : 0;

	REQUIRE(counts_are_exact(), "exact counts");
	START(.events = "instructions,cycles", .distribution = "all");
	for (int i = 0; i < 10; i++) {
		pmulab_enter(&region);
		NOPS(100);
		pmulab_leave(&region, 1);
	}
	TAKE_REPORT();
	EXPECT_EQ(sizeof(long) < 8, value("", "markers", "instructions") > 0);
	EXPECT_LT(0U, value("", "markers", "cycles"));
	EXPECT_NEAR(100 + value("", "markers", "instructions"), total("nops", "instructions min"),
		    bound);
	EXPECT_NEAR(100 + value("", "markers", "cycles"), total("nops", "cycles min"), bound);
}

TEST_HARNESS_MAIN
