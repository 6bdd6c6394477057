// SPDX-License-Identifier: GPL-2.0
/* Top-down from made-up counts: Intel's corrections, flags, and the shape of the tree. */
#include "rig.h"

#define ICL_DROPPED RAW(0x0d, 0x10)
#define ICL_CLEARS (RAW(0x0d, 1) | EDGE | CMASK(1))
#define SPR_DROPPED RAW(0xad, 0x10)

#define EXPECT_LEVEL_1(status, front, bad, back, retiring)       \
	({                                                       \
		EXPECT_FLAGGED("frontend_bound", status, front); \
		EXPECT_FLAGGED("bad_speculation", status, bad);  \
		EXPECT_FLAGGED("backend_bound", status, back);   \
		EXPECT_FLAGGED("retiring", status, retiring);    \
	})

static void feed_ice_lake(struct __test_metadata *_metadata, uint64_t scale)
{
	FEED({ SLOTS, 1000 * scale }, { METRIC(0), 400 * scale }, { METRIC(1), 100 * scale },
	     { METRIC(2), 200 * scale }, { METRIC(3), 300 * scale }, { ICL_DROPPED, 10 * scale },
	     { ICL_CLEARS, 4 * scale });
}

TEST(ice_lake_is_corrected_and_sums_to_100)
{
	ASSERT_OPEN(OPEN("icelakex", .topdown_level = 1));
	feed_ice_lake(_metadata, 1);
	EXPECT_LEVEL_1(PMULAB_OK, 19, 9, 32, 40);
	EXPECT_STREQ("frontend_bound", rig.columns[0].name);
	EXPECT_STREQ("%", rig.columns[0].unit);

	feed_ice_lake(_metadata, 0);
	EXPECT_LEVEL_1(PMULAB_UNDEFINED, NAN, NAN, NAN, NAN);
	EXPECT_EQ(-1, pmulab_topdown_bottleneck(rig.bundle, rig.values, 0));
}

TEST(short_regions_use_general_counters)
{
	ASSERT_OPEN(OPEN("icelakex", .topdown_level = 1, .flags = PMULAB_BUNDLE_SHORT));
	rig.sample.resolution = 1000000;
	FEED({ SLOTS, 1000 }, { RAW(0xc2, 2), 400 }, { RAW(0x9c, 1), 200 }, { RAW(0xa4, 2), 300 },
	     { ICL_DROPPED, 10 }, { ICL_CLEARS, 4 });
	EXPECT_LEVEL_1(PMULAB_OK, 19, 9, 32, 40);
}

TEST(perf_metrics_carry_an_error_bound_or_give_no_number)
{
	ASSERT_OPEN(OPEN("icelakex", .topdown_level = 1));
	rig.sample.resolution = 1000;
	feed_ice_lake(_metadata, 100);
	EXPECT_VALUE("retiring", 40);
	/* Its own byte moves it by 0.6 points, and each of the other three by 0.4. */
	EXPECT_GT(rig.values[column("retiring")].error, 1.79);
	EXPECT_LT(rig.values[column("retiring")].error, 1.83);

	feed_ice_lake(_metadata, 1);
	EXPECT_LEVEL_1(PMULAB_BELOW_RESOLUTION, NAN, NAN, NAN, NAN);
	feed_ice_lake(_metadata, 0);
	EXPECT_LEVEL_1(PMULAB_BELOW_RESOLUTION, NAN, NAN, NAN, NAN);
}

static void check_level_2(struct __test_metadata *_metadata)
{
	ASSERT_EQ(12U, rig.nr_columns);
	EXPECT_LEVEL_1(PMULAB_OK, 19, 11, 30, 40);
	EXPECT_VALUE("fetch_latency", 11);
	EXPECT_VALUE("fetch_bandwidth", 8);
	EXPECT_VALUE("branch_mispredicts", 7);
	EXPECT_VALUE("machine_clears", 4);
	EXPECT_VALUE("memory_bound", 25);
	EXPECT_VALUE("core_bound", 5);
	EXPECT_VALUE("heavy_operations", 3);
	EXPECT_VALUE("light_operations", 37);
}

TEST(level_2_from_the_register_or_from_general_counters)
{
	/* The catalog has formulas for the first, and none for the second. */
	for (int i = 0; i < 2; i++) {
		ASSERT_OPEN(OPEN(i ? "pantherlake" : "sapphirerapids", .bundle = "topdown",
				 .core_types = 1));
		FEED({ SLOTS, 1000 }, { METRIC(0), 400 }, { METRIC(1), 100 }, { METRIC(2), 200 },
		     { METRIC(3), 300 }, { METRIC(4), 30 }, { METRIC(5), 70 }, { METRIC(6), 120 },
		     { METRIC(7), 250 }, { SPR_DROPPED, 10 });
		check_level_2(_metadata);
	}

	ASSERT_OPEN(OPEN("sapphirerapids", .bundle = "topdown", .flags = PMULAB_BUNDLE_SHORT));
	FEED({ SLOTS, 1000 }, { RAW(0xc2, 2), 400 }, { RAW(0x9c, 1), 200 }, { RAW(0xa4, 2), 300 },
	     { RAW(0xc2, 1), 30 }, { RAW(0xa4, 8), 70 }, { RAW(0x9c, 1) | CMASK(6), 20 },
	     { RAW(0xa4, 0x10), 250 }, { SPR_DROPPED, 10 });
	check_level_2(_metadata);

	EXPECT_EQ(column("memory_bound"), pmulab_topdown_bottleneck(rig.bundle, rig.values, 0));
	EXPECT_STREQ("td-backend-mem", pmulab_topdown_advice(rig.bundle, column("memory_bound")));
	EXPECT_STREQ("td-backend-core", pmulab_topdown_advice(rig.bundle, column("core_bound")));
}

TEST(ice_lake_splits_both_stalls_in_one_pass)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = "topdown"));
	FEED({ SLOTS, 1000 }, { METRIC(0), 400 }, { METRIC(1), 100 }, { METRIC(2), 200 },
	     { METRIC(3), 300 }, { ICL_DROPPED, 10 }, { ICL_CLEARS, 4 },
	     { RAW(0x9c, 1) | CMASK(5), 20 }, { RAW(0xa3, 0x14) | CMASK(20), 20 },
	     { RAW(0xa6, 0x40) | CMASK(2), 5 }, { RAW(0xa3, 4) | CMASK(4), 60 },
	     { RAW(0xa6, 2), 15 }, { RAW(0xa6, 4), 50 });
	EXPECT_VALUE("fetch_latency", 9);
	EXPECT_VALUE("fetch_bandwidth", 10);
	EXPECT_VALUE("memory_bound", 8);
	EXPECT_VALUE("core_bound", 24);
}

static void feed_skylake(struct __test_metadata *_metadata, uint64_t cycles)
{
	FEED({ CYCLES, cycles }, { RAW(0x9c, 1), 200 }, { RAW(0xc2, 2), 400 },
	     { RAW(0x0e, 1), 460 }, { RAW(0x0d, 1), 10 });
}

TEST(skylake_accounts_for_smt_or_says_that_it_does_not)
{
	const uint64_t any = PMULAB_CONFIG_ANY_THREAD;

	ASSERT_OPEN(OPEN("skylake", .topdown_level = 1, .flags = PMULAB_BUNDLE_SMT_OFF));
	feed_skylake(_metadata, 250);
	EXPECT_LEVEL_1(PMULAB_OK, 20, 10, 30, 40);
	EXPECT_STREQ("td-backend-mem", pmulab_topdown_advice(rig.bundle, column("backend_bound")));

	ASSERT_OPEN(OPEN(NULL, .topdown_level = 1, .flags = PMULAB_BUNDLE_SMT_ON));
	feed_skylake(_metadata, 250);
	EXPECT_LEVEL_1(PMULAB_SHARED_CORE, 20, 10, 30, 40);
	feed_skylake(_metadata, 125);
	EXPECT_LEVEL_1(PMULAB_OUT_OF_RANGE, 40, 20, -40, 80);

	/* The sibling runs 3/4 of the time, which leaves this thread 5/8 of the slots. */
	ASSERT_OPEN(OPEN(NULL, .topdown_level = 1,
			 .flags = PMULAB_BUNDLE_SMT_ON | PMULAB_BUNDLE_ANY_THREAD));
	FEED({ CYCLES, 400 }, { RAW(0x9c, 1), 200 }, { RAW(0xc2, 2), 400 }, { RAW(0x0e, 1), 460 },
	     { RAW(0x0d, 1) | any, 20 }, { RAW(0x3c, 1), 80 }, { RAW(0x3c, 2), 20 });
	EXPECT_LEVEL_1(PMULAB_OK, 20, 10, 30, 40);

	ASSERT_OPEN(OPEN(NULL, .topdown_level = 1,
			 .flags = PMULAB_BUNDLE_SMT_ON | PMULAB_BUNDLE_WHOLE_CORES));
	EXPECT_EQ(5U, rig.nr_events);
	EXPECT_EQ(1U, nr_passes());
}

TEST(level_1_that_does_not_add_up_is_flagged)
{
	ASSERT_OPEN(OPEN("sierraforest", .topdown_level = 1));
	FEED({ CYCLES, 100 }, { RAW(0x71, 0), 300 }, { RAW(0x73, 0), 6 }, { RAW(0x74, 0), 480 },
	     { RAW(0x72, 0), 300 });
	EXPECT_LEVEL_1(PMULAB_OUT_OF_RANGE, 50, 1, 80, 50);
	EXPECT_EQ(-1, pmulab_topdown_bottleneck(rig.bundle, rig.values, 0));

	ASSERT_OPEN(OPEN(NULL, .metrics = "tma_retiring,topdownl1"));
	ASSERT_EQ(4U, rig.nr_columns);
	FEED({ CYCLES, 100 }, { RAW(0x71, 0), 300 }, { RAW(0x73, 0), 6 }, { RAW(0x74, 0), 480 },
	     { RAW(0x72, 0), 300 });
	EXPECT_FLAGGED("tma_retiring", PMULAB_OUT_OF_RANGE, 50);
}

TEST(older_atoms)
{
	ASSERT_OPEN(OPEN("goldmont", .topdown_level = 1));
	FEED({ CYCLES, 1000 }, { RAW(0x9c, 0), 600 }, { RAW(0xc2, 0), 1200 },
	     { RAW(0x0e, 0), 1400 }, { RAW(0xca, 2), 100 });
	EXPECT_LEVEL_1(PMULAB_OK, 20, 10, 30, 40);

	ASSERT_OPEN(OPEN("silvermont", .topdown_level = 1));
	FEED({ CYCLES, 1000 }, { RAW(0xca, 0x50), 30 }, { RAW(0xc2, 0x10), 1800 },
	     { RAW(0xca, 4), 20 });
	EXPECT_LEVEL_1(PMULAB_OK, 3, 2, 5, 90);
	EXPECT_EQ(column("retiring"), pmulab_topdown_bottleneck(rig.bundle, rig.values, 0));
}

static void check_tree(struct __test_metadata *_metadata, const char *model)
{
	unsigned int roots = 0;

	for (unsigned int i = 0; i < rig.nr_columns; i++) {
		const struct pmulab_column *node = &rig.columns[i];

		ASSERT_LT(node->parent, (int)i);
		EXPECT_EQ(node->parent < 0 ? 1 : rig.columns[node->parent].level + 1, node->level);
		EXPECT_EQ((int)i, column_on(node->core_type, node->name));
		EXPECT_TRUE(node->level > 2 || node->nr_inputs)
		TH_LOG("%s lacks %s", model, node->name);
		roots += node->level == 1;
	}
	EXPECT_GE(roots, 4U * __builtin_popcount(pmulab_cpu_core_types(rig.cpu)))
	TH_LOG("%s", model);
	EXPECT_NE(0U, nr_passes())
	TH_LOG("%s", model);
}

TEST(every_family_with_the_events_has_a_tree)
{
	unsigned int trees = 0;
	struct pmulab_cpu *any = pmulab_cpu_open("icelakex");
	const char *model;

	for (unsigned int i = 0; (model = pmulab_model_at(any, i)); i++) {
		bool opened = OPEN(model, .topdown_level = PMULAB_TOPDOWN_MAX_LEVEL);

		trees += opened;
		if (opened)
			check_tree(_metadata, model);
		else
			EXPECT_MESSAGE("no top-down events");
	}
	/* All of Linux's 47 models but Bonnell, five of Nehalem's kind, and Zen 1 to 3 */
	EXPECT_GE(trees, 38U);
	pmulab_cpu_close(any);
}

TEST(a_branch_can_be_asked_for)
{
	ASSERT_OPEN(OPEN("sapphirerapids", .topdown_under = "tma_backend_bound"));
	ASSERT_EQ(2U, rig.nr_columns);
	EXPECT_STREQ("memory_bound", rig.columns[0].name);
	EXPECT_EQ(2U, rig.columns[0].level);
	EXPECT_EQ(-1, rig.columns[0].parent);

	ASSERT_OPEN(OPEN(NULL, .topdown_under = "memory_bound", .topdown_level = 4));
	EXPECT_EQ(column("l1_bound"), rig.columns[column("dtlb_load")].parent);
	EXPECT_EQ(-1, column("load_stlb_hit"));
	EXPECT_EQ(-1, column("divider"));
	EXPECT_NE(0U, rig.columns[column("false_sharing")].nr_inputs);

	EXPECT_FALSE(OPEN(NULL, .topdown_under = "port_0"));
	EXPECT_MESSAGE("nothing below port_0");
	EXPECT_FALSE(OPEN(NULL, .topdown_under = "memory"));
	EXPECT_MESSAGE("no node \"memory\"");
}

TEST_HARNESS_MAIN
