// SPDX-License-Identifier: GPL-2.0
/* A CPU that is newer than the catalog and than the module's tables. */
#include "family.h"

#define REQUIRE_UNKNOWN() REQUIRE(cpu_is("intel"), "an Intel CPU that the catalog lacks")

TEST(architectural_and_raw_events_count)
{
	uint64_t counts[5];
	struct pmulab *p;

	REQUIRE_UNKNOWN();
	p = pmulab_open("instructions,branches,cycles,r00c4,cpu/event=0x12,umask=3,cmask=2/");
	ASSERT_OPEN(p);
	EXPECT_LOOP(p);
	REQUIRE_EXACT();
	ASSERT_OK(loop_measure(p, FAMILY_ITERATIONS, counts, 5));
	EXPECT_EQ(model_cycles(counts[0], counts[1]), counts[2]);
	EXPECT_EQ(FAMILY_ITERATIONS, counts[3]);
	EXPECT_EQ(hashed(0x2000312, 0), counts[4]);
	pmulab_close(p);
}

TEST(a_name_points_to_the_importer)
{
	REQUIRE_UNKNOWN();
	EXPECT_EQ(NULL, pmulab_open("l1d.replacement"));
	EXPECT_EQ(ENOENT, errno);
	EXPECT_MESSAGE("pmulab import");
}

TEST_HARNESS_MAIN
