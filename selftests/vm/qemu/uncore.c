// SPDX-License-Identifier: GPL-2.0-or-later
/* Nehalem's uncore: it sees every thread of its package, in both rings, and raises no PMI. */
#include "pmu.h"

#define MSR_GLOBAL_CTRL 0x391
#define MSR_GLOBAL_STATUS 0x392
#define MSR_OVERFLOW_CTRL 0x393
#define MSR_FIXED_COUNTER 0x394
#define MSR_FIXED_CTRL 0x395
#define MSR_ADDRESS_MATCH 0x396
#define MSR_COUNTER 0x3b0
#define MSR_SELECTOR 0x3c0

#define NR_GENERAL (NR_UNCORE - 1)
#define COUNTER_BITS (GENMASK(7, 0) | BIT(FIXED))
#define ENCODING_BITS (GENMASK(31, 23) | BIT(18) | GENMASK(15, 0))
#define FIXED_ENABLE BIT(0)
#define FIXED_INTERRUPT BIT(2)
#define RESET_OCCUPANCY BIT(17)

void uncore_count(struct pmu *pmu, const struct work *work)
{
	struct uncore *uncore = &pmu->package->uncore;

	for (unsigned int bit = 0; next_bit(uncore->global_ctrl & COUNTER_BITS, &bit); bit++) {
		struct counter *counter = &uncore->counters[bit == FIXED ? NR_GENERAL : bit];
		u64 encoding = counter->selector & ENCODING_BITS;

		if (!(counter->selector & (bit == FIXED ? FIXED_ENABLE : SEL_ENABLE)))
			continue;
		if (bit == FIXED)
			counter->rate = source_rate(pmu, CYCLES);
		else if (encoding == MODEL_FAST_EVENT)
			counter->rate = source_rate(pmu, MARKS);
		else
			counter->rate = hashed_rate(encoding, 0);

		counter->value += counter_events(counter, work);
		if (counter->value > width_mask(pmu))
			uncore->status |= BIT(bit);
		counter->value &= width_mask(pmu);
	}
}

bool uncore_msr(struct pmu *pmu, struct access *access)
{
	struct uncore *uncore = &pmu->package->uncore;
	struct counter *counters = uncore->counters;
	u64 clear = 0;

	switch (access->msr) {
	case MSR_GLOBAL_CTRL:
		return access_plain(access, &uncore->global_ctrl,
				    COUNTER_BITS | GENMASK(51, 48) | BIT(63));
	case MSR_GLOBAL_STATUS:
		return access_read_only(access, uncore->status);
	case MSR_OVERFLOW_CTRL:
		if (!access_plain(access, &clear, COUNTER_BITS | BIT(61) | BIT(63)))
			return false;
		uncore->status &= ~clear;
		return true;
	case MSR_FIXED_COUNTER:
		return access_plain(access, &counters[NR_GENERAL].value, width_mask(pmu));
	case MSR_FIXED_CTRL:
		return access_plain(access, &counters[NR_GENERAL].selector,
				    FIXED_ENABLE | FIXED_INTERRUPT);
	case MSR_ADDRESS_MATCH:
		return access_plain(access, &uncore->match, GENMASK(47, 3) | GENMASK(63, 61));
	case MSR_COUNTER ... MSR_COUNTER + NR_GENERAL - 1:
		return access_plain(access, &counters[access->msr - MSR_COUNTER].value,
				    width_mask(pmu));
	case MSR_SELECTOR ... MSR_SELECTOR + NR_GENERAL - 1:
		return access_plain(access, &counters[access->msr - MSR_SELECTOR].selector,
				    ENCODING_BITS | RESET_OCCUPANCY | SEL_INTERRUPT | SEL_ENABLE);
	default:
		return false;
	}
}
