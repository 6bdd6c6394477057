// SPDX-License-Identifier: GPL-2.0
/* The uncore of Nehalem and Westmere, but not of their EX parts: one unit a package. */
#include "pmu/family.h"

static unsigned int uncore_describe(struct pmu_core_type *core)
{
	core->caps.counters = first_counters(8) | BIT_ULL(PMULAB_FIXED(0));
	core->caps.config_mask = BASIC_CONFIG;
	core->caps.general_width = 48;
	core->caps.fixed_width = 48;
	core->general_bits = 47;
	return PMULAB_CORE_MAIN;
}

static struct pmu_family nehalem_uncore = {
	.name = "Nehalem uncore",
	.select_msr = 0x3c0,
	.counter_msr = 0x3b0,
	.fixed_msr = 0x394,
	.stride = 1,
	.fixed_ctrl_msr = 0x395,
	.global_ctrl_msr = 0x391,
	.uncore = true,
	.describe = uncore_describe,
};

struct pmu_family *__init pmu_probe_nehalem_uncore(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;

	/* Later models have other registers at these addresses. */
	if (cpu->x86_vendor != X86_VENDOR_INTEL || cpu->x86 != 6 ||
	    boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return NULL;

	switch (cpu->x86_model) {
	case 0x1a:
	case 0x1e:
	case 0x25:
	case 0x2c:
		return &nehalem_uncore;
	default:
		return NULL;
	}
}
