// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/param.h>

#include "measure/snippet-sampler.h"

/* Long enough to drown the reads, and short enough that few batches meet an interrupt */
#define BATCH_NS 20000
#define MAX_BATCH 16384
#define TRIES_PER_SIZE 3
#define BUDGET_NS 500000000
#define FEWEST_SAMPLES 5
/* Runs that are alike to within a clock's step would otherwise make outliers of the rest. */
#define SLACK_NS 100

bool pmulab_sampler_init(struct sampler *sampler, unsigned int nr_samples)
{
	sampler->samples = calloc(nr_samples, sizeof(*sampler->samples));
	sampler->scratch = calloc(nr_samples, sizeof(*sampler->scratch));
	return sampler->samples && sampler->scratch;
}

void pmulab_sampler_release(struct sampler *sampler)
{
	free(sampler->samples);
	free(sampler->scratch);
}

void pmulab_sampler_begin(struct sampler *sampler, unsigned int batch, unsigned int nr_samples)
{
	sampler->batch = batch ? batch : 1;
	sampler->may_grow = !batch;
	sampler->nr_samples = nr_samples ? nr_samples : DEFAULT_SAMPLES;
	sampler->may_cut_samples = !nr_samples;
	sampler->is_sizing = true;
	sampler->fastest = UINT64_MAX;
	sampler->step = 0;
}

void pmulab_sampler_repeat(struct sampler *sampler)
{
	sampler->step = -NR_RUNS * (int)(1 + sampler->nr_samples / 10);
}

static enum run next_run(const struct sampler *sampler)
{
	return sampler->is_sizing ? CODE_LONG : (unsigned int)sampler->step % NR_RUNS;
}

long pmulab_sampler_rounds(const struct sampler *sampler)
{
	enum run run = next_run(sampler);
	long rounds = run == BASELINE_LONG || run == CODE_LONG ? 1 + (long)sampler->batch : 1;

	if (!sampler->is_sizing && sampler->step == NR_RUNS * (int)sampler->nr_samples)
		return 0;
	return run >= CODE_SHORT ? rounds : -rounds;
}

static void add_try(struct sampler *sampler, uint64_t ns)
{
	sampler->fastest = MIN(sampler->fastest, ns);
	if (++sampler->step < TRIES_PER_SIZE)
		return;

	if (sampler->may_grow && sampler->fastest < BATCH_NS && sampler->batch < MAX_BATCH) {
		sampler->batch *= 2;
		sampler->fastest = UINT64_MAX;
		sampler->step = 0;
		return;
	}
	if (sampler->may_cut_samples && sampler->fastest > BUDGET_NS / DEFAULT_SAMPLES)
		sampler->nr_samples = MAX(BUDGET_NS / sampler->fastest, FEWEST_SAMPLES);
	sampler->is_sizing = false;
	pmulab_sampler_repeat(sampler);
}

void pmulab_sampler_add(struct sampler *sampler, const struct run_counts *counts)
{
	if (sampler->is_sizing) {
		add_try(sampler, counts->ns);
		return;
	}
	if (sampler->step >= 0) {
		struct sample *sample = &sampler->samples[sampler->step / NR_RUNS];

		sample->run[next_run(sampler)] = *counts;
		sample->disturbed = false;
	}
	sampler->step++;
}

struct quartiles {
	uint64_t lower, median, upper;
};

static int ascending(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

/* Of the samples that are not marked */
static struct quartiles quartiles_of(struct sampler *sampler, enum run run, int event)
{
	uint64_t *sorted = sampler->scratch;
	size_t n = 0, quarter;

	for (unsigned int i = 0; i < sampler->nr_samples; i++) {
		const struct run_counts *counts = &sampler->samples[i].run[run];

		if (!sampler->samples[i].disturbed)
			sorted[n++] = event == SAMPLER_TIME ? counts->ns : counts->event[event];
	}
	qsort(sorted, n, sizeof(*sorted), ascending);
	quarter = (n - 1) / 4;
	return (struct quartiles){ sorted[quarter], sorted[(n - 1) / 2], sorted[n - 1 - quarter] };
}

/* Tukey's outer fence. Each kind of run drops under a quarter, so some samples remain. */
unsigned int pmulab_sampler_drop_disturbed(struct sampler *sampler)
{
	unsigned int dropped = 0;
	uint64_t fence[NR_RUNS];

	for (enum run run = 0; run < NR_RUNS; run++) {
		struct quartiles time = quartiles_of(sampler, run, SAMPLER_TIME);

		fence[run] = time.upper + 3 * (time.upper - time.lower) + SLACK_NS;
	}
	for (unsigned int i = 0; i < sampler->nr_samples; i++) {
		struct sample *sample = &sampler->samples[i];

		for (enum run run = 0; run < NR_RUNS; run++)
			sample->disturbed |= sample->run[run].ns > fence[run];
		dropped += sample->disturbed;
	}
	return dropped;
}

struct estimate pmulab_sampler_estimate(struct sampler *sampler, int event)
{
	struct estimate estimate = {};

	for (enum run run = 0; run < NR_RUNS; run++) {
		struct quartiles counts = quartiles_of(sampler, run, event);
		bool adds = run == CODE_LONG || run == BASELINE_SHORT;

		estimate.count += adds ? (int64_t)counts.median : -(int64_t)counts.median;
		estimate.noise = MAX(estimate.noise, (counts.upper - counts.lower) / 2);
	}
	return estimate;
}
