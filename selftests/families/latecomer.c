// SPDX-License-Identifier: GPL-2.0
/* A hybrid CPU whose E-cores are offline when the module loads, and come online later. */
#include "tour.h"

TEST(reads_are_direct_and_a_new_core_type_leaves_a_gap)
{
	const char *events = "instructions,branches";
	struct pmulab *early, *late;
	struct pmulab_count count;
	uint64_t totals[2];
	int atom;

	REQUIRE_HYBRID();
	atom = cpu_of_type(E);
	move_to(cpu_of_type(P));
	ASSERT_EQ(0, module_unload());
	ASSERT_EQ(0, set_cpu_online(atom, 0));
	ASSERT_EQ(0, module_load(""));

	early = pmulab_open(events);
	ASSERT_OPEN(early);
	EXPECT_TRUE(pmulab_direct(early));
	ASSERT_EQ(0, set_cpu_online(atom, 1));
	EXPECT_LOOP(early);

	move_to(atom);
	EXPECT_EQ(-ENODATA, pmulab_read(early, totals, 2));
	ASSERT_OK(pmulab_read_detail(early, &count, 1));
	EXPECT_EQ((uint32_t)PMULAB_GAP_CORE_TYPE, count.gaps);

	late = pmulab_open(events);
	ASSERT_OPEN(late);
	EXPECT_LOOP(late);
	pmulab_close(late);
	pmulab_close(early);
}

TEST_HARNESS_MAIN
