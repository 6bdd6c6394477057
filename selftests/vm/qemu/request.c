// SPDX-License-Identifier: GPL-2.0-or-later
/* The other side of model.h. */
#include <string.h>

#include "pmu.h"

static bool get_total(const struct pmu *pmu, u64 which, u64 *answer)
{
	const struct pmu_tally *tally = pmu->tally;
	const u64 tallied[MODEL_NR_TOTALS] = {
		[MODEL_USER_INSTRUCTIONS] = tally->instructions[PMU_USER],
		[MODEL_KERNEL_INSTRUCTIONS] = tally->instructions[PMU_KERNEL],
		[MODEL_USER_BRANCHES] = tally->branches[PMU_USER],
		[MODEL_KERNEL_BRANCHES] = tally->branches[PMU_KERNEL],
		[MODEL_SYSCALLS] = tally->syscalls,
	};

	if (which >= MODEL_NR_TOTALS)
		return false;
	*answer = tallied[which] + pmu->totals[which];
	return true;
}

/* The other CPUs run on meanwhile. Their totals only grow, so no lock is needed. */
static bool get_machine_total(const struct pmu *pmu, u64 which, u64 *answer)
{
	const struct pmu *each = pmu;
	u64 total;

	*answer = 0;
	do {
		if (!get_total(each, which, &total))
			return false;
		*answer += total;
		each = each->next;
	} while (each != pmu);
	return true;
}

static bool set_mix(struct pmu *pmu, u64 bytes)
{
	struct model_mix mix;
	unsigned int sum = 0;

	memcpy(&mix, &bytes, sizeof(mix));
	for (int i = 0; i < MODEL_HEAVY_OPERATIONS; i++) {
		if (mix.share[MODEL_HEAVY_OPERATIONS + i] > mix.share[i])
			return false;
		sum += mix.share[i];
	}
	if (sum != MODEL_MIX_WHOLE)
		return false;

	pmu_sync(pmu);
	pmu->mix = mix;
	pmu_configure(pmu);
	return true;
}

static bool inject(struct pmu *pmu, u64 *field, u64 amount)
{
	if (amount > MODEL_MAX_STEP)
		return false;
	*field += amount;
	pmu_sync(pmu);
	pmu_set_deadline(pmu);
	return true;
}

static u64 find_event(const struct pmu *pmu, u64 encoding)
{
	u64 found = 0;

	for (unsigned int i = 0; next_bit(pmu->regs.enabled, &i); i++)
		if (event_encoding(pmu, pmu->regs.counters[i].selector) == encoding)
			found |= BIT(i);
	if (encoding == 0xc0)
		found |= pmu->regs.enabled & MODEL_FIXED(0);
	if (encoding == 0x3c)
		found |= pmu->regs.enabled & MODEL_FIXED(1);
	return found;
}

static bool peek_msr(struct pmu *pmu, u32 msr, u64 *answer)
{
	struct access access = { .msr = msr };

	pmu_sync(pmu);
	if (!is_pmu_msr(msr) || !pmu_msr(pmu, &access))
		return false;
	*answer = access.value;
	return true;
}

bool pmu_request(struct pmu *pmu, enum pmu_ring ring, u32 request, u64 argument, u64 *answer)
{
	switch (request) {
	case MODEL_GET_NOISY:
		*answer = pmu->noisy;
		return true;
	case MODEL_GET_TOTAL:
		return get_total(pmu, argument, answer);
	case MODEL_GET_MACHINE_TOTAL:
		return get_machine_total(pmu, argument, answer);
	case MODEL_GET_MIX:
		memcpy(answer, &pmu->mix, sizeof(pmu->mix));
		return true;
	case MODEL_SET_MIX:
		return set_mix(pmu, argument);
	case MODEL_MARK:
		return inject(pmu, &pmu->injected[ring].marks, argument);
	case MODEL_JUMP:
		return inject(pmu, &pmu->injected[ring].instructions, argument);
	case MODEL_FIND_EVENT:
		*answer = find_event(pmu, argument);
		return true;
	case MODEL_PEEK_MSR:
		return peek_msr(pmu, argument, answer);
	case MODEL_GET_COUNTERS:
		*answer = has(pmu, ABSENT) ? 0 : global_ctrl_bits(pmu);
		return true;
	default:
		return false;
	}
}
