/* SPDX-License-Identifier: MIT */
/*
 * Which loops of a snippet to run, and what their counts say. It reads no counter.
 *
 * A sample is four runs: the code and its baseline, each for one round and for a
 * batch more. What it costs to start and end a run cancels between a loop's
 * two runs, and the loop's own instructions cancel between the two loops.
 */
#ifndef PMULAB_MEASURE_SNIPPET_SAMPLER_H
#define PMULAB_MEASURE_SNIPPET_SAMPLER_H

#include <stdbool.h>

#include <pmulab/core.h>

#define DEFAULT_SAMPLES 101

enum run {
	BASELINE_SHORT,
	BASELINE_LONG,
	CODE_SHORT,
	CODE_LONG,
	NR_RUNS
};

struct run_counts {
	uint64_t ns;
	uint64_t event[PMULAB_MAX_EVENTS];
};

struct sample {
	struct run_counts run[NR_RUNS];
	bool disturbed;
};

struct sampler {
	unsigned int batch;
	unsigned int nr_samples;
	bool is_sizing;
	bool may_grow;
	bool may_cut_samples;
	uint64_t fastest; /* of the tries at this size */
	int step; /* tries while sizing; then runs, below 0 in the warm-up */
	struct sample *samples;
	uint64_t *scratch;
};

/* What a batch of the code counts, and the scatter of its samples */
struct estimate {
	int64_t count;
	uint64_t noise;
};

/* Returns false without memory. */
bool pmulab_sampler_init(struct sampler *sampler, unsigned int nr_samples);
void pmulab_sampler_release(struct sampler *sampler);

/* Begin a snippet, with zero for each default; or another pass over the same one. */
void pmulab_sampler_begin(struct sampler *sampler, unsigned int batch, unsigned int nr_samples);
void pmulab_sampler_repeat(struct sampler *sampler);

/* The rounds of the next run, negative for the baseline; 0 once there are enough. */
long pmulab_sampler_rounds(const struct sampler *sampler);
void pmulab_sampler_add(struct sampler *sampler, const struct run_counts *counts);

/* Mark the samples that took far longer than most, and return how many they are. */
unsigned int pmulab_sampler_drop_disturbed(struct sampler *sampler);

#define SAMPLER_TIME (-1)

/* For an event of the pass, or SAMPLER_TIME */
struct estimate pmulab_sampler_estimate(struct sampler *sampler, int event);

#endif
