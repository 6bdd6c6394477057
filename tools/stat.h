/* SPDX-License-Identifier: MIT */
/* What stat.c counts and stat-print.c prints. */
#ifndef TOOLS_STAT_H
#define TOOLS_STAT_H

#include "job.h"

/**
 * struct counting - one use of stat
 * @job: the work; it comes first
 * @cpu: this machine's model
 * @bundle: the events and formulas
 * @out: where the results go
 * @separator: of fields, or NULL for a table
 * @json: whether to print JSON instead
 * @per_target: whether each CPU has its own rows
 * @show_inputs: whether the events behind formulas have rows too
 */
struct counting {
	struct job job;
	const struct pmulab_cpu *cpu;
	const struct pmulab_bundle *bundle;
	FILE *out;
	const char *separator;
	bool json;
	bool per_target;
	bool show_inputs;
};

void print_interval(struct job *job, struct pmulab_passes *passes, uint64_t elapsed_ns);
void print_totals(const struct counting *counting, struct pmulab_passes *passes);

#endif
