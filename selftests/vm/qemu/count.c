// SPDX-License-Identifier: GPL-2.0-or-later
/* Bring the counters up to date, and foresee the next overflow. */
#include <stdlib.h>

#include "pmu.h"

/* The vCPU thread that owns a tally takes no lock to use it. */
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)

static void call_poll_after(struct pmu *pmu, u64 instructions)
{
	for (int ring = 0; ring < PMU_NR_RINGS; ring++)
		WRITE_ONCE(pmu->tally->deadline[ring], pmu->seen[ring].instructions + instructions);
}

static void counter_add(struct pmu *pmu, unsigned int i, u64 events)
{
	struct counter *counter = &pmu->regs.counters[i];
	u64 carry;

	counter->value += events;
	carry = counter->value >> pmu->chip->width;
	if (!carry)
		return;
	counter->value &= width_mask(pmu);

	if (amd_merged(pmu, i)) {
		carry += counter[1].value & 0xffff;
		counter[1].value = carry & 0xffff;
		if (carry <= 0xffff)
			return;
	}
	pmu->regs.status |= BIT(i);
	if (counter->selector & SEL_INTERRUPT) {
		pmu->regs.pmi_pending = true;
		call_poll_after(pmu, 0);
	}
}

/* Show @work to those of @pmu's counters whose selectors have all of @filter. */
static void count_work(struct pmu *pmu, const struct work *work, u64 filter)
{
	for (unsigned int i = 0; next_bit(pmu->regs.enabled, &i); i++) {
		struct counter *counter = &pmu->regs.counters[i];
		u64 events;

		if ((counter->selector & filter) != filter)
			continue;
		events = counter_events(counter, work);
		counter_add(pmu, i, events);
		if (i == FIXED_SLOTS)
			metrics_count(pmu, events);
		if (errata_leaks(pmu, i))
			counter_add(pmu->sibling, i, events);
	}
}

static struct work take_work(struct pmu *pmu, enum pmu_ring ring)
{
	struct work *seen = &pmu->seen[ring];
	struct work work = pmu->injected[ring];
	u64 instructions = READ_ONCE(pmu->tally->instructions[ring]) - seen->instructions;
	u64 branches = READ_ONCE(pmu->tally->branches[ring]) - seen->branches;

	seen->instructions += instructions;
	seen->branches += branches;
	pmu->injected[ring] = (struct work){};
	work.instructions += instructions;
	work.branches += branches;
	if (pmu->noisy && instructions)
		work.stalls += rand_r(&pmu->seed) % (instructions / 32 + 8);
	return work;
}

static void sync_thread(struct pmu *pmu)
{
	for (int ring = 0; ring < PMU_NR_RINGS; ring++) {
		u64 filter = ring == PMU_USER ? SEL_USER : SEL_KERNEL;
		struct work work = take_work(pmu, ring);

		if (has(pmu, DEAD) || !(work.instructions | work.branches | work.marks))
			continue;
		count_work(pmu, &work, filter);
		if (pmu->sibling)
			count_work(pmu->sibling, &work, filter | SEL_ANY_THREAD);
		if (has(pmu, UNCORE))
			uncore_count(pmu, &work);
	}
}

void pmu_sync(struct pmu *pmu)
{
	if (!has(pmu, SMT | UNCORE)) {
		sync_thread(pmu);
		return;
	}
	for (unsigned int i = 0; i < pmu->package->nr_threads; i++)
		sync_thread(pmu->package->threads[i]);
}

/* Never past an overflow: each poll halves what is left, until one happens. */
void pmu_set_deadline(struct pmu *pmu)
{
	u64 budget = BIT(48);

	for (unsigned int i = 0; next_bit(pmu->regs.enabled, &i); i++) {
		const struct counter *counter = &pmu->regs.counters[i];
		const struct rate *rate = &counter->rate;
		u64 fastest, safe;

		if (!(counter->selector & SEL_INTERRUPT))
			continue;
		fastest = 1 + rate->instruction + rate->branch + 2ULL * rate->cycle / RATE_SCALE;
		safe = (width_mask(pmu) - counter->value) / (fastest * PMU_NR_RINGS) + 1;
		if (safe < budget)
			budget = safe;
	}
	call_poll_after(pmu, pmu->regs.pmi_pending ? 0 : budget);
}

static bool switched_on(const struct pmu *pmu, unsigned int i)
{
	const struct registers *regs = &pmu->regs;

	if (has(pmu, P6))
		return regs->counters[0].selector & SEL_ENABLE;
	return (regs->counters[i].selector & SEL_ENABLE) && (regs->global_ctrl & BIT(i));
}

void pmu_configure(struct pmu *pmu)
{
	pmu->regs.enabled = 0;
	for (unsigned int i = 0; next_bit(all_counters(pmu), &i); i++) {
		if (!switched_on(pmu, i))
			continue;
		pmu->regs.enabled |= BIT(i);
		pmu->regs.counters[i].rate = event_rate(pmu, i);
	}
	if (has(pmu, AMD))
		amd_configure(pmu);
	errata_configure(pmu);
	pmu_set_deadline(pmu);
}
