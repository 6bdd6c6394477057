/* SPDX-License-Identifier: MIT */
/* A measured top-down tree, and the ways to show it. */
#ifndef TOOLS_TREE_H
#define TOOLS_TREE_H

#include <math.h>
#include <pmulab/events.h>

#include "job.h"

/**
 * struct tree - the nodes of one core type
 * @core: its PMU's name on a hybrid CPU, otherwise NULL
 * @time_share: the part of the counted time that was spent there, in percent
 * @nodes: their columns, parents first
 * @nr_nodes: how many
 * @bottleneck: a column, or -1
 * @advice: the bundle to run next, or NULL
 */
struct tree {
	const char *core;
	double time_share;
	int *nodes;
	unsigned int nr_nodes;
	int bottleneck;
	const char *advice;
};

/* @trees has the core type that ran longest first. @counts are the raw events, or NULL. */
struct analysis {
	const struct job *job;
	const struct pmulab_cpu *cpu;
	const struct pmulab_bundle *bundle;
	const struct pmulab_column *columns;
	struct pmulab_value *values;
	struct pmulab_value *counts;
	struct pmulab_passes_summary summary;
	const char *mode;
	struct tree trees[PMULAB_MAX_CORE_TYPES];
	unsigned int nr_trees;
};

/* Whether a column is the bottleneck or above it */
static inline bool is_limiting(const struct analysis *analysis, const struct tree *tree, int column)
{
	int node = tree->bottleneck;

	while (node >= 0 && node != column)
		node = analysis->columns[node].parent;
	return node >= 0;
}

/* The part of a whole bar that a node fills. An impossible value gets none. */
static inline double bar_share(const struct pmulab_value *value)
{
	return value->status < PMULAB_OUT_OF_RANGE ? fmin(fmax(value->number / 100, 0), 1) : 0;
}

void print_trees(FILE *out, const struct analysis *analysis);
json_t *json_trees(const struct analysis *analysis);
void draw_trees(FILE *out, const struct analysis *analysis);

#endif
