// SPDX-License-Identifier: GPL-2.0
/* A context's memory. */
#include <linux/cred.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "context.h"

/* It belongs to the calling process. */
struct pmulab_context *pmulab_context_new(void)
{
	struct pmulab_context *ctx = kzalloc(sizeof(*ctx) + cpumask_size(), GFP_KERNEL_ACCOUNT);

	if (!ctx)
		return NULL;
	ctx->page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!ctx->page) {
		kfree(ctx);
		return NULL;
	}
	ctx->page->version = PMULAB_PAGE_VERSION;
	ctx->page->blocked = U32_MAX;
	ctx->reader_cpu = NO_CPU;

	ctx->mm = current->mm;
	mmgrab(ctx->mm);
	ctx->process = get_pid(task_tgid(current));
	ctx->uid = current_euid();

	raw_spin_lock_init(&ctx->lock);
	mutex_init(&ctx->mutex);
	kref_init(&ctx->ref);
	INIT_LIST_HEAD(&ctx->registry_node);
	INIT_LIST_HEAD(&ctx->owner_node);
	return ctx;
}

static void free_context(struct kref *ref)
{
	struct pmulab_context *ctx = container_of(ref, struct pmulab_context, ref);

	pmulab_sets_free(&ctx->sets);
	put_pid(ctx->process);
	mmdrop(ctx->mm);
	free_page((unsigned long)ctx->page);
	kfree(ctx);
}

void pmulab_context_put(struct pmulab_context *ctx)
{
	kref_put(&ctx->ref, free_context);
}
