// SPDX-License-Identifier: GPL-2.0-or-later
/* Add the PMU to QEMU's answers. A profile must raise level= or xlevel= to reach these leaves. */
#include "pmu.h"

static void perfmon_leaf(const struct pmu *pmu, struct pmu_regs *out)
{
	const struct chip *chip = pmu->chip;
	/* A hybrid chip lists here what both of its core types have. */
	const struct core_type *least = chip->types[1] ?: chip->types[0];
	u32 fixed = least->fixed & chip->types[0]->fixed;
	u32 nr_fixed = has(pmu, REPORTS_ONE_FIXED) ? 1 : __builtin_ctz(~fixed);
	u32 nr_events = fixed & BIT(3) ? 8 : 7;

	out->eax = chip->version | least->nr_general << 8 | chip->width << 16 | nr_events << 24;
	out->ebx = 0;
	out->ecx = 0;
	out->edx = nr_fixed | chip->width << 5;
	if (chip->version >= 5) {
		out->ecx = fixed;
		out->edx |= BIT(15); /* AnyThread is deprecated */
	}
}

static void extended_perfmon_leaf(const struct pmu *pmu, u32 subleaf, struct pmu_regs *out)
{
	*out = (struct pmu_regs){};
	switch (subleaf) {
	case 0:
		out->eax = BIT(0) | BIT(1) | BIT(3); /* the subleaves */
		out->ebx = BIT(0) | BIT(1); /* second unit mask, EQ */
		out->ebx |= has(pmu, USER_DISABLE) ? BIT(2) : 0;
		out->ecx = pmu->type->issue_width;
		break;
	case 1:
		out->eax = general_counters(pmu);
		out->ebx = pmu->type->fixed;
		break;
	case 3:
		/* The architectural events: slots is 7, and top-down's are 8 to 11. */
		out->eax = GENMASK(6, 0) | GENMASK(11, 8);
		out->eax |= pmu->type->nr_metrics ? BIT(7) : 0;
		if (pmu->type == &lion_cove)
			out->eax &= ~BIT(9);
		break;
	}
}

static void feature_leaf(const struct pmu *pmu, u32 subleaf, struct pmu_regs *out)
{
	bool v6 = pmu->chip->version >= 6;

	if (subleaf == 0) {
		out->eax |= v6;
		/* HLE, whose prefixes a CPU may ignore; QEMU could not run RTM. */
		out->ebx |= has(pmu, TSX_FILTERS) ? BIT(4) : 0;
		out->edx |= has(pmu, TSX_FORCE_ABORT) ? BIT(13) : 0;
		out->edx |= pmu->chip->types[1] ? BIT(15) : 0;
	} else if (subleaf == 1 && v6) {
		out->eax |= BIT(8); /* leaf 0x23 */
	}
}

static void amd_enumerate(const struct pmu *pmu, u32 leaf, struct pmu_regs *out)
{
	if (leaf == 0x80000001)
		out->ecx |= BIT(23); /* PerfCtrExtCore */
	else if (leaf == 0x80000022 && pmu->chip->version >= 2)
		*out = (struct pmu_regs){ .eax = BIT(0), .ebx = pmu->type->nr_general };
}

void pmu_enumerate(const struct pmu *pmu, u32 leaf, u32 subleaf, struct pmu_regs *out)
{
	if (has(pmu, ABSENT | P6))
		return;
	if (has(pmu, AMD))
		amd_enumerate(pmu, leaf, out);
	else if (leaf == 1)
		out->ecx |= BIT(15); /* IA32_PERF_CAPABILITIES */
	else if (leaf == 7)
		feature_leaf(pmu, subleaf, out);
	else if (leaf == 0xa)
		perfmon_leaf(pmu, out);
	else if (leaf == 0x1a && pmu->chip->types[1])
		*out = (struct pmu_regs){ .eax = pmu->type->hybrid_id };
	else if (leaf == 0x23 && pmu->chip->version >= 6)
		extended_perfmon_leaf(pmu, subleaf, out);
}
