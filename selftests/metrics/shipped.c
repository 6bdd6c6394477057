// SPDX-License-Identifier: GPL-2.0
/* The shipped bundles, against the vendors' encodings and values worked out by hand. */
#include "rig.h"

#define SERVERS "icelakex", "sapphirerapids", "emeraldrapids", "graniterapids"
#define SINCE_ICE_LAKE "icelake", "tigerlake", "rocketlake", SERVERS

static const char *const any_intel[] = { "inst-and-clock", "cache-hierarchy", "load-blocks",
					 "branch-mispred", "power-licensing" };

TEST(each_fits_one_pass_where_vpp_offers_it)
{
	static const char *const models[] = { SINCE_ICE_LAKE };
	static const char *const bundles[] = {
		"inst-and-clock",     "cache-hierarchy",     "load-blocks",	"branch-mispred",
		"td-backend-mem",     "td-backend-core",     "td-frontend-lat", "topdown",
		"td-frontend-bw-src", "td-frontend-bw-uops", "topdown-level1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		for (size_t j = 0; j < 2 * ARRAY_SIZE(bundles); j++) {
			ASSERT_OPEN(OPEN(models[i], .bundle = bundles[j / 2],
					 .flags = j % 2 ? PMULAB_BUNDLE_SHORT : 0));
			EXPECT_EQ(1U, nr_passes())
			TH_LOG("%s on %s", bundles[j / 2], models[i]);
			for (unsigned int k = 0; k < rig.nr_columns; k++)
				EXPECT_TRUE(rig.columns[k].nr_inputs || rig.columns[k].per_call);
		}
	}
	for (size_t j = 0; j < ARRAY_SIZE(any_intel); j++) {
		ASSERT_OPEN(OPEN("skylakex", .bundle = any_intel[j]));
		EXPECT_EQ(1U, nr_passes());
	}
}

TEST(each_resolves_everywhere_or_names_what_is_lacking)
{
	struct pmulab_cpu *any = pmulab_cpu_open("icelakex");
	const char *model, *name;

	for (unsigned int i = 0; (model = pmulab_model_at(any, i)); i++) {
		for (unsigned int j = 0; (name = pmulab_shipped_bundle(j, NULL, NULL)); j++) {
			bool opened = OPEN(j ? NULL : model, .bundle = name);

			if (opened) {
				EXPECT_NE(0U, nr_passes())
				TH_LOG("%s on %s", name, model);
			} else {
				EXPECT_TRUE(errno == ENOENT || errno == EOPNOTSUPP);
				EXPECT_MESSAGE(name);
			}
		}
	}
	pmulab_cpu_close(any);

	EXPECT_FALSE(OPEN("sapphirerapids", .bundle = "power-licensing"));
	EXPECT_MESSAGE("CORE_POWER.LVL0_TURBO_LICENSE");
}

/* A user's file has every alternative checked, which a shipped one is spared. */
TEST(each_passes_as_a_file)
{
	const char *about, *text;
	unsigned int i;

	for (i = 0; pmulab_shipped_bundle(i, &about, &text); i++) {
		ASSERT_OPEN(open_text("icelakex", text) || open_text("nehalemep", text));
		EXPECT_STREQ(about, pmulab_bundle_about(rig.bundle));
	}
	EXPECT_EQ(15U, i);
}

TEST(inst_and_clock)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = "inst-and-clock"));
	FEED({ CYCLES, 4000 }, { INSTRUCTIONS, 9000 });
	EXPECT_VALUE("items_per_call", 10);
	EXPECT_VALUE("cycles_per_item", 40);
	EXPECT_VALUE("instructions_per_item", 90);
	EXPECT_VALUE("ipc", 2.25);
}

TEST(cache_hierarchy)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = "cache-hierarchy"));
	FEED({ RAW(0xd1, 1), 5000 }, { RAW(0xd1, 8), 700 }, { RAW(0xd1, 0x10), 300 },
	     { RAW(0xd1, 0x20), 301 });
	EXPECT_VALUE("l1_hit", 50);
	EXPECT_VALUE("l1_miss", 7);
	EXPECT_VALUE("l2_hit", 4);
	EXPECT_VALUE("l2_miss", 3);
	EXPECT_VALUE("l3_hit", 0);
	EXPECT_VALUE("l3_miss", 3.01);
}

TEST(a_hybrids_core_types_share_counters)
{
	struct pmulab_count counts[PMULAB_MAX_EVENTS] = {};

	ASSERT_OPEN(OPEN("arrowlake", .bundle = "topdown"));
	EXPECT_EQ(1U, nr_passes());
	ASSERT_OPEN(OPEN("alderlake", .bundle = "cache-hierarchy"));
	EXPECT_EQ(1U, nr_passes());

	/* Each event counts its umask on the P-cores, and 100 times that on the E-cores. */
	for (unsigned int i = 0; i < rig.nr_events; i++) {
		counts[i].core[0].value = rig.events[i].form[0].config >> 8;
		counts[i].core[1].value = 100 * (rig.events[i].form[1].config >> 8);
	}
	rig.sample.counts = counts;
	ASSERT_OK(pmulab_bundle_evaluate(rig.bundle, &rig.sample, rig.values));
	EXPECT_TRUE(value_is(column_on(0, "l3_miss"), PMULAB_OK, 0.32));
	EXPECT_TRUE(value_is(column_on(1, "l1_miss"), PMULAB_OK, 8));
}

TEST(load_blocks_has_each_models_own_codes)
{
	static const struct {
		const char *model;
		uint64_t config[3];
	} models[] = {
		{ "icelakex", { RAW(3, 2), RAW(3, 8), RAW(7, 1) } },
		{ "sapphirerapids", { RAW(3, 0x82), RAW(3, 0x88), RAW(3, 4) } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		const uint64_t *config = models[i].config;

		ASSERT_OPEN(OPEN(models[i].model, .bundle = "load-blocks"));
		FEED({ config[0], 10 }, { config[1], 25 }, { config[2], 70 });
		EXPECT_VALUE("store_forward", 1);
		EXPECT_VALUE("no_split_register", 2.5);
		EXPECT_VALUE("address_alias", 7);
	}
}

TEST(branch_mispred)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = "branch-mispred"));
	FEED({ RAW(0xc4, 0), 800 }, { RAW(0xc4, 0x20), 300 }, { RAW(0xc5, 0), 20 });
	EXPECT_VALUE("branches_per_call", 80);
	EXPECT_VALUE("branches_per_item", 8);
	EXPECT_VALUE("taken_per_call", 30);
	EXPECT_VALUE("taken_per_item", 3);
	EXPECT_VALUE("mispredicted", 2.5);
}

TEST(power_licensing)
{
	ASSERT_OPEN(OPEN("skylakex", .bundle = "power-licensing"));
	FEED({ CYCLES, 1000 }, { RAW(0x28, 7), 600 }, { RAW(0x28, 0x18), 300 },
	     { RAW(0x28, 0x20), 100 }, { RAW(0x28, 0x40), 5 });
	EXPECT_VALUE("level0", 60);
	EXPECT_VALUE("level1", 30);
	EXPECT_VALUE("level2", 10);
	EXPECT_VALUE("throttle", 0.5);

	ASSERT_OPEN(OPEN("icelakex", .bundle = "power-licensing"));
	FEED({ CYCLES, 1 }, { RAW(0x28, 7), 1 }, { RAW(0x28, 0x18), 0 }, { RAW(0x28, 0x20), 0 });
	EXPECT_FLAGGED("throttle", PMULAB_NOT_SUPPORTED, NAN);
	EXPECT_NE(NULL, strstr(rig.values[3].reason, "CORE_POWER.THROTTLE"));
}

static void check_backend_mem(struct __test_metadata *_metadata)
{
	EXPECT_VALUE("cycles_per_item", 10);
	EXPECT_VALUE("store_bound", 4);
	EXPECT_VALUE("l1_bound", 20);
	EXPECT_VALUE("fb_full", 7);
	EXPECT_VALUE("l2_bound", 15);
	EXPECT_VALUE("l3_bound", 16);
	EXPECT_VALUE("dram_bound", 9);
}

TEST(td_backend_mem)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = "td-backend-mem"));
	FEED({ CYCLES, 1000 }, { RAW(0xa3, 0x14) | CMASK(20), 600 },
	     { RAW(0xa3, 0xc) | CMASK(12), 400 }, { RAW(0xa3, 5) | CMASK(5), 250 },
	     { RAW(0xa3, 6) | CMASK(6), 90 }, { RAW(0xa6, 0x40) | CMASK(2), 40 },
	     { RAW(0x48, 2), 70 });
	check_backend_mem(_metadata);

	ASSERT_OPEN(OPEN("sapphirerapids", .bundle = "td-backend-mem"));
	FEED({ CYCLES, 1000 }, { RAW(0xa6, 0x21) | CMASK(5), 600 },
	     { RAW(0x47, 3) | CMASK(3), 400 }, { RAW(0x47, 5) | CMASK(5), 250 },
	     { RAW(0x47, 9) | CMASK(9), 90 }, { RAW(0xa6, 0x40) | CMASK(2), 40 },
	     { RAW(0x48, 2), 70 });
	check_backend_mem(_metadata);
}

TEST(td_backend_core)
{
	for (int spr = 0; spr < 2; spr++) {
		uint64_t code = spr ? 0xb2 : 0xa1;

		ASSERT_OPEN(OPEN(spr ? "sapphirerapids" : "icelakex", .bundle = "td-backend-core"));
		FEED({ RAW(0xec, 2), 1000 }, { RAW(code, 1), 100 }, { RAW(code, 2), 200 },
		     { RAW(code, 0x20), 500 }, { RAW(code, 0x40), 600 }, { RAW(code, 4), 900 },
		     { RAW(code, 0x10), 300 }, { RAW(code, 0x80), 20 });
		EXPECT_VALUE("cycles_per_item", 10);
		EXPECT_VALUE("port0", 10);
		EXPECT_VALUE("port1", 20);
		EXPECT_VALUE("port5", spr ? 25 : 50);
		EXPECT_VALUE("port6", 60);
		EXPECT_VALUE("load", spr ? 30 : 45);
		EXPECT_VALUE("store", 8);
	}
}

TEST(td_frontend_lat)
{
	for (int spr = 0; spr < 2; spr++) {
		ASSERT_OPEN(OPEN(spr ? "sapphirerapids" : "icelakex", .bundle = "td-frontend-lat"));
		FEED({ CYCLES, 1000 }, { RAW(0x80, 4), 110 }, { RAW(spr ? 0x61 : 0xab, 2), 20 },
		     { RAW(spr ? 0xad : 0x0d, 0x80), 50 }, { RAW(spr ? 0x60 : 0xe6, 1), 7 },
		     { RAW(0x79, spr ? 0x20 : 0x30) | EDGE | CMASK(1), 13 });
		EXPECT_VALUE("icache_miss", 11);
		EXPECT_VALUE("dsb_switch", 2);
		EXPECT_VALUE("branch_resteer", 12);
		EXPECT_VALUE("ms_switch", 3.9);
	}
}

TEST(td_frontend_bw_src)
{
	for (int spr = 0; spr < 2; spr++) {
		ASSERT_OPEN(
			OPEN(spr ? "sapphirerapids" : "icelakex", .bundle = "td-frontend-bw-src"));
		FEED({ RAW(0x79, 8), 1000 }, { RAW(0x79, spr ? 0x20 : 0x30), 100 },
		     { RAW(0x79, 4), 600 }, { RAW(0xa8, 1), 300 });
		EXPECT_VALUE("uops_per_item", 20);
		EXPECT_VALUE("dsb", 50);
		EXPECT_VALUE("ms", 5);
		EXPECT_VALUE("mite", 30);
		EXPECT_VALUE("lsd", 15);
	}
}

#define SHORT_BY(n) (RAW(0x9c, 1) | CMASK(n))

TEST(td_frontend_bw_uops_knows_the_width)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = "td-frontend-bw-uops"));
	FEED({ CYCLES, 1000 }, { SHORT_BY(1), 600 }, { SHORT_BY(2), 590 }, { SHORT_BY(3), 570 },
	     { SHORT_BY(4), 540 }, { SHORT_BY(5), 500 });
	EXPECT_EQ(-1, column("uops5"));
	EXPECT_VALUE("enough", 40);
	EXPECT_VALUE("uops4", 1);
	EXPECT_VALUE("uops3", 2);
	EXPECT_VALUE("uops2", 3);
	EXPECT_VALUE("uops1", 4);
	EXPECT_VALUE("uops0", 50);

	ASSERT_OPEN(OPEN("sapphirerapids", .bundle = "td-frontend-bw-uops"));
	FEED({ CYCLES, 1000 }, { SHORT_BY(1), 600 }, { SHORT_BY(2), 590 }, { SHORT_BY(3), 570 },
	     { SHORT_BY(4), 540 }, { SHORT_BY(5), 500 }, { SHORT_BY(6), 450 });
	EXPECT_VALUE("uops5", 1);
	EXPECT_VALUE("uops4", 2);
	EXPECT_VALUE("uops3", 3);
	EXPECT_VALUE("uops2", 4);
	EXPECT_VALUE("uops1", 5);
	EXPECT_VALUE("uops0", 45);
}

TEST(topdown_level1_on_snow_ridge)
{
	ASSERT_OPEN(OPEN("snowridgex", .bundle = "topdown-level1"));
	FEED({ RAW(0xc2, 0), 700 }, { RAW(0x73, 6), 100 }, { RAW(0x71, 0), 300 },
	     { RAW(0x74, 0), 900 });
	EXPECT_VALUE("retiring", 35);
	EXPECT_VALUE("bad_speculation", 5);
	EXPECT_VALUE("frontend_bound", 15);
	EXPECT_VALUE("backend_bound", 45);
	EXPECT_VALUE("not_stalled", 40);
	EXPECT_VALUE("stalled", 60);
}

TEST(flops)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = "flops"));
	FEED({ CYCLES, 1000 }, { RAW(0xc7, 3), 1 }, { RAW(0xc7, 4), 10 }, { RAW(0xc7, 0x18), 100 },
	     { RAW(0xc7, 0x60), 1000 }, { RAW(0xc7, 0x80), 10000 });
	EXPECT_VALUE("operations", 168421);
	EXPECT_VALUE("gflops", 0.000336842);
	EXPECT_VALUE("per_cycle", 168.421);
	EXPECT_VALUE("per_item", 1684.21);

	ASSERT_OPEN(OPEN("bonnell", .bundle = "flops"));
	FEED({ CYCLES, 1000 }, { RAW(0x10, 0x81), 1 }, { RAW(0xca, 2), 20 }, { RAW(0xca, 8), 300 },
	     { RAW(0xca, 1), 1000 });
	EXPECT_VALUE("operations", 4321);
	EXPECT_EQ(2U, nr_passes());
}

TEST(tlb)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = "tlb"));
	FEED({ CYCLES, 1000 }, { INSTRUCTIONS, 5000 }, { RAW(0x08, 0xe), 30 },
	     { RAW(0x49, 0xe), 12 }, { RAW(0x85, 0xe), 8 }, { RAW(0x08, 0x10) | CMASK(1), 250 });
	EXPECT_VALUE("data_walks_per_item", 0.42);
	EXPECT_VALUE("code_walks_per_item", 0.08);
	EXPECT_VALUE("walks_per_1k", 10);
	EXPECT_VALUE("load_walk_cycles", 25);
}

TEST(memory_bandwidth)
{
	ASSERT_OPEN(OPEN("nehalemep", .bundle = "memory-bandwidth"));
	FEED({ RAW(0x2c, 7), 1000000 }, { RAW(0x2f, 7), 200000 }, { RAW(0x2f, 0x38), 50000 });
	EXPECT_VALUE("read", 128);
	EXPECT_VALUE("write", 32);
	EXPECT_VALUE("total", 160);
}

TEST_HARNESS_MAIN
