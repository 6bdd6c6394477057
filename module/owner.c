// SPDX-License-Identifier: GPL-2.0
/*
 * Ending the contexts of a process that is gone. Their files can stay open,
 * across exec or in another process, where no one may use them any more.
 */
#include <linux/sched/signal.h>

#include "owner.h"

/* A context on either list is live, so its file keeps it in memory. */
static DEFINE_RAW_SPINLOCK(owners_lock);
static LIST_HEAD(watched);
static LIST_HEAD(abandoned);
static void (*end_context)(struct pmulab_context *ctx) __ro_after_init;

void pmulab_owner_watch(struct pmulab_context *ctx)
{
	raw_spin_lock(&owners_lock);
	list_add(&ctx->owner_node, &watched);
	raw_spin_unlock(&owners_lock);
}

void pmulab_owner_unwatch(struct pmulab_context *ctx)
{
	raw_spin_lock(&owners_lock);
	list_del_init(&ctx->owner_node);
	raw_spin_unlock(&owners_lock);
}

static struct pmulab_context *get_abandoned(void)
{
	struct pmulab_context *ctx;

	raw_spin_lock(&owners_lock);
	ctx = list_first_entry_or_null(&abandoned, struct pmulab_context, owner_node);
	if (ctx) {
		list_del_init(&ctx->owner_node);
		kref_get(&ctx->ref);
	}
	raw_spin_unlock(&owners_lock);
	return ctx;
}

static void end_abandoned(struct work_struct *work)
{
	struct pmulab_context *ctx;

	while ((ctx = get_abandoned())) {
		end_context(ctx);
		pmulab_context_put(ctx);
	}
}

static DECLARE_WORK(end_work, end_abandoned);

void pmulab_owner_leaves(void)
{
	struct pmulab_context *ctx, *next;
	bool found = false;

	if (list_empty(&watched))
		return;

	raw_spin_lock(&owners_lock);
	list_for_each_entry_safe(ctx, next, &watched, owner_node) {
		if (ctx->process == task_tgid(current)) {
			list_move(&ctx->owner_node, &abandoned);
			found = true;
		}
	}
	raw_spin_unlock(&owners_lock);
	if (found)
		queue_work(system_dfl_wq, &end_work);
}

void __init pmulab_owner_init(void (*end)(struct pmulab_context *ctx))
{
	end_context = end;
}

void pmulab_owner_exit(void)
{
	flush_work(&end_work);
}
