/* SPDX-License-Identifier: MIT */
/*
 * Reading a top-down tree. To get one, give pmulab_bundle_open() a level, or
 * the bundle "topdown", which goes as deep as one pass allows.
 *
 * Nodes have the names of perf without "tma_", and are percentages. Level 1 is
 * frontend_bound, bad_speculation, backend_bound and retiring; AMD adds
 * smt_contention.
 */
#ifndef PMULAB_TOPDOWN_H
#define PMULAB_TOPDOWN_H

#include <pmulab/passes.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/**
 * pmulab_topdown_bottleneck() - find what limits the work
 * @bundle: a bundle with top-down nodes
 * @values: its values
 * @core_type: which tree of a hybrid CPU; PMULAB_CORE_MAIN on any other
 *
 * It takes the largest loss at the top, or retiring if no loss reaches a tenth
 * of the slots, and then the largest child for as long as all have a sound
 * value. The node's parents are the rest of the limiting branch.
 *
 * Return: a column, or -1 if the top has no sound values.
 */
int pmulab_topdown_bottleneck(const struct pmulab_bundle *bundle, const struct pmulab_value *values,
			      unsigned int core_type);

/**
 * pmulab_topdown_advice() - suggest what to measure next
 * @bundle: a bundle with top-down nodes
 * @column: a node
 *
 * Return: the name of a shipped bundle that works on this CPU and looks into
 * the node or its nearest parent, or NULL.
 */
const char *pmulab_topdown_advice(const struct pmulab_bundle *bundle, int column);

/**
 * pmulab_topdown_drill() - measure level 1, then only what is under the bottleneck
 * @request: the CPU, flags and modes; its level is the deepest to go to, or 0
 * @options: as for pmulab_passes_open(); one claim is held throughout
 * @work: as for pmulab_passes_run(); if it returns above 0 or -ECANCELED, the tree ends there
 * @arg: for @work
 * @values: out: a value for each column, to be freed with free()
 * @summary: out: all the runs together, or NULL
 *
 * Return: a bundle whose columns are the nodes that were measured, or NULL.
 */
struct pmulab_bundle *pmulab_topdown_drill(const struct pmulab_request *request,
					   const struct pmulab_passes_options *options,
					   pmulab_work_fn *work, void *arg,
					   struct pmulab_value **values,
					   struct pmulab_passes_summary *summary);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_TOPDOWN_H */
