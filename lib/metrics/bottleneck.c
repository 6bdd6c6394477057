// SPDX-License-Identifier: MIT
#include <pmulab/topdown.h>
#include <string.h>

#include "tree.h"

/* In percent of the slots. With no loss this large, the work itself is what limits. */
#define NOTABLE_LOSS 10

static int largest_child(const struct pmulab_bundle *bundle, const struct pmulab_value *values,
			 unsigned int core_type, int parent)
{
	int largest = -1, retiring = -1;

	for (int i = parent + 1; i < (int)bundle->nr_columns; i++) {
		const struct pmulab_column *column = &bundle->columns[i];
		enum pmulab_status status = values[i].status;

		if (!column->level || column->parent != parent ||
		    (column->core_type != PMULAB_ALL_CORES && column->core_type != (int)core_type))
			continue;
		/* Deep formulas divide by events that need not occur at all. */
		if (column->level > 1 &&
		    (status == PMULAB_UNDEFINED || status == PMULAB_NOT_SUPPORTED))
			continue;
		if (status >= PMULAB_OUT_OF_RANGE)
			return -1;

		if (!strcmp(column->name, "retiring"))
			retiring = i;
		else if (values[i].number > (largest < 0 ? 0 : values[largest].number))
			largest = i;
	}
	if (retiring >= 0 && (largest < 0 || values[largest].number < NOTABLE_LOSS))
		return retiring;
	return largest;
}

int pmulab_topdown_bottleneck(const struct pmulab_bundle *bundle, const struct pmulab_value *values,
			      unsigned int core_type)
{
	int node = -1, child;

	while ((child = largest_child(bundle, values, core_type, node)) >= 0)
		node = child;
	return node;
}

static bool works(const struct pmulab_bundle *bundle, int core_type, const char *name)
{
	struct pmulab_request request = {
		.cpu = bundle->names.cpu,
		.bundle = name,
		.core_types = core_type == PMULAB_ALL_CORES ? bundle->core_types : 1U << core_type,
	};
	struct pmulab_bundle *trial = pmulab_bundle_open(&request);
	bool opened = trial;

	pmulab_bundle_close(trial);
	return opened;
}

const char *pmulab_topdown_advice(const struct pmulab_bundle *bundle, int column)
{
	while (column >= 0 && column < (int)bundle->nr_columns) {
		const struct pmulab_column *node = &bundle->columns[column];
		const struct common_node *common = pmulab_common_node(node->name);

		for (int i = 0; common && i < 2 && common->advice[i]; i++) {
			if (works(bundle, node->core_type, common->advice[i]))
				return common->advice[i];
		}
		column = node->parent;
	}
	return NULL;
}
