// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers of AMD's Zen. */
#include "pmu.h"

#define MSR_GLOBAL_STATUS 0xc0000300
#define MSR_GLOBAL_CTRL 0xc0000301
#define MSR_STATUS_CLEAR 0xc0000302
#define MSR_STATUS_SET 0xc0000303
#define MSR_K7_SELECTOR 0xc0010000
#define MSR_K7_COUNTER 0xc0010004
#define MSR_CORE_PAIRS 0xc0010200 /* selector, counter, selector... */

#define SELECTOR_BITS ((GENMASK(35, 0) & ~(SEL_PIN | SEL_ANY_THREAD)) | GENMASK(41, 40))

#define EVENT_CODE (GENMASK(35, 32) | 0xff)
#define FLOPS_EVENT 0x003
#define MERGE_EVENT EVENT_CODE

/* Whether @counter and the next form one of 64 bits. */
bool amd_merged(const struct pmu *pmu, unsigned int counter)
{
	u64 merge = MERGE_EVENT | SEL_ENABLE;

	return has(pmu, AMD) && counter % 2 == 0 &&
	       (pmu->regs.counters[counter + 1].selector & merge) == merge;
}

void amd_configure(struct pmu *pmu)
{
	for (unsigned int i = 0; next_bit(pmu->regs.enabled, &i); i++) {
		struct counter *counter = &pmu->regs.counters[i];
		u64 code = counter->selector & EVENT_CODE;

		if (code == MERGE_EVENT || (code == FLOPS_EVENT && !amd_merged(pmu, i)) ||
		    (counter->selector & (SEL_GUEST_ONLY | SEL_HOST_ONLY)) == SEL_GUEST_ONLY)
			counter->rate = source_rate(pmu, NOTHING);
	}
}

bool amd_rdpmc(struct pmu *pmu, u32 index, u64 *value)
{
	if (index >= pmu->type->nr_general)
		return false;
	*value = pmu->regs.counters[index].value;
	if (amd_merged(pmu, index))
		*value |= pmu->regs.counters[index + 1].value << pmu->chip->width;
	return true;
}

static bool access_selector(struct pmu *pmu, struct access *access, u32 i)
{
	return access_plain(access, &pmu->regs.counters[i].selector, SELECTOR_BITS);
}

static bool access_counter(struct pmu *pmu, struct access *access, u32 i)
{
	if (!access->write)
		return amd_rdpmc(pmu, i, &access->value);
	pmu->regs.counters[i].value = access->value & width_mask(pmu);
	pmu->regs.counters[i].remainder = 0;
	return true;
}

static bool access_global(struct pmu *pmu, struct access *access)
{
	struct registers *regs = &pmu->regs;
	u64 bits = 0;

	if (access->msr == MSR_GLOBAL_STATUS)
		return access_read_only(access, regs->status);
	if (access->msr == MSR_GLOBAL_CTRL)
		return access_plain(access, &regs->global_ctrl, all_counters(pmu));
	/* Linux acknowledges an overflow with every bit set. */
	access_plain(access, &bits, ~0ULL);
	bits &= all_counters(pmu);
	regs->status = access->msr == MSR_STATUS_SET ? regs->status | bits : regs->status & ~bits;
	return true;
}

bool amd_msr(struct pmu *pmu, struct access *access)
{
	u32 msr = access->msr;

	switch (msr) {
	case MSR_GLOBAL_STATUS ... MSR_STATUS_SET:
		return pmu->chip->version >= 2 && access_global(pmu, access);
	case MSR_K7_SELECTOR ... MSR_K7_SELECTOR + 3:
		return access_selector(pmu, access, msr - MSR_K7_SELECTOR);
	case MSR_K7_COUNTER ... MSR_K7_COUNTER + 3:
		return access_counter(pmu, access, msr - MSR_K7_COUNTER);
	case MSR_CORE_PAIRS ... MSR_CORE_PAIRS + 11:
		if (msr % 2)
			return access_counter(pmu, access, (msr - MSR_CORE_PAIRS) / 2);
		return access_selector(pmu, access, (msr - MSR_CORE_PAIRS) / 2);
	default:
		return false;
	}
}
