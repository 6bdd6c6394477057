// SPDX-License-Identifier: GPL-2.0
/* Every way to spell an event, and what is said of a wrong one. */
#include "rig.h"

#define EXPECT_CONFIG(name, config) EXPECT_TRUE(encodes(name, config, 0))
#define EXPECT_REFUSAL(name, code, words) EXPECT_TRUE(refused(name, code, words))

TEST(one_event_in_every_form)
{
	static const char *const names[] = {
		"l1d.replacement",
		"L1D:REPLACEMENT",
		"L1d_Replacement",
		"icx::L1D:REPLACEMENT",
		"L1D:0x1",
		"L1-dcache-load-misses",
		"PAPI_L1_DCM",
		"r151",
		"r0x151",
		"r530151",
		"cpu/event=0x51,umask=1/",
		"cpu/ event = 81 , umask = 0X01 /",
		"cpu/config=0x151,name=misses,period=1000/",
		"cpu/r151/",
		"cpu/l1d.replacement/",
		"cpu@L1D.REPLACEMENT@",
		" \xc2\xa0l1d.replacement\r",
	};

	use_cpu("icelakex");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_CONFIG(names[i], 0x151);
		EXPECT_EQ(0xfU, event.form[0].counters);
		EXPECT_EQ(0U, event.flags);
		EXPECT_EQ(names[i], event.name);
	}
}

TEST(modes)
{
	static const struct {
		const char *name;
		unsigned int modes;
	} cases[] = {
		{ "cycles", 0 },
		{ "cycles:u", PMULAB_USER },
		{ "cycles:K", PMULAB_KERNEL },
		{ "cycles:uk", PMULAB_MODES },
		{ "cycles:k:u", PMULAB_MODES },
		{ "cycles:u=0:k=1", PMULAB_KERNEL },
		{ "cycles:SUP", PMULAB_KERNEL },
		{ "r3c:k", PMULAB_KERNEL },
		{ "cpu/cycles/k", PMULAB_KERNEL },
		{ "cpu/event=0x3c/:uk", PMULAB_MODES },
	};

	use_cpu("skylake");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_CONFIG(cases[i].name, 0x3c);
		EXPECT_EQ(cases[i].modes, event.flags & PMULAB_MODES);
	}
	EXPECT_REFUSAL("cycles:u=0:k=0", EINVAL, "neither");
	EXPECT_REFUSAL("cycles:ppp", EINVAL, "sampling");
}

TEST(modifiers)
{
	use_cpu("skylake");
	EXPECT_CONFIG("uops_issued.any:cmask=2:inv:edge:any", 0x2a4010e);
	EXPECT_CONFIG("UOPS_ISSUED:ANY:c=2:i:e=1:t", 0x2a4010e);
	EXPECT_CONFIG("UOPS_ISSUED.ANY:c2:i1:e1", 0x284010e);
	EXPECT_CONFIG("cpu/uops_issued.any,cmask=0x10/", 0x1000010e);
	EXPECT_CONFIG("uops_issued.stall_cycles:c=3:i=0", 0x300010e);
	EXPECT_CONFIG("r100010e:c=2", 0x200010e);
	EXPECT_TRUE(encodes("offcore_response:offcore_rsp=0x10001", 0x1b7, 0x10001));
	EXPECT_TRUE(encodes("OFFCORE_RESPONSE_1:0x10001", 0x1bb, 0x10001));
	EXPECT_EQ(2, event.form[0].nr_extra_choices);
	EXPECT_TRUE(encodes("cpu/event=0xc6,umask=1,frontend=0x11/", 0x1c6, 0x11));

	EXPECT_REFUSAL("cycles:c=256", EINVAL, "at most 0xff");
	EXPECT_REFUSAL("cycles:cmask", EINVAL, "needs a value");
	EXPECT_REFUSAL("cycles:c=1:c=2", EINVAL, "two values");
	EXPECT_REFUSAL("cycles:c=-1", EINVAL, "decimal number");
	EXPECT_REFUSAL("cycles:c=99999999999999999999", EINVAL, "decimal number");
	EXPECT_REFUSAL("cycles:", EINVAL, "empty modifier");
	EXPECT_REFUSAL("cycles:colour=1", EINVAL, "unknown modifier");
	EXPECT_REFUSAL("cycles:offcore_rsp=1", EINVAL, "no such extra register");
	EXPECT_REFUSAL("ref-cycles:c=1", EINVAL, "fixed counter");
	EXPECT_REFUSAL("r1c4:event=3", EINVAL, "twice");
	EXPECT_REFUSAL("cpu/event=c4/", EINVAL, "0x");
	EXPECT_REFUSAL("cpu/umask=1/", EINVAL, "names no event");
	EXPECT_REFUSAL("cpu/event=1", EINVAL, "closing /");
	EXPECT_REFUSAL("r1000000000001c4", EINVAL, "bits");
}

TEST(a_counter_mask_keeps_an_event_off_its_fixed_counter)
{
	use_cpu("skylake");
	EXPECT_CONFIG("instructions:any", 0x2000c0);
	EXPECT_EQ(0xf | FIXED(0), event.form[0].counters);
	EXPECT_CONFIG("inst_retired.any:c=1", 0x10000c0);
	EXPECT_EQ(0xfU, event.form[0].counters);
}

TEST(unit_masks_combine_as_in_libpfm4)
{
	use_cpu("p6");
	EXPECT_CONFIG("L2_LD:M:E", 0xc29);
	use_cpu("skylake");
	EXPECT_TRUE(encodes("OFFCORE_RESPONSE_0:DMND_DATA_RD:DMND_RFO:L3_HITM:SNP_HITM", 0x1b7,
			    0x1000040003));
	EXPECT_REFUSAL("L2_RQSTS:MISS:REFERENCES", EINVAL, "does not combine");
	EXPECT_REFUSAL("OFFCORE_RESPONSE_0:ANY_RESPONSE:DMND_RFO:L3_MISS", EINVAL,
		       "does not combine");
	use_cpu("amdzen5");
	EXPECT_CONFIG("RETIRED_SSE_AVX_FLOPS:FLOP_TYPE_PACKED_DOUBLE:MAC_FLOPS", 0xa803);
}

TEST(a_unit_mask_does_not_pass_for_a_modifier)
{
	use_cpu("haswell");
	EXPECT_CONFIG("L2_LINES_IN:I", 0x1f1);
	EXPECT_CONFIG("L2_LINES_IN:E:c=1:i", 0x18004f1);
	EXPECT_CONFIG("l2_lines_in.e:i", 0x8004f1);
	EXPECT_REFUSAL("L2_LINES_IN:E:I", EINVAL, "does not combine");
	EXPECT_REFUSAL("L1D:ANY", ENOENT, "unknown event");
}

TEST(each_layout_has_its_own_fields)
{
	use_cpu("amdzen4");
	EXPECT_CONFIG("cpu/event=0x1a0,umask=0x1e/", 0x100001ea0);
	EXPECT_REFUSAL("cycles:any", EINVAL, "has no any");
	use_cpu("arrowlake");
	EXPECT_CONFIG("cpu_core/event=0xc4,umask=0x101/", 0x100000001c4);
	use_cpu("p6");
	EXPECT_REFUSAL("cpu/event=0x1a0/", EINVAL, "at most 0xff");
	use_cpu("power6");
	EXPECT_CONFIG("r10000a", 0x10000a);
	EXPECT_EQ(-EOPNOTSUPP, pmulab_countable(&event));
	EXPECT_MESSAGE("cannot count");
}

TEST(hybrid_names_go_to_every_core_type_that_has_them)
{
	use_cpu("alderlake");
	EXPECT_TRUE(encodes("ocr.demand_data_rd.any_response", 0x12a, 0x10001));
	EXPECT_EQ(0x1b7U, event.form[PMULAB_CORE_ATOM].config);
	EXPECT_CONFIG("cpu_atom/branches/", 0);
	EXPECT_EQ(0xc4U, event.form[PMULAB_CORE_ATOM].config);
	EXPECT_CONFIG("adl_glc::branches", 0xc4);
	EXPECT_EQ(0U, event.form[PMULAB_CORE_ATOM].counters);
	EXPECT_REFUSAL("cpu_atom/l1d.replacement/", ENOENT, "another of its PMUs");
	EXPECT_REFUSAL("cpu_lowpower/cycles/", ENOENT, "no PMU");
}

TEST(unknown_names_get_advice)
{
	use_cpu("icelakex");
	EXPECT_REFUSAL("instrucitons:u", ENOENT, "did you mean instructions?");
	EXPECT_REFUSAL("BR_INST_RETIRED:ALL_BRANCH", ENOENT, "BR_INST_RETIRED.ALL_BRANCHES");
	EXPECT_REFUSAL("PNE_I7_L1D_REPL", ENOENT, "an event of nehalemep");
	EXPECT_REFUSAL("page-faults", ENOENT, "software events");
	EXPECT_REFUSAL("cycles instructions", ENOENT, "commas");
	EXPECT_REFUSAL("skl::cycles", ENOENT, "not libpfm4's name");
	EXPECT_REFUSAL("msr/tsc/", ENOENT, "no PMU 'msr'");
	EXPECT_REFUSAL("PAPI_L1_TCM", EDOM, "L1D.REPLACEMENT + L2_RQSTS.ALL_CODE_RD");
	EXPECT_REFUSAL("tma_retiring", EDOM, "formula");
	EXPECT_REFUSAL("", EINVAL, "empty");
	EXPECT_REFUSAL("a\033[2J", ENOENT, "a?[2J");
	use_cpu("GenuineIntel-20-1");
	EXPECT_CONFIG("branches", 0xc4);
	EXPECT_REFUSAL("l1d.replacement", ENOENT, "pmulab import");
}

TEST(a_name_has_a_limit)
{
	char name[PMULAB_MAX_NAME + 2] = "L2_LD";

	use_cpu("p6");
	while (strlen(name) < PMULAB_MAX_NAME)
		strcat(name, ":M");
	EXPECT_CONFIG(name, 0x829);
	strcat(name, "M");
	EXPECT_REFUSAL(name, EINVAL, "longer than 255");
}

TEST(what_would_count_nothing_is_not_countable)
{
	use_cpu("skylake");
	EXPECT_TRUE(encodes("mem_trans_retired.load_latency_gt_4", 0x1cd, 4));
	EXPECT_EQ(-EOPNOTSUPP, pmulab_countable(&event));
	EXPECT_MESSAGE("PEBS");
	EXPECT_CONFIG("r1b7", 0x1b7);
	EXPECT_EQ(-EOPNOTSUPP, pmulab_countable(&event));
	EXPECT_MESSAGE("offcore_rsp=N");
}

TEST_HARNESS_MAIN
