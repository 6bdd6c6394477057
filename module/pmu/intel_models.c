// SPDX-License-Identifier: GPL-2.0
/* Intel's models: their errata and their extra registers, as Linux's driver knows them. */
#include "pmu/family.h"
#include "pmu/intel_models.h"

#define OFFCORE(code, n, valid)                \
	{                                      \
		code, PMULAB_OFFCORE(n), valid \
	}
#define OFFMODULE(event, n, valid)                                 \
	{                                                          \
		0x100 << (n) | (event), PMULAB_OFFMODULE(n), valid \
	}
#define LOAD_LATENCY(code)                        \
	{                                         \
		code, PMULAB_LOAD_LATENCY, 0xffff \
	}
#define FRONTEND(code, valid)                \
	{                                    \
		code, PMULAB_FRONTEND, valid \
	}

#define CORE_OFFCORE(valid) OFFCORE(0x01b7, 0, valid), OFFCORE(0x01bb, 1, valid)
#define COVE_OFFCORE(valid) OFFCORE(0x012a, 0, valid), OFFCORE(0x012b, 1, valid)
#define ATOM_OFFCORE(first, second) OFFCORE(0x01b7, 0, first), OFFCORE(0x02b7, 1, second)
#define ALL_OFFMODULE(event, valid)                                                         \
	OFFMODULE(event, 0, valid), OFFMODULE(event, 1, valid), OFFMODULE(event, 2, valid), \
		OFFMODULE(event, 3, valid)
#define COVE_FRONTEND(bubbles)                                                        \
	FRONTEND(0x02c6, 0x9), FRONTEND(0x03c6, 0x7fff1f), FRONTEND(0x40ad, bubbles), \
		FRONTEND(0x04c2, 0x8)

#define RULES(name, ...) static const struct pmu_extra_rule name[] = { __VA_ARGS__, {} }

RULES(nehalem, OFFCORE(0x01b7, 0, 0xffff), LOAD_LATENCY(0x100b));
RULES(westmere, CORE_OFFCORE(0xffff), LOAD_LATENCY(0x100b));
RULES(sandy_bridge, CORE_OFFCORE(0x3f807f8fff), LOAD_LATENCY(0x01cd));
RULES(haswell, CORE_OFFCORE(0x3fffff8fff), LOAD_LATENCY(0x01cd));
RULES(skylake, CORE_OFFCORE(0x3fffff8fff), LOAD_LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff17));
RULES(sunny_cove, CORE_OFFCORE(0x3fffffbfff), LOAD_LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff17));
RULES(golden_cove, COVE_OFFCORE(0x3fffffffff), LOAD_LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff1f),
      FRONTEND(0x40ad, 0x7), FRONTEND(0x04c2, 0x8));
RULES(redwood_cove, COVE_OFFCORE(0x3fffffffff), LOAD_LATENCY(0x01cd), COVE_FRONTEND(0x7));
RULES(lion_cove, COVE_OFFCORE(0xfffffffffff), LOAD_LATENCY(0x01cd), COVE_FRONTEND(0xf));
RULES(panther_cove, ALL_OFFMODULE(0x2a, 0x40ffffff0000ffff),
      ALL_OFFMODULE(0x4f, 0x40ffffff0000ffff), ALL_OFFMODULE(0xd6, 0x40ffffff0000ffff),
      LOAD_LATENCY(0x01cd), COVE_FRONTEND(0xf));
RULES(knights, ATOM_OFFCORE(0x799ffbb6e7, 0x399ffbffe7));
RULES(silvermont, ATOM_OFFCORE(0x768005ffff, 0x368005ffff));
RULES(goldmont, ATOM_OFFCORE(0x760005ffbf, 0x360005ffbf));
RULES(tremont, ATOM_OFFCORE(0x800ff0ffffff9fff, 0xff0ffffff9fff));
RULES(gracemont, ATOM_OFFCORE(0x8003f03fffffffff, 0x3f03fffffffff), LOAD_LATENCY(0x05d0));
RULES(crestmont, ATOM_OFFCORE(0x800ff3ffffffffff, 0xff3ffffffffff), LOAD_LATENCY(0x05d0));
RULES(arctic_wolf, ALL_OFFMODULE(0xb7, 0xc0ffffffffffffff), LOAD_LATENCY(0x05d0));

#define NEHALEM_QUIRKS (INTEL_NEEDS_PRIMING | INTEL_SHARED_OFFCORE)

static const struct intel_model models[] = {
	/* Nehalem; Westmere */
	{ { 0x61a, 0x61e, 0x61f, 0x62e }, NEHALEM_QUIRKS, { nehalem } },
	{ { 0x625, 0x62c, 0x62f }, NEHALEM_QUIRKS, { westmere } },
	/* Sandy and Ivy Bridge; their servers and Haswell; Broadwell */
	{ { 0x62a, 0x63a }, INTEL_SIBLING_LEAK, { sandy_bridge } },
	{ { 0x62d, 0x63e, 0x63c, 0x63f, 0x645, 0x646 }, INTEL_SIBLING_LEAK, { haswell } },
	{ { 0x63d, 0x647, 0x64f, 0x656 }, 0, { haswell } },
	/* Skylake to Comet Lake; Ice, Tiger and Rocket Lake */
	{ { 0x64e, 0x65e, 0x655, 0x68e, 0x69e, 0x6a5, 0x6a6 }, 0, { skylake } },
	{ { 0x66a, 0x66c, 0x67d, 0x67e, 0x68c, 0x68d, 0x6a7 }, INTEL_LEVEL_1_ONLY, { sunny_cove } },
	/* Sapphire and Emerald Rapids; Granite Rapids; Diamond Rapids */
	{ { 0x68f, 0x6cf }, 0, { golden_cove } },
	{ { 0x6ad, 0x6ae }, 0, { redwood_cove } },
	{ { 0x1301 }, 0, { panther_cove } },
	/* Alder and Raptor Lake; Meteor Lake */
	{ { 0x697, 0x69a, 0x6b7, 0x6ba, 0x6bf }, INTEL_MODEST_P_CORE, { golden_cove, gracemont } },
	{ { 0x6aa, 0x6ac, 0x6b5 }, INTEL_MODEST_P_CORE, { redwood_cove, crestmont } },
	/* Lunar, Arrow, Panther and Wildcat Lake; Arrow Lake H; Nova Lake */
	{ { 0x6bd, 0x6c6, 0x6cc, 0x6d5 }, 0, { lion_cove, crestmont } },
	{ { 0x6c5 }, INTEL_LOWPOWER_CORES, { lion_cove, crestmont, crestmont } },
	{ { 0x1201, 0x1203 }, 0, { panther_cove, arctic_wolf } },
	/* Xeon Phi, and the Atoms */
	{ { 0x657, 0x685 }, 0, { knights } },
	{ { 0x637, 0x64a, 0x64c, 0x64d, 0x65a, 0x675 }, 0, { silvermont } },
	{ { 0x65c, 0x65f, 0x67a }, 0, { goldmont } },
	{ { 0x686, 0x696, 0x69c }, 0, { tremont } },
	{ { 0x6be }, 0, { gracemont } },
	{ { 0x6af, 0x6b6, 0x6dd }, 0, { crestmont } },
	{}
};

const struct intel_model *__init intel_find_model(void)
{
	u16 id = boot_cpu_data.x86 << 8 | boot_cpu_data.x86_model;
	const struct intel_model *model;
	const u16 *known;

	for (model = models; model->ids[0]; model++)
		for (known = model->ids; *known; known++)
			if (*known == id)
				return model;
	return model;
}

u32 pmu_extra_msr(unsigned int reg)
{
	static const u16 msrs[PMU_MAX_EXTRAS] = {
		0x1a6, 0x1a7, 0x3f6, 0x3f7, 0x3e0, 0x3e1, 0x3e2, 0x3e3,
	};

	return msrs[reg - PMU_FIRST_EXTRA];
}
