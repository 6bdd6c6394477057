// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * QEMU reads a register that it does not know as 0 and ignores writes to it. So
 * the model takes every address that any PMU uses, and faults where this one
 * has nothing.
 */
#include "pmu.h"

bool is_pmu_msr(u32 msr)
{
	switch (msr) {
	case 0xc1 ... 0xcc:
	case 0x10f:
	case 0x186 ... 0x197:
	case 0x1a6 ... 0x1a7:
	case 0x309 ... 0x329:
	case 0x345:
	case 0x38d ... 0x396:
	case 0x3b0 ... 0x3cf:
	case 0x3f6 ... 0x3f7:
	case 0x4c1 ... 0x4cf:
	case 0x1328 ... 0x1329:
	case 0x1900 ... 0x19ff:
	case 0xc0000300 ... 0xc0000303:
	case 0xc0010000 ... 0xc0010007:
	case 0xc0010200 ... 0xc001021f:
		return true;
	default:
		return false;
	}
}

bool pmu_msr(struct pmu *pmu, struct access *access)
{
	if (has(pmu, ABSENT))
		return has(pmu, HOLLOW);
	if (has(pmu, AMD))
		return amd_msr(pmu, access);
	if (has(pmu, UNCORE) && access->msr >= 0x391 && access->msr <= 0x3cf)
		return uncore_msr(pmu, access);
	return intel_msr(pmu, access);
}
