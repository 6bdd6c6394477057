/* SPDX-License-Identifier: MIT */
/* What the files of the passes runner share. */
#ifndef PMULAB_MEASURE_PASSES_H
#define PMULAB_MEASURE_PASSES_H

#include <pmulab/passes.h>
#include <stdbool.h>

#include "metrics/arena.h"
#include "metrics/evaluate.h"

/* Welford's running mean and sum of squared deviations */
struct moments {
	unsigned int n;
	double mean;
	double squares;
};

/* Counts and times of every pass */
struct tally {
	struct pass_sample *passes;
	struct pmulab_count **counts; /* what each sample points to */
};

/* What one target has counted, or all of them together */
struct ledger {
	struct tally latest;
	struct tally sum;
	struct moments *moments; /* of each column, then of each event */
	struct pmulab_count *mark; /* where the last interval ended */
	uint64_t mark_ns;
};

struct pmulab_passes {
	struct arena arena;
	const struct pmulab_bundle *bundle;
	unsigned int nr_columns;
	unsigned int nr_events;
	struct pmulab_options options;
	unsigned int *targets;
	unsigned int nr_targets;
	struct pmulab *claim;
	struct pmulab_pool pool;
	struct pmulab_plan *plan;
	uint64_t items;

	/* The pass that is running */
	bool running;
	unsigned int pass;
	struct pmulab **contexts;
	uint64_t started_ns; /* 0 while it is stopped */
	uint64_t elapsed_ns;

	struct ledger *ledgers; /* one for each target; with several, one more for their sum */
	struct pmulab_value *scratch;
	struct moments elapsed;
};

int pmulab_ledgers_init(struct pmulab_passes *passes);

/* A pass is about to run. */
void pmulab_ledgers_begin(struct pmulab_passes *passes);

/* Read the running pass and enter it in the ledgers. */
int pmulab_ledgers_record(struct pmulab_passes *passes);

/* Every pass has now run once more. */
int pmulab_ledgers_end_round(struct pmulab_passes *passes);

#endif
