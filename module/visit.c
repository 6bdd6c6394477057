// SPDX-License-Identifier: GPL-2.0
/* Reaching a context's tallies, each on its own CPU. */
#include <linux/cpu.h>

#include "visit.h"

struct visitor {
	struct pmulab_context *ctx;
	visit_fn *visit;
};

static struct pmulab_tally *find_here(const struct pmulab_context *ctx)
{
	struct pmulab_station *station = this_cpu_ptr(&pmulab_cpu_station);
	struct pmulab_tally *tally;

	if (!test_bit(station->cpu, ctx->cpus))
		return NULL;
	list_for_each_entry(tally, &station->tallies, node)
		if (tally->ctx == ctx)
			return tally;
	return ctx->resident;
}

static void visit_here(void *data)
{
	const struct visitor *visitor = data;
	struct pmulab_tally *tally;

	raw_spin_lock(&visitor->ctx->lock);
	tally = find_here(visitor->ctx);
	if (tally)
		visitor->visit(tally);
	raw_spin_unlock(&visitor->ctx->lock);

	pmulab_station_prime(this_cpu_ptr(&pmulab_cpu_station));
}

void pmulab_visit_everywhere(struct pmulab_context *ctx, visit_fn *visit) __must_hold(&ctx->lock)
{
	struct visitor visitor = { ctx, visit };
	/* Hotplug moves a package's station from one CPU to another. */
	bool can_move = ctx->scope == PMULAB_SCOPE_PACKAGE;

	raw_spin_unlock_irq(&ctx->lock);
	if (can_move)
		cpus_read_lock();
	on_each_cpu_mask(to_cpumask(ctx->cpus), visit_here, &visitor, true);
	if (can_move)
		cpus_read_unlock();
	raw_spin_lock_irq(&ctx->lock);
}
