/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_VISIT_H
#define PMULAB_VISIT_H

#include "tally.h"

typedef void visit_fn(struct pmulab_tally *tally);

void pmulab_visit_everywhere(struct pmulab_context *ctx, visit_fn *visit) __must_hold(&ctx->lock);

/* The context's only tally, if that is in this CPU's registers. The caller holds the lock. */
static inline struct pmulab_tally *pmulab_loaded_here(const struct pmulab_context *ctx)
{
	struct pmulab_tally *tally = ctx->loaded;

	return tally && tally->station->cpu == smp_processor_id() ? tally : NULL;
}

/*
 * Reach the context on every CPU where it is counting. A tally that enters
 * later sees the caller's changes by itself. The caller holds the lock, from
 * raw_spin_lock_irq(); it may be dropped meanwhile.
 */
static __always_inline void pmulab_visit(struct pmulab_context *ctx, visit_fn *visit)
{
	struct pmulab_tally *tally = pmulab_loaded_here(ctx);

	lockdep_assert_held(&ctx->lock);
	if (likely(tally)) {
		struct pmulab_station *station = tally->station;

		visit(tally);
		if (unlikely(station->unit.needs_priming)) {
			raw_spin_unlock(&ctx->lock);
			pmulab_station_prime(station);
			raw_spin_lock(&ctx->lock);
		}
	} else if (ctx->nr_tallies) {
		pmulab_visit_everywhere(ctx, visit);
	}
}

#endif
