/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_METRICS_EVALUATE_H
#define PMULAB_METRICS_EVALUATE_H

#include <pmulab/bundle.h>
#include <pmulab/plan.h>

/* What a pass counted in all its runs together, in the order of its own events */
struct pass_sample {
	struct pmulab_sample sum;
	unsigned int runs;
};

/* Add @n counts to a sum, or with @sign -1 take them away. Gaps stay either way. */
void pmulab_add_counts(struct pmulab_count *sum, const struct pmulab_count *counts, unsigned int n,
		       int sign);

/* With no plan there is one pass, of all the events. Either output may be NULL. */
int pmulab_evaluate_passes(const struct pmulab_bundle *bundle, const struct pmulab_plan *plan,
			   const struct pass_sample *samples, struct pmulab_value *columns,
			   struct pmulab_value *events);

#endif
