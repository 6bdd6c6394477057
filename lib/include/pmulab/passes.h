/* SPDX-License-Identifier: MIT */
/*
 * Count any number of events without multiplexing, by running the same work
 * once for each set of them that fits the counters.
 */
#ifndef PMULAB_PASSES_H
#define PMULAB_PASSES_H

#include <pmulab/bundle.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct pmulab_passes;

/**
 * struct pmulab_passes_options - whose work to count; all zero is this thread's
 * @scope: an &enum pmulab_scope. A bundle of uncore events is counted on every
 *	package unless this is PMULAB_SCOPE_PACKAGE.
 * @targets: the CPUs or packages of those scopes
 * @nr_targets: how many
 * @flags: with PMULAB_PROGRAM_STOPPED, the work calls pmulab_passes_start() itself
 */
struct pmulab_passes_options {
	unsigned int scope;
	const unsigned int *targets;
	unsigned int nr_targets;
	unsigned int flags;
};

/**
 * pmulab_passes_open() - claim the PMU and plan the passes
 * @bundle: what to count; it must outlive the passes
 * @options: or NULL
 *
 * The claim lasts until pmulab_passes_close(). Nothing is run yet.
 *
 * Return: a handle, or NULL; errno is EBUSY if the PMU is taken.
 */
struct pmulab_passes *pmulab_passes_open(const struct pmulab_bundle *bundle,
					 const struct pmulab_passes_options *options);
void pmulab_passes_close(struct pmulab_passes *passes);

/**
 * pmulab_passes_count() - how many times pmulab_passes_run() will do the work
 * @passes: the handle
 *
 * Return: at least 1. If it is more, pmulab_error() says which events clash.
 */
unsigned int pmulab_passes_count(const struct pmulab_passes *passes);

/**
 * typedef pmulab_work_fn - do the work once, while one pass counts
 * @passes: the handle
 * @pass: which pass, from 0
 * @arg: the caller's
 *
 * In command scope it starts the command from this thread and waits for it.
 *
 * Return: 0 to go on; above 0 to keep this pass's counts and stop; below 0 to
 * drop them and stop.
 */
typedef int pmulab_work_fn(struct pmulab_passes *passes, unsigned int pass, void *arg);

/**
 * pmulab_passes_run() - run every pass once; call it again to repeat
 * @passes: the handle
 * @work: what to measure
 * @arg: for @work
 *
 * Return: 0, what @work returned to stop, or -errno.
 */
int pmulab_passes_run(struct pmulab_passes *passes, pmulab_work_fn *work, void *arg);

/* For the work to call. Elapsed time runs only while counting. They return 0 or -errno. */
int pmulab_passes_start(struct pmulab_passes *passes);
int pmulab_passes_stop(struct pmulab_passes *passes);

/* For the work to call: the running pass's context on the i-th target */
struct pmulab *pmulab_passes_context(struct pmulab_passes *passes, unsigned int i);

/* How many items one run of the work handles, for "#items"; 0 until this is called */
void pmulab_passes_set_items(struct pmulab_passes *passes, uint64_t items);

#define PMULAB_ALL_TARGETS (-1)

/**
 * pmulab_passes_values() - get the results so far
 * @passes: the handle
 * @target: an index into the targets, or PMULAB_ALL_TARGETS for their sum
 * @columns: out: a value for each of the bundle's columns, or NULL
 * @events: out: the raw count of each of its events, or NULL
 *
 * After repeats, counts are means and formulas are of those means. What belongs
 * to a pass that never ran is not counted.
 *
 * Return: 0 or -errno.
 */
int pmulab_passes_values(const struct pmulab_passes *passes, int target,
			 struct pmulab_value *columns, struct pmulab_value *events);

/* For the work to call: the same, for the time since its last call with this target */
int pmulab_passes_interval(struct pmulab_passes *passes, int target, struct pmulab_value *columns,
			   struct pmulab_value *events);

/**
 * struct pmulab_passes_summary - how the runs went
 * @runs: how often the work ran and was counted, all passes together
 * @elapsed: seconds in one run
 * @counted_ns: how long the scope ran in one run, by &enum pmulab_core_type
 * @witnessed: how many passes counted instructions, as a witness
 * @drift: how far those counts differ, in percent of the least; 0 with one
 *	pass, and not counted if fewer than two of several have the witness
 */
struct pmulab_passes_summary {
	unsigned int runs;
	struct pmulab_value elapsed;
	uint64_t counted_ns[PMULAB_MAX_CORE_TYPES];
	unsigned int witnessed;
	struct pmulab_value drift;
};

void pmulab_passes_summarize(const struct pmulab_passes *passes,
			     struct pmulab_passes_summary *summary);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_PASSES_H */
