/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_SET_H
#define PMULAB_SET_H

#include "pmu/pmu.h"

/* A prepared set of events. What changes is under its context's lock. */
struct pmulab_set {
	const struct pmu_image *image[PMU_CORE_TYPES];
	unsigned int nr_events;
	bool counts_kernel;

	struct_group(counts, u32 gaps; u32 absent; /* events that lacked a counter where it ran */
		     u64 time_ns[PMU_CORE_TYPES]; u64 total[PMU_CORE_TYPES][PMULAB_MAX_EVENTS];);

	struct pmulab_page_event page_event[]; /* but for the offsets */
};

#define SEVERAL_VALUES U64_MAX

/* All the sets of a context */
struct pmulab_sets {
	unsigned int nr;
	struct pmulab_set **set;
	u64 uses; /* counters and extra registers */
	u64 holds; /* those, and any that others must leave idle */
	u64 taints; /* those of them that SMT siblings cannot use meanwhile */
	u64 extra[PMU_MAX_EXTRAS]; /* the value in each, or SEVERAL_VALUES */
};

int pmulab_sets_prepare(struct pmulab_sets *sets, const struct pmu_family *family,
			const struct pmulab_event *events, unsigned int nr_events,
			struct pmulab_refusal *why);
void pmulab_sets_free(struct pmulab_sets *sets);

static inline u64 pmulab_set_total(const struct pmulab_set *set, unsigned int event)
{
	return set->total[PMULAB_CORE_MAIN][event] + set->total[PMULAB_CORE_ATOM][event] +
	       set->total[PMULAB_CORE_LOWPOWER][event];
}

/* The events whose totals are incomplete */
static inline u32 pmulab_set_missed(const struct pmulab_set *set)
{
	return set->gaps ? U32_MAX : set->absent;
}

#endif
