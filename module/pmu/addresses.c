// SPDX-License-Identifier: GPL-2.0
/* Every address by which a core PMU's registers go; others may use one that we do not. */
#include "pmu/family.h"

#define CONTROL 0xff

static const struct msr_range {
	u32 first;
	u8 nr;
	u8 stride;
	u8 counter; /* the one whose value is at @first, or CONTROL */
} ranges[] = {
	{ 0xc1, 10, 1, PMULAB_GENERAL(0) },
	{ 0x186, 10, 1, CONTROL }, /* selectors */
	{ 0x1a6, 2, 1, CONTROL }, /* offcore response */
	{ 0x309, PMU_MAX_FIXED, 1, PMULAB_FIXED(0) },
	{ 0x329, 1, 1, PMULAB_METRIC(0) },
	{ 0x38d, 2, 2, CONTROL }, /* fixed and global control */
	{ 0x3e0, 4, 1, CONTROL }, /* off-module response */
	{ 0x3f6, 2, 1, CONTROL }, /* load latency and front end */
	{ 0x4c1, 10, 1, PMULAB_GENERAL(0) }, /* full width */

	/* Intel's version 6 */
	{ 0x1900, PMU_MAX_GENERAL, 4, PMULAB_GENERAL(0) },
	{ 0x1901, PMU_MAX_GENERAL, 4, CONTROL },
	{ 0x1980, PMU_MAX_FIXED, 4, PMULAB_FIXED(0) },

	/* AMD */
	{ 0xc0000301, 1, 1, CONTROL },
	{ 0xc0010000, 4, 1, CONTROL },
	{ 0xc0010004, 4, 1, PMULAB_GENERAL(0) },
	{ 0xc0010200, 6, 2, CONTROL },
	{ 0xc0010201, 6, 2, PMULAB_GENERAL(0) },
};

/* Whether it is one of them. If it holds a counter's value, @counter has that bit. */
bool pmu_decode_msr(u32 msr, u64 *counter)
{
	const struct msr_range *range;

	/* Every write on the machine comes here, most for the timer, the APIC and segment bases. */
	if (msr >= MSR_EFER ? msr <= MSR_TSC_AUX : msr >= MSR_IA32_TSC_DEADLINE && msr < 0x1900)
		return false;

	for (range = ranges; range < ranges + ARRAY_SIZE(ranges); range++) {
		u32 offset = msr - range->first;

		if (offset >= range->nr * range->stride || offset % range->stride)
			continue;
		*counter = 0;
		if (range->counter != CONTROL)
			*counter = BIT_ULL(range->counter + offset / range->stride);
		return true;
	}
	return false;
}
