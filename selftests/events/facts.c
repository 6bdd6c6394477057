// SPDX-License-Identifier: GPL-2.0
/* What the built-in catalog says of each family, and what holds for all its names. */
#include <ctype.h>

#include "events/image.h"

#undef ARRAY_SIZE
#include "rig.h"

static const struct fact {
	const char *model, *name;
	uint64_t config, extra, counters;
	uint32_t flags;
} facts[] = {
	{ "p6", "PNE_P6_C_FLOPS", 0xc1, 0, 0x1, 0 },
	{ "p6", "PNE_P6_C_MUL", 0x12, 0, 0x2, 0 },
	{ "p6", "PNE_P6_C_DCU_MISS_OUTSTANDING", 0x48, 0, 0x3, 0 },
	{ "p6", "PNE_P6_C_L2_LD", 0xf29, 0, 0x3, 0 },
	{ "bonnell", "FP_ASSIST.AR", 0x8111, 0, 0x3, 0 },
	{ "bonnell", "CPU_CLK_UNHALTED.REF", 0x300, 0, FIXED(2), 0 },
	{ "nehalemep", "PNE_I7_L1D_REPL", 0x151, 0, 0x3, 0 },
	{ "nehalemep", "PNE_I7_MACRO_INSTS_FUSIONS_DECODED", 0x1a6, 0, 0xf, 0 },
	{ "nehalemep", "PNE_I7_SB_FORWARD_ANY", 0x102, 0, 0xf, 0 },
	{ "nehalemep", "INST_RETIRED.ANY", 0xc0, 0, FIXED(0), 0 },
	{ "nehalemep", "UNC_LLC_HITS.READ", 0x108, 0, 0xff, PMULAB_UNCORE },
	{ "jaketown", "CPU_CLK_UNHALTED.THREAD_ANY", 0x20003c, 0, FIXED(1), 0 },
	{ "haswell", "L1D_PEND_MISS.PENDING", 0x148, 0, 0x4, 0 },
	{ "haswell", "r148", 0x148, 0, 0x4, 0 },
	{ "skylake", "FRONTEND_RETIRED.DSB_MISS", 0x1c6, 0x11, 0xf, PMULAB_ALONE },
	{ "icelakex", "OCR.DEMAND_DATA_RD.L3_HIT", 0x1b7, 0x3f803c0001, 0xf, 0 },
	{ "icelakex", "CYCLE_ACTIVITY.STALLS_TOTAL", 0x40004a3, 0, 0xff, 0 },
	{ "icelakex", "CYCLE_ACTIVITY.STALLS_L2_MISS", 0x50005a3, 0, 0xf, 0 },
	{ "icelakex", "TOPDOWN.SLOTS", 0x400, 0, FIXED(3), 0 },
	{ "icelakex", "TOPDOWN.L1_METRICS", 0x8000, 0, METRIC(0), 0 },
	{ "icelakex", "TOPDOWN.L1_BAD_SPEC_METRIC", 0x8100, 0, METRIC(1), 0 },
	{ "icelakex", "TOPDOWN.L1_BE_BOUND_METRIC", 0x8300, 0, METRIC(3), 0 },
	{ "sapphirerapids", "TOPDOWN:BACKEND_BOUND_SLOTS", 0x2a4, 0, 0xff, 0 },
	{ "sapphirerapids", "TOPDOWN.BAD_SPEC_SLOTS", 0x4a4, 0, 0x1, 0 },
	{ "amdzen2", "fp_ret_sse_avx_ops.all", 0xff03, 0, 0x15, PMULAB_PAIRED },
	{ "power6", "PNE_PM_0INST_FETCH", 0x40080, 0, 0xf, PMULAB_POWER6 },
	{ "power6", "PNE_PM_1PLUS_PPC_CMPL", 0x100004, 0, 0x1, PMULAB_POWER6 },
};

TEST(each_family_has_its_quirks)
{
	for (const struct fact *fact = facts; fact < facts + ARRAY_SIZE(facts); fact++) {
		struct pmulab_form form;

		use_cpu(fact->model);
		ASSERT_OK(pmulab_encode(cpu, fact->name, &event));
		form = pmulab_listed_form(&event, 0);
		EXPECT_TRUE(form.config == fact->config && form.extra == fact->extra &&
			    form.counters == fact->counters &&
			    (event.flags & ~PMULAB_NOTES) == fact->flags)
		TH_LOG("%s is %#" PRIx64 ":%#" PRIx64 " on %#" PRIx64 ", flags %#x", fact->name,
		       form.config, form.extra, form.counters, event.flags);
	}
}

/*
 * These families no longer change. Each sum covers the names, configs and
 * counters as they were checked against libpfm3, libpfm4, FreeBSD and Linux.
 */
TEST(the_old_families_are_whole)
{
	static const struct {
		const char *model, *prefix;
		unsigned int n;
		uint32_t sum;
	} families[] = {
		{ "nehalemep", "PNE_I7_", 476, 0x8bdbf2b4 },
		{ "p6", "PNE_P6_C_", 69, 0x668f30c7 },
		{ "power6", "PNE_PM_", 553, 0xb8fa667b },
	};

	for (size_t f = 0; f < ARRAY_SIZE(families); f++) {
		struct pmulab_event_info info;
		unsigned int n = 0;
		uint32_t sum = 0;

		use_cpu(families[f].model);
		for (unsigned int i = 0; pmulab_event_at(cpu, i, &info); i++) {
			struct pmulab_form form;
			char text[128];

			if (strncmp(info.name, families[f].prefix, strlen(families[f].prefix)))
				continue;
			ASSERT_OK(pmulab_encode(cpu, info.name, &event));
			form = pmulab_listed_form(&event, 0);
			snprintf(text, sizeof(text), "%s %" PRIx64 " %" PRIx64, info.name,
				 form.config, form.counters);
			for (const char *c = text; *c; c++)
				sum = sum * 31 + *c;
			n++;
		}
		EXPECT_EQ(families[f].n, n);
		EXPECT_EQ(families[f].sum, sum);
	}
}

TEST(ids_choose_models)
{
	static const char *const ids[][2] = {
		{ "GenuineIntel-6-6", "p6" },
		{ "GenuineIntel-6-1C", "bonnell" },
		{ "genuineintel-6-6a-6", "icelakex" },
		{ "GenuineIntel-6-55-4", "skylakex" },
		{ "GenuineIntel-6-55-5", "cascadelakex" },
		{ "GenuineIntel-18-1", "novalake" },
		{ "GenuineIntel-20-1", "intel" },
		{ "AuthenticAMD-23-1", "amdzen1" },
		{ "AuthenticAMD-23-31", "amdzen2" },
		{ "AuthenticAMD-25-11", "amdzen4" },
		{ "AuthenticAMD-25-21", "amdzen3" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		use_cpu(ids[i][0]);
		EXPECT_STREQ(ids[i][1], pmulab_cpu_name(cpu));
	}
	use_cpu("GenuineIntel-6-C5");
	EXPECT_STREQ("cpu_lowpower", pmulab_cpu_pmu_name(cpu, PMULAB_CORE_LOWPOWER));
	use_cpu("GenuineIntel-6-C6");
	EXPECT_EQ(NULL, pmulab_cpu_pmu_name(cpu, PMULAB_CORE_LOWPOWER));

	EXPECT_EQ(NULL, pmulab_cpu_open("GenuineIntel-6-55"));
	EXPECT_MESSAGE("add the stepping");
	EXPECT_EQ(NULL, pmulab_cpu_open("CentaurHauls-6-F"));
	EXPECT_MESSAGE("not Intel's or AMD's");
	EXPECT_EQ(NULL, pmulab_cpu_open("skylak"));
	EXPECT_MESSAGE("did you mean skylake");
}

TEST(what_cannot_be_encoded_says_why)
{
	use_cpu("arrowlake");
	EXPECT_TRUE(refused("cpu_core/BR_INST_RETIRED.COND_TAKEN_FWD/", EINVAL, "intel/perfmon"));
	use_cpu("silvermont");
	EXPECT_TRUE(refused("PAPI_FML_INS", EINVAL, "which this CPU lacks"));
	use_cpu("snowridgex");
	EXPECT_TRUE(refused("TOPDOWN.L1_RETIRING_METRIC", ENOENT, "snowridgex"));
}

/* The counts are those of PAPI 7.1's papi_events.csv. */
TEST(papis_presets_are_all_there)
{
	static const struct {
		const char *model;
		unsigned int n, derived;
	} models[] = {
		{ "nehalemep", 64, 17 }, { "icelakex", 42, 15 }, { "sapphirerapids", 42, 13 },
		{ "bonnell", 42, 10 },	 { "p6", 42, 8 },	 { "pentium3", 46, 11 },
		{ "power6", 34, 7 },
	};

	for (size_t m = 0; m < ARRAY_SIZE(models); m++) {
		struct pmulab_event_info info;
		unsigned int n = 0, derived = 0;

		use_cpu(models[m].model);
		for (unsigned int i = 0; pmulab_event_at(cpu, i, &info); i++) {
			n += info.kind >= PMULAB_KIND_PRESET;
			derived += info.kind == PMULAB_KIND_DERIVED;
		}
		EXPECT_EQ(models[m].n, n);
		EXPECT_EQ(models[m].derived, derived);
	}
}

static bool same_when_respelled(const char *name, char separator)
{
	struct pmulab_encoding other;
	char text[PMULAB_MAX_NAME + 1] = "";

	for (size_t i = 0; name[i]; i++)
		text[i] = strchr(".:_", name[i]) ? separator : tolower(name[i]);
	return library_agreed(!pmulab_encode(cpu, text, &other)) &&
	       pmulab_count_alike(&event, &other);
}

/* A raw code may have fewer counters than a name that equals it, but none that are wrong. */
static bool raw_code_keeps_to_its_counters(void)
{
	const struct pmulab_form *named = &event.form[0];
	struct pmulab_encoding raw;
	char text[64];

	/* Skylake's table gives this code counter 1 under one name, and the others under this. */
	if (!strcmp(event.name, "INST_RETIRED.TOTAL_CYCLES_PS"))
		return true;
	snprintf(text, sizeof(text), "r%" PRIx64, named->config);
	return !named->counters || event.flags & PMULAB_UNCORE ||
	       (library_agreed(!pmulab_encode(cpu, text, &raw)) &&
		!(raw.form[0].counters & ~named->counters) &&
		!raw.form[0].extra_register == !named->extra_register);
}

static bool preset_resolves(const char *name)
{
	struct pmulab_request request = { .cpu = cpu, .events = name };
	struct pmulab_bundle *bundle = pmulab_bundle_open(&request);

	pmulab_bundle_close(bundle);
	return library_agreed(bundle);
}

static bool name_is_sound(const struct pmulab_event_info *info)
{
	if (info->kind >= PMULAB_KIND_PRESET && !pmulab_cpu_is_power6(cpu) &&
	    !preset_resolves(info->name))
		return false;
	return info->kind == PMULAB_KIND_DERIVED ||
	       (library_agreed(!pmulab_encode(cpu, info->name, &event)) &&
		same_when_respelled(info->name, ':') && same_when_respelled(info->name, '.') &&
		raw_code_keeps_to_its_counters());
}

TEST(every_name_of_every_model_resolves)
{
	unsigned int nr_names = 0;
	const char *model;

	use_cpu("p6");
	for (unsigned int m = 0; (model = pmulab_model_at(cpu, m)); m++) {
		struct pmulab_event_info info;

		use_cpu(model);
		for (unsigned int i = 0; pmulab_event_at(cpu, i, &info); i++, nr_names++) {
			EXPECT_TRUE(name_is_sound(&info))
			TH_LOG("%s on %s", info.name, pmulab_cpu_name(cpu));
		}
	}
	EXPECT_LT(30000U, nr_names);
}

TEST(the_catalog_is_under_2_mb)
{
	EXPECT_GT(2000000U, pmulab_builtin_image.size);
}

TEST_HARNESS_MAIN
