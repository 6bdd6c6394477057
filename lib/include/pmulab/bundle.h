/* SPDX-License-Identifier: MIT */
/*
 * Bundles: the events to count on one CPU model, and the formulas that turn
 * their counts into values. They need no device. An open bundle never changes,
 * so any number of threads may use it.
 */
#ifndef PMULAB_BUNDLE_H
#define PMULAB_BUNDLE_H

#include <pmulab/plan.h>
#include <pmulab/value.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct pmulab_bundle;
struct pmulab_cpu;

/*
 * For short regions: general counters stand in for PERF_METRICS where they can,
 * and a hybrid's events keep to the counters that rdpmc can read.
 */
#define PMULAB_BUNDLE_SHORT 0x01
/* Events may count the SMT sibling too, which needs CAP_PERFMON and often more passes. */
#define PMULAB_BUNDLE_ANY_THREAD 0x02
/* The counts will be sums over both threads of each core. It implies the flag above. */
#define PMULAB_BUNDLE_WHOLE_CORES 0x04
/* Take SMT as on or off, whatever this machine has. */
#define PMULAB_BUNDLE_SMT_ON 0x08
#define PMULAB_BUNDLE_SMT_OFF 0x10

#define PMULAB_TOPDOWN_MAX_LEVEL 6

/**
 * struct pmulab_request - what to measure; the parts add up, in this order
 * @cpu: the model, which must outlive the bundle; or NULL for this machine
 * @events: events and presets, derived ones too, with commas between
 * @bundle: the name of a bundle, or the path of its file
 * @metrics: perf's metrics and metric groups, with commas between
 * @topdown_level: top-down's nodes down to this level; 0 for none
 * @topdown_under: only the nodes below this one; with no level, its children
 * @flags: PMULAB_BUNDLE_*
 * @modes: PMULAB_USER and PMULAB_KERNEL for events that name no mode, or 0
 * @core_types: bit t is set to serve core type t; 0 for all that @cpu has
 *
 * @bundle is a path if it has a '/' or ends in ".bundle". A name is looked for
 * as NAME.bundle in the directories of PMULAB_BUNDLE_PATH, then among the
 * shipped bundles.
 */
struct pmulab_request {
	const struct pmulab_cpu *cpu;
	const char *events;
	const char *bundle;
	const char *metrics;
	unsigned int topdown_level;
	const char *topdown_under;
	unsigned int flags;
	unsigned int modes;
	unsigned int core_types;
};

/**
 * pmulab_bundle_open() - resolve a request
 * @request: what to measure
 *
 * Return: a bundle, or NULL. For a mistake in a file, pmulab_error() has the
 * file, the line and the cause.
 */
struct pmulab_bundle *pmulab_bundle_open(const struct pmulab_request *request);
void pmulab_bundle_close(struct pmulab_bundle *bundle);

/**
 * pmulab_shipped_bundle() - list the bundles that are compiled in
 * @i: from 0
 * @about: out: one line on its purpose, or NULL
 * @text: out: its file, or NULL
 *
 * Return: its name, or NULL past the last.
 */
const char *pmulab_shipped_bundle(unsigned int i, const char **about, const char **text);

/* The file's "about" line, or "" */
const char *pmulab_bundle_about(const struct pmulab_bundle *bundle);

/**
 * pmulab_bundle_events() - get the events to count
 * @bundle: the bundle
 * @n: out: how many; each is there once, and they may need several passes
 *
 * Return: encodings for pmulab_open_raw(), each with its name.
 */
const struct pmulab_encoding *pmulab_bundle_events(const struct pmulab_bundle *bundle,
						   unsigned int *n);

#define PMULAB_ALL_CORES (-1)

/**
 * struct pmulab_column - one of the values that a bundle gives
 * @name: for scripts; an event or a preset is named as it was typed
 * @heading: for people
 * @unit: "%", "MB/s" and so on, or ""
 * @about: what it means, or ""
 * @core_type: the &enum pmulab_core_type that it describes, or PMULAB_ALL_CORES.
 *	Only hybrid CPUs have the former, and then a name may come once per type.
 * @event: the index of the event if it is a plain count, otherwise -1
 * @level: its level in the top-down tree, otherwise 0
 * @parent: the column of its parent in that tree, or -1. Parents come first,
 *	and each is followed by all that is below it.
 * @per_call: whether it needs calls or items, which a command does not have
 * @nr_inputs: how many events it is made of
 * @inputs: their indices. They should share a pass.
 */
struct pmulab_column {
	const char *name;
	const char *heading;
	const char *unit;
	const char *about;
	int core_type;
	int event;
	unsigned int level;
	int parent;
	int per_call;
	unsigned int nr_inputs;
	const unsigned int *inputs;
};

/**
 * pmulab_bundle_columns() - describe a bundle's values
 * @bundle: the bundle
 * @n: out: how many
 *
 * Return: the columns, in the order of the request.
 */
const struct pmulab_column *pmulab_bundle_columns(const struct pmulab_bundle *bundle,
						  unsigned int *n);

/**
 * pmulab_bundle_plan() - split a bundle's events into passes
 * @bundle: the bundle, which must outlive the plan
 * @scope: the &enum pmulab_scope that they are for
 * @pool: the counters
 *
 * Each formula's inputs share a pass if they can. If there are several passes,
 * instructions are their witness.
 *
 * Return: as for pmulab_plan_passes().
 */
struct pmulab_plan *pmulab_bundle_plan(const struct pmulab_bundle *bundle, unsigned int scope,
				       const struct pmulab_pool *pool);

/**
 * struct pmulab_sample - what one pass counted
 * @counts: the bundle's events, as from pmulab_read_detail(); or NULL
 * @totals: without @counts, complete counts that are not split by core type.
 *	They serve a hybrid's per-type columns only if one type was requested.
 * @calls: "#calls" in formulas
 * @items: "#items"; both are 0 where there are none
 * @elapsed_ns: "duration_time"
 * @resolution: how many slots a count from PERF_METRICS may be off by: the sum
 *	of pmulab_metrics_resolution() over the reads that it came from
 */
struct pmulab_sample {
	const struct pmulab_count *counts;
	const uint64_t *totals;
	uint64_t calls;
	uint64_t items;
	uint64_t elapsed_ns;
	uint64_t resolution;
};

/**
 * pmulab_bundle_evaluate() - turn counts into values
 * @bundle: the bundle
 * @sample: the counts
 * @values: out: one for each column
 *
 * Return: 0 or -ENOMEM. What is wrong with a value is in its status.
 */
int pmulab_bundle_evaluate(const struct pmulab_bundle *bundle, const struct pmulab_sample *sample,
			   struct pmulab_value *values);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_BUNDLE_H */
