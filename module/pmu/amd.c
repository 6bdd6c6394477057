// SPDX-License-Identifier: GPL-2.0
/* AMD's Zen, and Hygon's Dhyana. From Zen 4 on there is a global control. */
#include "pmu/family.h"

#define FAMILY_ZEN 0x17
#define LEAF_PERFMON_V2 0x80000022
#define EBX_NR_COUNTERS 0xf
#define DEFAULT_NR_COUNTERS 6

#define EVENT_MASK (PMULAB_CONFIG_EVENT | PMULAB_CONFIG_AMD_EVENT)
#define EVENT_RETIRED_FLOPS 0x003
#define EVENT_MERGE EVENT_MASK

static unsigned int amd_describe(struct pmu_core_type *core)
{
	unsigned int n = DEFAULT_NR_COUNTERS;

	if (boot_cpu_has(X86_FEATURE_PERFMON_V2))
		n = cpuid_ebx(LEAF_PERFMON_V2) & EBX_NR_COUNTERS;

	core->caps.counters = first_counters(n);
	core->caps.config_mask = BASIC_CONFIG | PMULAB_CONFIG_AMD_EVENT;
	core->caps.general_width = 48;
	core->general_bits = 47;
	return PMULAB_CORE_MAIN;
}

/*
 * An event that can pass 15 in a cycle needs an even counter, and Merge on the
 * next. That one holds the bits from 48 up, which stay zero, and must be
 * written and enabled first.
 */
static int amd_adapt(struct pmu_image *image, struct pmu_counter *counter)
{
	u64 partner = BIT_ULL(counter->slot + 1);
	struct pmu_counter *merge;

	if ((counter->select & EVENT_MASK) == EVENT_MERGE)
		return PMULAB_CAUSE_CONFIG;
	if ((counter->select & EVENT_MASK) != EVENT_RETIRED_FLOPS)
		return PMULAB_CAUSE_NONE;
	if (counter->slot % 2 || !(image->family->core[0].caps.counters & ~image->uses & partner))
		return PMULAB_CAUSE_COUNTER;

	merge = pmu_add_general(image, counter->slot + 1);
	merge->select = EVENT_MERGE | (counter->select & SELECT_ENABLE);
	merge->gate = counter->gate;
	swap(*counter, *merge);
	return PMULAB_CAUSE_NONE;
}

static struct pmu_family amd = {
	.name = "AMD Zen",
	.select_msr = MSR_F15H_PERF_CTL,
	.counter_msr = MSR_F15H_PERF_CTR,
	.stride = 2,
	.reserve_msr = MSR_F15H_PERF_CTL,
	.reserve_stride = 2,
	.describe = amd_describe,
	.adapt = amd_adapt,
};

struct pmu_family *__init pmu_probe_amd(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;

	if (cpu->x86_vendor != X86_VENDOR_AMD && cpu->x86_vendor != X86_VENDOR_HYGON)
		return NULL;
	if (cpu->x86 < FAMILY_ZEN || !boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return NULL;

	if (boot_cpu_has(X86_FEATURE_PERFMON_V2))
		amd.global_ctrl_msr = MSR_AMD64_PERF_CNTR_GLOBAL_CTL;
	else
		amd.gated = true;
	return &amd;
}
