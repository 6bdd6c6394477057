// SPDX-License-Identifier: GPL-2.0-or-later
/* Errata that spoil counts. Silicon shows them now and then; the model always does. */
#include "pmu.h"

#define NO_EVENT 0
#define POWER_ON_EVENT (~0ULL)

#define TSX_COUNTER 3

void errata_reset(struct pmu *pmu)
{
	for (unsigned int i = 0; next_bit(general_counters(pmu), &i); i++)
		pmu->regs.counters[i].counted_last = POWER_ON_EVENT;
}

static u32 magic_bit(u64 selector)
{
	static const u64 magic[] = { 0x4300b5, 0x4300d2, 0x4300b1 };

	for (size_t i = 0; i < ARRAY_SIZE(magic); i++)
		if (selector == magic[i])
			return BIT(i);
	return 0;
}

/*
 * Nehalem's AAK100: a counter cannot take on a new event until the three magic
 * ones have been enabled, on any counters. They count, and so spoil its value.
 */
static void stale_events(struct pmu *pmu)
{
	struct registers *regs = &pmu->regs;

	for (unsigned int i = 0; next_bit(regs->enabled & general_counters(pmu), &i); i++) {
		struct counter *counter = &regs->counters[i];
		u64 encoding = event_encoding(pmu, counter->selector);

		if (magic_bit(counter->selector))
			regs->magic_seen |= magic_bit(counter->selector);
		else if (counter->counted_last == NO_EVENT)
			counter->counted_last = encoding;
		else if (counter->counted_last != encoding)
			counter->rate = source_rate(pmu, NOTHING);
	}
	if (regs->magic_seen == 0x7) {
		regs->magic_seen = 0;
		for (unsigned int i = 0; next_bit(general_counters(pmu), &i); i++)
			regs->counters[i].counted_last = NO_EVENT;
	}
}

void errata_configure(struct pmu *pmu)
{
	if (has(pmu, STALE_EVENTS))
		stale_events(pmu);

	/* Unless transactions are made to abort, microcode uses this counter too. */
	if (has(pmu, TSX_FORCE_ABORT) && !pmu->regs.force_abort &&
	    (pmu->regs.enabled & BIT(TSX_COUNTER)))
		pmu->regs.counters[TSX_COUNTER].rate.instruction += 3;
}

/* Haswell's HSD29: memory events also land in the sibling's counter of the same number. */
bool errata_leaks(const struct pmu *pmu, unsigned int counter)
{
	u8 code = pmu->regs.counters[counter].selector;

	return has(pmu, SIBLING_LEAK) && code >= 0xd0 && code <= 0xd3 && pmu->sibling &&
	       (pmu->sibling->regs.enabled & BIT(counter));
}
