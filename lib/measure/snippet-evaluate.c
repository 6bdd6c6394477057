// SPDX-License-Identifier: MIT
/* The values of one run. Evaluating twice as many runs shows which formulas grow with them. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include <pmulab/snippet.h>

#include "core/error.h"
#include "metrics/evaluate.h"

static int evaluate_twice_as_many(const struct pmulab_bundle *bundle, struct pmulab_sample sample,
				  struct pmulab_value *values)
{
	struct pmulab_count *counts;
	uint64_t *totals;
	unsigned int n;
	int err;

	pmulab_bundle_events(bundle, &n);
	counts = calloc(n + 1, sizeof(*counts) + sizeof(*totals));
	if (!counts)
		return pmulab_fail(ENOMEM, "no memory for the values");
	totals = (uint64_t *)(counts + n);
	for (int copy = 0; copy < 2 && sample.counts; copy++)
		pmulab_add_counts(counts, sample.counts, n, 1);
	for (unsigned int i = 0; i < n && !sample.counts; i++)
		totals[i] = 2 * sample.totals[i];

	sample.counts = sample.counts ? counts : NULL;
	sample.totals = totals;
	sample.calls *= 2;
	sample.items *= 2;
	sample.elapsed_ns *= 2;
	sample.resolution *= 2;
	err = pmulab_bundle_evaluate(bundle, &sample, values);
	free(counts);
	return err;
}

int pmulab_evaluate_per_run(const struct pmulab_bundle *bundle, const struct pmulab_sample *sample,
			    struct pmulab_value *values)
{
	struct pmulab_value *doubled;
	unsigned int n;
	int err;

	pmulab_bundle_columns(bundle, &n);
	doubled = calloc(n + 1, sizeof(*doubled));
	if (!doubled)
		return pmulab_fail(ENOMEM, "no memory for the values");
	err = evaluate_twice_as_many(bundle, *sample, doubled);
	if (!err)
		err = pmulab_bundle_evaluate(bundle, sample, values);

	for (unsigned int i = 0; i < n && !err; i++) {
		if (sample->calls > 1 && fabs(doubled[i].number) > 1.5 * fabs(values[i].number)) {
			values[i].number /= (double)sample->calls;
			values[i].error /= (double)sample->calls;
			values[i].is_count = 0;
		}
	}
	free(doubled);
	return err;
}
