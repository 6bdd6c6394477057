/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_MEASURE_SNIPPET_REPORT_H
#define PMULAB_MEASURE_SNIPPET_REPORT_H

#include <pmulab/events.h>
#include <pmulab/plan.h>
#include <pmulab/snippet.h>

#include "measure/snippet-sampler.h"

struct snippet_result {
	struct snippet_result *next;
	char *name;
	unsigned int copies;
	unsigned int batch;
	unsigned int samples; /* in all passes, the dropped ones too */
	unsigned int dropped;
	uint64_t resolution; /* of PERF_METRICS */
	struct estimate time;
	struct estimate events[]; /* the bundle's */
};

struct snippet_setup {
	struct pmulab_cpu *cpu;
	struct pmulab_bundle *bundle;
	struct pmulab_plan *plan;
	int core_type; /* on a hybrid, where they run; otherwise -1 */
};

/* A report of a list of results, or NULL */
struct pmulab_report *pmulab_snippet_results_report(const struct snippet_setup *setup,
						    const struct snippet_result *results);

#endif
