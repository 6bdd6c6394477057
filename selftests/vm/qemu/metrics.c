// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * PERF_METRICS: hidden sums of slots, shown as fractions of fixed counter 3.
 * Software that resets or restores only one of the two reads nonsense.
 */
#include "pmu.h"

#define LEVEL_1 4

static u64 level_1_sum(const u64 *metrics)
{
	u64 sum = 0;

	for (int i = 0; i < LEVEL_1; i++)
		sum += metrics[i];
	return sum;
}

void metrics_count(struct pmu *pmu, u64 slots)
{
	struct registers *regs = &pmu->regs;

	if (!(regs->global_ctrl & MODEL_METRICS))
		return;
	for (unsigned int i = 0; i < pmu->type->nr_metrics; i++)
		regs->metrics[i] += slots * pmu->mix.share[i];

	if (level_1_sum(regs->metrics) / MODEL_MIX_WHOLE > width_mask(pmu)) {
		regs->status |= MODEL_METRICS;
		metrics_write(pmu, 0);
	}
}

/* Rounding the running sum keeps each byte within 1 and makes the four add up. */
u64 metrics_read(const struct pmu *pmu)
{
	u64 slots = pmu->regs.counters[FIXED_SLOTS].value;
	u64 sum = 0, shown = 0, value = 0;

	for (unsigned int i = 0; slots && i < pmu->type->nr_metrics; i++) {
		u64 byte, limit = MODEL_MIX_WHOLE;

		if (i < LEVEL_1) {
			sum += pmu->regs.metrics[i];
			byte = (sum + slots / 2) / slots - shown;
			shown += byte;
		} else {
			byte = (pmu->regs.metrics[i] + slots / 2) / slots;
			limit = value >> 8 * (i - LEVEL_1) & 0xff;
		}
		value |= (byte < limit ? byte : limit) << 8 * i;
	}
	return value;
}

void metrics_write(struct pmu *pmu, u64 value)
{
	for (unsigned int i = 0; i < pmu->type->nr_metrics; i++)
		pmu->regs.metrics[i] = pmu->regs.counters[FIXED_SLOTS].value *
				       (value >> 8 * i & 0xff);
}
