/* SPDX-License-Identifier: MIT */
/* A bundle as it is built, column by column. */
#ifndef PMULAB_METRICS_COLUMNS_H
#define PMULAB_METRICS_COLUMNS_H

#include <pmulab/bundle.h>
#include <pmulab/plan.h>

#include "names.h"

enum range {
	RANGE_ANY,
	RANGE_NOT_NEGATIVE,
	RANGE_SHARE, /* from 0 to 100 */
};

/* How a column's value is made */
struct recipe {
	const struct node *root;
	double scale;
	enum range range;
	unsigned int whole; /* if not 0, the columns with this number add up to 100 */
	unsigned int group; /* if not 0, the braces that it stood in */
};

struct pmulab_bundle {
	struct graph graph;
	struct names names;
	struct pmulab_cpu *own_cpu;
	const char *about;
	unsigned int core_types;

	unsigned int nr_columns;
	unsigned int nr_wholes;
	unsigned int nr_groups;
	struct pmulab_column *columns;
	struct recipe *recipes;

	unsigned int nr_events;
	struct pmulab_encoding *events;
};

/* The @core_type for a column that was compiled for @type */
static inline int column_core_type(const struct pmulab_bundle *bundle, unsigned int type)
{
	return bundle->core_types == 1U << type ? PMULAB_ALL_CORES : (int)type;
}

/* Append a column, with copies of its strings. Return its index or -errno. */
int pmulab_columns_add(struct pmulab_bundle *bundle, struct pmulab_column column,
		       struct recipe recipe);

/* Work out which events the columns need. */
int pmulab_columns_finish(struct pmulab_bundle *bundle);

/* Whether some of @events fit the counters at once: those at @indices, or with NULL the first */
bool pmulab_events_fit(const struct pmulab_encoding *events, const unsigned int *indices,
		       unsigned int n, const struct pmulab_pool *pool);

/* @needed has the input of each event, whose index this may change. */
int pmulab_fold_core_types(struct pmulab_bundle *bundle, struct input **needed);

#endif
