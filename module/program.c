// SPDX-License-Identifier: GPL-2.0
/* A context's life: what it needs before it can count, and giving that up again. */
#include <linux/capability.h>
#include <linux/slab.h>

#include "claim.h"
#include "grant.h"
#include "owner.h"
#include "program.h"
#include "registry.h"
#include "resident.h"
#include "task.h"
#include "visit.h"

#define PROGRAM_FLAGS (PMULAB_PROGRAM_STOPPED | PMULAB_PROGRAM_NO_RDPMC)

static bool has_target(u32 scope)
{
	return scope == PMULAB_SCOPE_CPU || scope == PMULAB_SCOPE_PACKAGE;
}

static const struct pmu_family *family_for(u32 scope)
{
	return scope == PMULAB_SCOPE_PACKAGE ? pmu_uncore_family : pmu_core_family;
}

static int check_scope(u32 scope, u32 target)
{
	if (scope > PMULAB_SCOPE_CLAIM || (target && !has_target(scope)))
		return -EINVAL;
	return has_target(scope) && !pmulab_target_online(scope, target) ? -ENODEV : 0;
}

int pmulab_get_caps(struct pmulab_caps *caps)
{
	int err = check_scope(caps->scope, caps->target);
	const struct pmu_family *family;
	unsigned int type;

	if (err)
		return err;
	family = family_for(caps->scope);

	caps->page_version = PMULAB_PAGE_VERSION;
	strscpy_pad(caps->family, family->name, sizeof(caps->family));
	caps->busy = family->uncore ? 0 : pmulab_claim_foreign();
	if (caps->scope != PMULAB_SCOPE_CLAIM)
		caps->busy |= pmulab_registry_busy(caps->scope, caps->target);

	memset(caps->core, 0, sizeof(caps->core));
	for (type = 0; type < PMU_CORE_TYPES; type++)
		caps->core[type] = family->core[type].caps;
	return 0;
}

static int check_program(struct pmulab_program *program)
{
	struct pmulab_refusal *why = &program->refusal;
	bool takes_events = program->scope != PMULAB_SCOPE_CLAIM;
	int err = check_scope(program->scope, program->target);

	if (err == -EINVAL || program->flags & ~PROGRAM_FLAGS ||
	    !!program->nr_events != takes_events)
		return -EINVAL;
	if (has_target(program->scope) && !perfmon_capable())
		return refuse(why, PMULAB_CAUSE_PRIVILEGE, -EACCES);
	return err ? refuse(why, PMULAB_CAUSE_TARGET, err) : 0;
}

static int prepare_sets(struct pmulab_context *ctx, struct pmulab_program *program,
			const struct pmulab_event *events)
{
	struct pmulab_refusal *why = &program->refusal;
	unsigned int i;
	int err;

	err = pmulab_sets_prepare(&ctx->sets, family_for(ctx->scope), events, program->nr_events,
				  why);
	if (err || ctx->scope != PMULAB_SCOPE_COMMAND)
		return err;

	/* Its tasks count at once on many CPUs, which cannot change set in one instant. */
	if (ctx->sets.nr > 1)
		return -EINVAL;
	for (i = 0; i < program->nr_events; i++) {
		if (ctx->sets.taints & BIT_ULL(events[i].counter)) {
			why->event = i;
			return refuse(why, PMULAB_CAUSE_SIBLING, -EOPNOTSUPP);
		}
	}
	return 0;
}

static int check_firmware(const struct pmulab_context *ctx, struct pmulab_refusal *why)
{
	u64 foreign = pmulab_claim_foreign();

	if (ctx->scope == PMULAB_SCOPE_PACKAGE || !(ctx->sets.uses & foreign))
		return 0;
	why->busy = foreign;
	return refuse(why, PMULAB_CAUSE_FIRMWARE, -EBUSY);
}

static bool wants_grant(const struct pmulab_program *program)
{
	return (program->scope == PMULAB_SCOPE_THREAD || program->scope == PMULAB_SCOPE_CPU) &&
	       !(program->flags & PMULAB_PROGRAM_NO_RDPMC) && pmulab_can_grant();
}

static void set_state(struct pmulab_context *ctx, enum context_state state)
{
	raw_spin_lock_irq(&ctx->lock);
	WRITE_ONCE(ctx->state, state);
	raw_spin_unlock_irq(&ctx->lock);
}

/* The last step that can fail, and then the first count */
static int attach(struct pmulab_context *ctx, struct pmulab_refusal *why)
{
	static const enum link_role roles[] = {
		[PMULAB_SCOPE_THREAD] = LINK_COUNTS,
		[PMULAB_SCOPE_COMMAND] = LINK_LAUNCHES,
		[PMULAB_SCOPE_CPU] = LINK_READS,
	};
	struct task_link *link = NULL;
	int err;

	if (!has_target(ctx->scope) || ctx->granted) {
		link = pmulab_link_new();
		if (!link)
			return -ENOMEM;
	}
	if (has_target(ctx->scope)) {
		err = pmulab_resident_attach(ctx, why);
		if (err) {
			kfree(link);
			return err;
		}
	}
	if (link)
		pmulab_link_attach(link, ctx, roles[ctx->scope]);
	return 0;
}

static int start_counting(struct pmulab_context *ctx, struct pmulab_program *program)
{
	struct pmulab_refusal *why = &program->refusal;
	int err;

	err = check_firmware(ctx, why) ?: pmulab_register(ctx, wants_grant(program), why);
	if (err)
		return err;
	if (ctx->granted) {
		err = pmulab_grant(ctx->mm);
		if (err)
			goto unregister;
	}

	ctx->set = ctx->sets.set[0];
	ctx->running = !(program->flags & PMULAB_PROGRAM_STOPPED);
	err = attach(ctx, why);
	if (!err)
		return 0;

	ctx->set = NULL;
	if (ctx->granted)
		pmulab_revoke(ctx->mm);
unregister:
	pmulab_unregister(ctx);
	return err;
}

static int program_locked(struct pmulab_context *ctx, struct pmulab_program *program,
			  const struct pmulab_event *events)
{
	int err;

	if (ctx->state != CONTEXT_NEW)
		return -EALREADY;
	ctx->scope = program->scope;
	ctx->target = program->target;
	get_task_comm(ctx->name, current->group_leader);

	err = prepare_sets(ctx, program, events) ?: pmulab_claim_get(&program->refusal);
	if (err)
		goto free_sets;
	if (ctx->scope != PMULAB_SCOPE_CLAIM) {
		err = start_counting(ctx, program);
		if (err)
			goto put_claim;
	}
	WRITE_ONCE(ctx->page->cookie, program->cookie);
	set_state(ctx, CONTEXT_LIVE);
	/* A thread scope goes with its thread. */
	if (ctx->scope != PMULAB_SCOPE_THREAD)
		pmulab_owner_watch(ctx);
	return 0;

put_claim:
	pmulab_claim_put();
free_sets:
	pmulab_sets_free(&ctx->sets);
	return err;
}

/* After a failure the context can be programmed again. */
int pmulab_program(struct pmulab_context *ctx, struct pmulab_program *program,
		   const struct pmulab_event *events)
{
	int err = check_program(program) ?: mutex_lock_killable(&ctx->mutex);

	if (err)
		return err;
	err = program_locked(ctx, program, events);
	mutex_unlock(&ctx->mutex);
	return err;
}

static void stop_counting(struct pmulab_context *ctx)
{
	if (ctx->resident) {
		pmulab_resident_detach(ctx);
	} else {
		raw_spin_lock_irq(&ctx->lock);
		pmulab_visit(ctx, pmulab_tally_evict);
		raw_spin_unlock_irq(&ctx->lock);
	}

	/* The page says "blocked" by now, and the grant goes before the right to it. */
	if (ctx->granted)
		pmulab_revoke(ctx->mm);
	pmulab_unregister(ctx);
}

/* Give up all but the totals. It does nothing to a context that is not live. */
void pmulab_end(struct pmulab_context *ctx)
{
	mutex_lock(&ctx->mutex);
	if (ctx->state == CONTEXT_LIVE) {
		set_state(ctx, CONTEXT_ENDED);
		pmulab_owner_unwatch(ctx);
		if (ctx->scope != PMULAB_SCOPE_CLAIM)
			stop_counting(ctx);
		pmulab_claim_put();
	}
	mutex_unlock(&ctx->mutex);
}
