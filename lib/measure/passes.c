// SPDX-License-Identifier: MIT
/* Running work once for each pass, under one claim. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "metrics/machine.h"
#include "passes.h"

/* Return 1 if all the events are the uncore's, 0 if none is, or -errno. */
static int is_uncore(const struct pmulab_bundle *bundle)
{
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(bundle, &n);

	for (unsigned int i = 1; i < n; i++) {
		if ((events[i].flags ^ events[0].flags) & PMULAB_UNCORE)
			return pmulab_fail(
				EINVAL,
				"of %s and %s, one counts a package and the other a core; count them in separate runs",
				events[0].name, events[i].name);
	}
	return !!(events[0].flags & PMULAB_UNCORE);
}

static int choose_targets(struct pmulab_passes *passes, struct pmulab_passes_options options)
{
	unsigned int packages[MAX_PACKAGES] = {};
	int uncore = is_uncore(passes->bundle);

	if (uncore < 0)
		return uncore;
	if (options.scope > PMULAB_SCOPE_PACKAGE)
		return pmulab_fail(EINVAL, "passes count a thread, a command, CPUs or packages");

	if (uncore && options.scope != PMULAB_SCOPE_PACKAGE) {
		options.scope = PMULAB_SCOPE_PACKAGE;
		options.targets = packages;
		options.nr_targets = pmulab_machine_packages(packages);
	} else if (options.scope < PMULAB_SCOPE_CPU) {
		options.targets = packages;
		options.nr_targets = 1;
	}
	if (!options.nr_targets || !options.targets)
		return pmulab_fail(EINVAL, "no CPU or package to count on");

	passes->options.scope = options.scope;
	passes->options.flags = options.flags;
	passes->nr_targets = options.nr_targets;
	passes->targets = pmulab_arena_alloc(&passes->arena, options.nr_targets, sizeof(int));
	passes->contexts = pmulab_arena_alloc(&passes->arena, options.nr_targets, sizeof(void *));
	if (!passes->targets || !passes->contexts)
		return -ENOMEM;
	memcpy(passes->targets, options.targets, options.nr_targets * sizeof(*options.targets));
	return 0;
}

/* The claim comes first, since only then does the module know what firmware holds. */
static int claim_and_plan(struct pmulab_passes *passes)
{
	struct pmulab_options claim = { .scope = PMULAB_SCOPE_CLAIM };
	uint64_t busy = 0;

	passes->claim = pmulab_open_raw(NULL, 0, &claim);
	if (!passes->claim)
		return -errno;

	for (unsigned int i = 0; i < passes->nr_targets; i++) {
		int err;

		passes->options.target = passes->targets[i];
		err = pmulab_query(&passes->options, NULL, &passes->pool);
		if (err)
			return err;
		busy |= passes->pool.busy;
	}
	passes->pool.busy = busy;
	passes->plan = pmulab_bundle_plan(passes->bundle, passes->options.scope, &passes->pool);
	return passes->plan ? 0 : -errno;
}

struct pmulab_passes *pmulab_passes_open(const struct pmulab_bundle *bundle,
					 const struct pmulab_passes_options *options)
{
	struct pmulab_passes *passes = calloc(1, sizeof(*passes));
	int err;

	if (!passes) {
		pmulab_fail(ENOMEM, "out of memory");
		return NULL;
	}
	passes->bundle = bundle;
	pmulab_bundle_columns(bundle, &passes->nr_columns);
	pmulab_bundle_events(bundle, &passes->nr_events);

	err = choose_targets(passes, options ? *options : (struct pmulab_passes_options){});
	if (!err)
		err = claim_and_plan(passes);
	if (!err)
		err = pmulab_ledgers_init(passes);
	if (!err)
		return passes;

	pmulab_passes_close(passes);
	errno = -err;
	return NULL;
}

void pmulab_passes_close(struct pmulab_passes *passes)
{
	if (!passes)
		return;
	pmulab_close(passes->claim);
	if (passes->plan)
		pmulab_plan_free(passes->plan);
	pmulab_arena_free(&passes->arena);
	free(passes);
}

unsigned int pmulab_passes_count(const struct pmulab_passes *passes)
{
	const struct pmulab_encoding *events, *some[PMULAB_MAX_EVENTS];
	struct pmulab_placement placements[PMULAB_MAX_EVENTS];
	unsigned int all, n;

	if (passes->plan->nr_passes == 1)
		return 1;

	events = pmulab_bundle_events(passes->bundle, &all);
	n = MIN(all, PMULAB_MAX_EVENTS);
	for (unsigned int i = 0; i < n; i++)
		some[i] = &events[i];
	if (pmulab_match(some, n, &passes->pool, placements))
		pmulab_explain_clash(some, n, &passes->pool);
	else
		pmulab_fail(ENOSPC, "%u events cannot be counted at once", all);
	return passes->plan->nr_passes;
}

static int on_every_context(struct pmulab_passes *passes, int (*action)(struct pmulab *))
{
	int err = 0;

	if (!passes->running)
		return pmulab_fail(EINVAL, "no pass is running");
	for (unsigned int i = 0; i < passes->nr_targets && !err; i++) {
		err = action(passes->contexts[i]);
		/* The context has ended, and its counts say why. */
		if (err == -ESRCH)
			err = 0;
	}
	return err;
}

int pmulab_passes_start(struct pmulab_passes *passes)
{
	if (!passes->started_ns)
		passes->started_ns = pmulab_machine_now_ns();
	return on_every_context(passes, pmulab_start);
}

int pmulab_passes_stop(struct pmulab_passes *passes)
{
	int err = on_every_context(passes, pmulab_stop);

	if (passes->started_ns)
		passes->elapsed_ns += pmulab_machine_now_ns() - passes->started_ns;
	passes->started_ns = 0;
	return err;
}

struct pmulab *pmulab_passes_context(struct pmulab_passes *passes, unsigned int i)
{
	return i < passes->nr_targets ? passes->contexts[i] : NULL;
}

void pmulab_passes_set_items(struct pmulab_passes *passes, uint64_t items)
{
	passes->items = items;
}

static int open_contexts(struct pmulab_passes *passes)
{
	const struct pmulab_pass *pass = &passes->plan->passes[passes->pass];
	struct pmulab_options options = passes->options;

	options.flags |= PMULAB_PROGRAM_STOPPED;
	for (unsigned int i = 0; i < passes->nr_targets; i++) {
		options.target = passes->targets[i];
		passes->contexts[i] = pmulab_open_raw(pass->encodings, pass->nr_events, &options);
		if (!passes->contexts[i])
			return -errno;
	}
	passes->running = true;
	return 0;
}

static int count_work(struct pmulab_passes *passes, pmulab_work_fn *work, void *arg)
{
	int verdict, err = 0;

	passes->elapsed_ns = 0;
	if (!(passes->options.flags & PMULAB_PROGRAM_STOPPED))
		err = pmulab_passes_start(passes);
	if (err)
		return err;

	verdict = work(passes, passes->pass, arg);
	if (verdict < 0)
		return verdict;
	return pmulab_passes_stop(passes) ?: pmulab_ledgers_record(passes) ?: verdict;
}

static int run_pass(struct pmulab_passes *passes, pmulab_work_fn *work, void *arg)
{
	int verdict = open_contexts(passes) ?: count_work(passes, work, arg);

	passes->running = false;
	for (unsigned int i = 0; i < passes->nr_targets; i++) {
		pmulab_close(passes->contexts[i]);
		passes->contexts[i] = NULL;
	}
	return verdict;
}

int pmulab_passes_run(struct pmulab_passes *passes, pmulab_work_fn *work, void *arg)
{
	int verdict = 0;

	if (passes->running)
		return pmulab_fail(EDEADLK, "the passes are already running");

	for (passes->pass = 0; passes->pass < passes->plan->nr_passes && !verdict; passes->pass++) {
		pmulab_ledgers_begin(passes);
		passes->started_ns = 0;
		verdict = run_pass(passes, work, arg);
	}
	if (verdict < 0 || passes->pass < passes->plan->nr_passes)
		return verdict;
	return pmulab_ledgers_end_round(passes) ?: verdict;
}
