/* SPDX-License-Identifier: MIT */
/* What the names in formulas stand for, on one CPU. */
#ifndef PMULAB_METRICS_NAMES_H
#define PMULAB_METRICS_NAMES_H

#include <pmulab/events.h>

#include "graph.h"
#include "source.h"

#define MAX_NAMES 8192

struct names {
	struct graph *graph;
	const struct pmulab_cpu *cpu;
	unsigned int flags; /* PMULAB_BUNDLE_* */
	unsigned int modes; /* for events that name none */
	unsigned int core_type; /* the one that is being compiled for */
	void *known;
	unsigned int nr_known;
	bool blamed; /* the message already says where the mistake is */
};

/* The model's counters; on this machine, those that the module has free */
void pmulab_names_pool(const struct names *names, struct pmulab_pool *pool);

/* pmulab_encode() with the default modes, for an event that @core_types can count */
int pmulab_names_encode(const struct names *names, const char *name, unsigned int core_types,
			struct pmulab_encoding *encoding);

/* Compile a name as a formula in @source would see it, or with NULL the catalog's. */
const struct node *pmulab_names_resolve(struct names *names, const struct source *source,
					const char *name);

/* Compile one of the catalog's metrics. */
const struct node *pmulab_names_metric(struct names *names, const struct pmulab_metric_info *info);

/* Let the formulas of @source use @name, unless it defines that itself. */
int pmulab_names_offer(struct names *names, const struct source *source, const char *name,
		       const struct node *node);

/* Whether a definition ends in "or none" */
bool pmulab_names_optional(const struct statement *definition);

#endif
