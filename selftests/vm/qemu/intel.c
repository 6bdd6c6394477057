// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's core registers, from the P6 (version 0) to perfmon version 6. */
#include "pmu.h"

#define MSR_COUNTER 0xc1
#define MSR_FORCE_ABORT 0x10f
#define MSR_SELECTOR 0x186
#define MSR_FIXED_COUNTER 0x309
#define MSR_METRICS 0x329
#define MSR_CAPABILITIES 0x345
#define MSR_FIXED_CTRL 0x38d
#define MSR_GLOBAL_STATUS 0x38e
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_STATUS_CLEAR 0x390
#define MSR_STATUS_SET 0x391
#define MSR_IN_USE 0x392
#define MSR_FULL_WIDTH_COUNTER 0x4c1
#define MSR_V6_GENERAL 0x1900 /* counter, selector and two more, for each */
#define MSR_V6_FIXED 0x1980

#define CAP_FULL_WIDTH_WRITES BIT(13)
#define CAP_METRICS BIT(15)
#define CAP_CLEAR_ON_READ BIT(19)

/* Each fixed counter's bits in its control, at four times its number */
#define FIXED_KERNEL BIT(0)
#define FIXED_USER BIT(1)
#define FIXED_ANY_THREAD BIT(2)
#define FIXED_INTERRUPT BIT(3)
#define FIXED_USER_DISABLE BIT(33)

#define RDPMC_FIXED BIT(30)
#define RDPMC_METRICS BIT(29)

#define MAX_GENERAL 10

static bool has_any_thread(const struct pmu *pmu)
{
	return pmu->chip->version == 3 || pmu->chip->version == 4;
}

static u64 selector_bits(const struct pmu *pmu)
{
	u64 bits = GENMASK(31, 0) & ~SEL_ANY_THREAD;

	if (has_any_thread(pmu))
		bits |= SEL_ANY_THREAD;
	if (has(pmu, TSX_FILTERS))
		bits |= SEL_IN_TX | SEL_IN_TX_CHECKPOINTED;
	if (pmu->chip->version >= 6)
		bits |= BIT(36) | GENMASK(47, 40); /* EQ and the second unit mask */
	if (has(pmu, USER_DISABLE))
		bits |= SEL_USER_DISABLE;
	return bits;
}

static u64 fixed_ctrl_bits(const struct pmu *pmu)
{
	u64 each = FIXED_KERNEL | FIXED_USER | FIXED_INTERRUPT;
	u64 bits = has(pmu, CLEAR_ON_READ) && pmu->type->nr_metrics ? FIXED_CLEAR_ON_READ : 0;

	if (has_any_thread(pmu))
		each |= FIXED_ANY_THREAD;
	if (has(pmu, USER_DISABLE))
		each |= FIXED_USER_DISABLE;
	for (unsigned int i = 0; next_bit(pmu->type->fixed, &i); i++)
		bits |= each << 4 * i;
	return bits;
}

static void make_fixed_selectors(struct pmu *pmu)
{
	for (unsigned int i = 0; next_bit(pmu->type->fixed, &i); i++) {
		u64 ctrl = pmu->regs.fixed_ctrl >> 4 * i;
		u64 selector = (u64)(i + 1) << 8;

		if (ctrl & FIXED_KERNEL)
			selector |= SEL_KERNEL | SEL_ENABLE;
		if (ctrl & FIXED_USER)
			selector |= SEL_USER | SEL_ENABLE;
		if ((ctrl & FIXED_ANY_THREAD) && has_any_thread(pmu))
			selector |= SEL_ANY_THREAD;
		if (ctrl & FIXED_INTERRUPT)
			selector |= SEL_INTERRUPT;
		if (ctrl & FIXED_USER_DISABLE)
			selector |= SEL_USER_DISABLE;
		pmu->regs.counters[FIXED + i].selector = selector;
	}
}

void intel_reset(struct pmu *pmu)
{
	struct registers *regs = &pmu->regs;

	if (!has(pmu, FIRMWARE_COUNTERS))
		return;
	regs->counters[0].selector = 0x3c | SEL_USER | SEL_KERNEL | SEL_ENABLE;
	regs->fixed_ctrl = (FIXED_KERNEL | FIXED_USER) << 4;
	regs->global_ctrl |= MODEL_FIXED(1);
	make_fixed_selectors(pmu);
}

static bool exists(const struct pmu *pmu, u32 i)
{
	return i < NR_COUNTERS && (all_counters(pmu) & BIT(i));
}

static bool access_selector(struct pmu *pmu, struct access *access, u32 i)
{
	return exists(pmu, i) &&
	       access_plain(access, &pmu->regs.counters[i].selector, selector_bits(pmu));
}

static bool access_counter(struct pmu *pmu, struct access *access, u32 i)
{
	if (!exists(pmu, i) || !access_plain(access, &pmu->regs.counters[i].value, width_mask(pmu)))
		return false;
	if (access->write)
		pmu->regs.counters[i].remainder = 0;
	return true;
}

static bool access_v6(struct pmu *pmu, struct access *access)
{
	u32 i = (access->msr - MSR_V6_GENERAL) / 4; /* the fixed ones begin at 32 here too */

	if (access->msr % 4 == 0)
		return access_counter(pmu, access, i);
	return access->msr % 4 == 1 && access->msr < MSR_V6_FIXED &&
	       access_selector(pmu, access, i);
}

static bool access_metrics(struct pmu *pmu, struct access *access)
{
	u64 value = metrics_read(pmu);

	if (!pmu->type->nr_metrics ||
	    !access_plain(access, &value, GENMASK(8 * pmu->type->nr_metrics - 1, 0)))
		return false;
	if (access->write)
		metrics_write(pmu, value);
	return true;
}

static u64 capabilities(const struct pmu *pmu)
{
	u64 bits = has(pmu, FULL_WIDTH_WRITES) ? CAP_FULL_WIDTH_WRITES : 0;

	if (pmu->type->nr_metrics && !has(pmu, HIDDEN_METRICS))
		bits |= CAP_METRICS | (has(pmu, CLEAR_ON_READ) ? CAP_CLEAR_ON_READ : 0);
	return bits;
}

static bool change_status(struct pmu *pmu, struct access *access)
{
	/* The upper bits are for the debug store, the uncore and, from version 4, freezing. */
	u64 valid = global_ctrl_bits(pmu) | GENMASK(63, pmu->chip->version >= 4 ? 58 : 61);
	u64 bits = 0;

	if (!access_plain(access, &bits, valid))
		return false;
	if (access->msr == MSR_STATUS_SET)
		pmu->regs.status |= bits;
	else
		pmu->regs.status &= ~bits;
	return true;
}

static u64 in_use(const struct pmu *pmu)
{
	u64 bits = 0;

	for (unsigned int i = 0; next_bit(all_counters(pmu), &i); i++) {
		u64 selector = pmu->regs.counters[i].selector;

		if (selector & (i < FIXED ? 0xff : SEL_ENABLE))
			bits |= BIT(i);
		if (selector & SEL_INTERRUPT)
			bits |= BIT(63);
	}
	return bits;
}

static bool access_extra(struct pmu *pmu, struct access *access)
{
	u64 valid, *reg = extra_reg(pmu, access->msr, &valid);

	if (!reg || !access_plain(access, reg, valid))
		return false;
	if (access->msr == MSR_OFFCORE_0 && has(pmu, SHARED_OFFCORE) && pmu->sibling)
		*extra_reg(pmu->sibling, access->msr, &valid) = *reg;
	return true;
}

static bool architectural_msr(struct pmu *pmu, struct access *access)
{
	unsigned int version = pmu->chip->version;
	struct registers *regs = &pmu->regs;
	u32 msr = access->msr;

	switch (msr) {
	case MSR_FULL_WIDTH_COUNTER ... MSR_FULL_WIDTH_COUNTER + MAX_GENERAL - 1:
		return has(pmu, FULL_WIDTH_WRITES) &&
		       access_counter(pmu, access, msr - MSR_FULL_WIDTH_COUNTER);
	case MSR_FIXED_COUNTER ... MSR_FIXED_COUNTER + 6:
		return access_counter(pmu, access, FIXED + msr - MSR_FIXED_COUNTER);
	case MSR_V6_GENERAL ... MSR_V6_GENERAL + 0xff:
		return version >= 6 && access_v6(pmu, access);
	case MSR_METRICS:
		return access_metrics(pmu, access);
	case MSR_CAPABILITIES:
		return access_read_only(access, capabilities(pmu));
	case MSR_FIXED_CTRL:
		if (!access_plain(access, &regs->fixed_ctrl, fixed_ctrl_bits(pmu)))
			return false;
		make_fixed_selectors(pmu);
		return true;
	case MSR_GLOBAL_STATUS:
		return access_read_only(access, regs->status);
	case MSR_GLOBAL_CTRL:
		return access_plain(access, &regs->global_ctrl, global_ctrl_bits(pmu));
	case MSR_STATUS_CLEAR:
		return change_status(pmu, access);
	case MSR_STATUS_SET:
		return version >= 4 && change_status(pmu, access);
	case MSR_IN_USE:
		return version >= 4 && access_read_only(access, in_use(pmu));
	case MSR_FORCE_ABORT:
		return has(pmu, TSX_FORCE_ABORT) &&
		       access_plain(access, &regs->force_abort, BIT(0));
	default:
		return access_extra(pmu, access);
	}
}

bool intel_msr(struct pmu *pmu, struct access *access)
{
	switch (access->msr) {
	case MSR_COUNTER ... MSR_COUNTER + MAX_GENERAL - 1:
		/* A write ignores EDX and extends bit 31. */
		access->value = (u64)(int32_t)access->value & width_mask(pmu);
		return access_counter(pmu, access, access->msr - MSR_COUNTER);
	case MSR_SELECTOR ... MSR_SELECTOR + MAX_GENERAL - 1:
		return access_selector(pmu, access, access->msr - MSR_SELECTOR);
	default:
		return !has(pmu, P6) && architectural_msr(pmu, access);
	}
}

bool intel_rdpmc(struct pmu *pmu, enum pmu_ring ring, u32 index, u64 *value)
{
	struct registers *regs = &pmu->regs;
	u32 i = index & ~RDPMC_FIXED;

	if (ring == PMU_USER && has(pmu, NO_USER_RDPMC))
		return false;

	if (index == RDPMC_METRICS && pmu->type->nr_metrics) {
		i = FIXED_SLOTS;
		*value = metrics_read(pmu);
		if (has(pmu, CLEAR_ON_READ) && (regs->fixed_ctrl & FIXED_CLEAR_ON_READ)) {
			regs->counters[i].value = 0;
			metrics_write(pmu, 0);
		}
	} else {
		if (i >= FIXED)
			return false;
		i += index & RDPMC_FIXED ? FIXED : 0;
		if (!exists(pmu, i))
			return false;
		*value = regs->counters[i].value;
	}
	if (ring == PMU_USER && (regs->counters[i].selector & SEL_USER_DISABLE))
		*value = 0;
	return true;
}
