// SPDX-License-Identifier: GPL-2.0
/*
 * The P6: Pentium Pro to Pentium M, and their Celerons.
 *
 * One bit, in selector 0, enables both counters. It stays set throughout the
 * claim, and each counter is started and stopped by its two mode bits.
 */
#include "pmu/family.h"

#define P6_LAST_MODEL 0x0d
#define P6_IDLE_EVENT 0x2e /* L2 requests in no cache state */
#define SELECT_MODES (SELECT_USER | SELECT_KERNEL)

static unsigned int p6_describe(struct pmu_core_type *core)
{
	core->caps.counters = first_counters(2);
	core->caps.config_mask = BASIC_CONFIG;
	core->caps.general_width = 40;
	core->general_bits = 31;
	return PMULAB_CORE_MAIN;
}

static int p6_adapt(struct pmu_image *image, struct pmu_counter *counter)
{
	counter->gate = counter->select & SELECT_MODES;
	counter->select &= ~SELECT_MODES;
	if (counter->slot == 0)
		counter->select |= SELECT_ENABLE;
	return PMULAB_CAUSE_NONE;
}

static void p6_take(struct pmu_unit *unit)
{
	bool enabled = unit->found.select[0] & SELECT_ENABLE;
	unsigned int i;

	unit->foreign = 0;
	for (i = 2; i-- > 0;) {
		if (enabled && unit->found.select[i] & SELECT_MODES) {
			unit->foreign |= BIT_ULL(i);
			continue;
		}
		native_wrmsrq(MSR_P6_EVNTSEL0 + i, P6_IDLE_EVENT | (i ? 0 : SELECT_ENABLE));
		unit->touched |= BIT_ULL(i);
	}
}

static struct pmu_family p6 = {
	.name = "Intel P6",
	.select_msr = MSR_P6_EVNTSEL0,
	.counter_msr = MSR_P6_PERFCTR0,
	.stride = 1,
	.reserve_msr = MSR_P6_EVNTSEL0,
	.reserve_stride = 1,
	.gated = true,
	.describe = p6_describe,
	.adapt = p6_adapt,
	.take = p6_take,
};

struct pmu_family *__init pmu_probe_p6(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;

	if (cpu->x86_vendor != X86_VENDOR_INTEL || cpu->x86 != 6 || cpu->x86_model > P6_LAST_MODEL)
		return NULL;

	/* Pentium Pro erratum 26 */
	p6.no_user_rdpmc = cpu->x86_model == 1 && cpu->x86_stepping < 9;
	return &p6;
}
