// SPDX-License-Identifier: GPL-2.0
/* Counts are right whatever the administrator has made of rdpmc in sysfs. */
#include "scopes.h"

FIXTURE(sysfs){};

FIXTURE_VARIANT(sysfs)
{
	long rdpmc;
};

FIXTURE_VARIANT_ADD(sysfs, forbids){ 0 };
FIXTURE_VARIANT_ADD(sysfs, leaves_it_to_us){ 1 };
FIXTURE_VARIANT_ADD(sysfs, allows_everyone){ 2 };

FIXTURE_SETUP(sysfs)
{
	REQUIRE(!setting_set(SETTING_RDPMC, variant->rdpmc), "to write " SETTING_RDPMC);
}

FIXTURE_TEARDOWN(sysfs)
{
}

TEST_F(sysfs, from_the_start)
{
	struct pmulab *p = loop_open(NULL), *cpu;
	uint64_t mask, total;
	uint32_t index;

	ASSERT_OPEN(p);
	for (int n = 0; n < 2; n++) {
		pin(n);
		EXPECT_LOOP(p);
		EXPECT_EQ(!!variant->rdpmc, pmulab_direct(p));
	}
	EXPECT_EQ(!!variant->rdpmc, !pmulab_counter(p, 0, &index, &mask));
	pmulab_close(p);

	cpu = open_on_cpu(1);
	ASSERT_OPEN(cpu);
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(cpu, &total, 1));
	EXPECT_LE(2 * LOOP_ITERATIONS, total);
}

TEST_F(sysfs, and_changes_while_the_thread_sleeps)
{
	struct pmulab *p = loop_open(NULL);
	struct peer peer;

	ASSERT_OPEN(p);
	pin(0);
	for (int step = 1; step <= 3; step++) {
		long value = (variant->rdpmc + step) % 3;

		if (peer_fork(&peer))
			_exit(!!setting_set(SETTING_RDPMC, value));
		ASSERT_EQ(0, peer_wait(&peer));
		EXPECT_LOOP(p);
		EXPECT_EQ(!!value, pmulab_direct(p));
	}
}

/*
 * Perf zeroes the counters that it has used as soon as rdpmc is allowed, so
 * while it is forbidden the claim cannot get that over with.
 */
TEST(perfs_wipe_is_reported_where_it_cannot_be_forestalled)
{
	struct pmulab_count count;
	struct pmulab *p;

	REQUIRE(!setting_set(SETTING_RDPMC, 0), "to write " SETTING_RDPMC);
	pin(0);
	ASSERT_TRUE(perf_counts());
	p = pmulab_open("instructions");
	ASSERT_OPEN(p);
	loop_run(LOOP_ITERATIONS);
	ASSERT_EQ(0, setting_set(SETTING_RDPMC, 1));
	loop_run(10 * LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read_detail(p, &count, 1));
	EXPECT_TRUE(count.gaps == PMULAB_GAP_FOREIGN || count.value >= 22 * LOOP_ITERATIONS);
}

TEST_HARNESS_MAIN
