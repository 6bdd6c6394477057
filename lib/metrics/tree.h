/* SPDX-License-Identifier: MIT */
/* Choosing nodes of the top-down tree, and making columns of them. */
#ifndef PMULAB_METRICS_TREE_H
#define PMULAB_METRICS_TREE_H

#include "columns.h"

enum tree_part {
	TREE_TO_LEVEL,
	TREE_ONE_PASS, /* level 1, and what fits beside it of level 2 */
	TREE_BELOW, /* what is below @node, to @level or else just its children */
	TREE_BRANCH, /* level 1, and the children of @node and of all above it */
};

struct tree_choice {
	enum tree_part part;
	unsigned int level;
	const char *node[PMULAB_MAX_CORE_TYPES]; /* NULL for none on that core type */
};

int pmulab_tree_add(struct pmulab_bundle *bundle, const struct tree_choice *choice);

/* A metric's level in the tree, or 0 */
unsigned int pmulab_tree_level(const struct pmulab_metric_info *info);

/* What we know of the nodes that most CPUs have */
struct common_node {
	const char *name;
	const char *parent; /* where topdown.bundle can stand in for the catalog */
	const char *about;
	const char *advice[2];
};

const struct common_node *pmulab_common_node(const char *name);

#endif
