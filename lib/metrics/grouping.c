// SPDX-License-Identifier: MIT
/* Telling the planner which of a bundle's events belong together. */
#include <errno.h>

#include "columns.h"
#include "core/error.h"

struct grouping {
	struct arena arena;
	const struct pmulab_pool *pool;
	struct pmulab_encoding *events;
	struct pmulab_group *groups;
	unsigned int nr_groups;
};

bool pmulab_events_fit(const struct pmulab_encoding *events, const unsigned int *indices,
		       unsigned int n, const struct pmulab_pool *pool)
{
	const struct pmulab_encoding *chosen[PMULAB_MAX_EVENTS] = {};
	struct pmulab_placement placements[PMULAB_MAX_EVENTS];

	if (n > PMULAB_MAX_EVENTS)
		return false;
	for (unsigned int i = 0; i < n; i++)
		chosen[i] = &events[indices ? indices[i] : i];
	return !pmulab_match(chosen, n, pool, placements);
}

/* Braces are the user's word, so the planner refuses them if they do not fit. */
static int group_braces(struct grouping *grouping, const struct pmulab_bundle *bundle)
{
	for (unsigned int first = 0, end; first < bundle->nr_columns; first = end) {
		unsigned int braces = bundle->recipes[first].group, n = 0, *events;

		for (end = first; end < bundle->nr_columns && bundle->recipes[end].group == braces;
		     end++)
			n += bundle->columns[end].nr_inputs;
		if (!braces)
			continue;

		events = pmulab_arena_alloc(&grouping->arena, n, sizeof(*events));
		if (!events)
			return -ENOMEM;
		grouping->groups[grouping->nr_groups++] = (struct pmulab_group){ NULL, events, n };
		for (unsigned int i = first; i < end; i++) {
			for (unsigned int j = 0; j < bundle->columns[i].nr_inputs; j++)
				*events++ = bundle->columns[i].inputs[j];
		}
	}
	return 0;
}

/* A formula that cannot fit is left to several passes, and its value says so. */
static void group_formulas(struct grouping *grouping, const struct pmulab_bundle *bundle)
{
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		const struct pmulab_column *column = &bundle->columns[i];

		if (column->nr_inputs > 1 && !bundle->recipes[i].group &&
		    pmulab_events_fit(grouping->events, column->inputs, column->nr_inputs,
				      grouping->pool))
			grouping->groups[grouping->nr_groups++] = (struct pmulab_group){
				column->name, column->inputs, column->nr_inputs
			};
	}
}

static struct pmulab_plan *plan(struct grouping *grouping, const struct pmulab_bundle *bundle,
				unsigned int scope)
{
	unsigned int modes = scope == PMULAB_SCOPE_CPU ? PMULAB_MODES : PMULAB_USER;
	struct pmulab_plan_request request = { .nr_events = bundle->nr_events };
	struct pmulab_encoding witness;

	grouping->events = pmulab_arena_alloc(&grouping->arena, bundle->nr_events,
					      sizeof(*grouping->events));
	grouping->groups = pmulab_arena_alloc(&grouping->arena, bundle->nr_columns,
					      sizeof(*grouping->groups));
	if (!grouping->events || !grouping->groups)
		return NULL;

	for (unsigned int i = 0; i < bundle->nr_events; i++) {
		grouping->events[i] = bundle->events[i];
		if (!(bundle->events[i].flags & (PMULAB_MODES | PMULAB_UNCORE)))
			grouping->events[i].flags |= modes;
	}
	request.events = grouping->events;

	/* One pass needs no witness, which would take a counter from the program's own regions. */
	if (pmulab_events_fit(grouping->events, NULL, bundle->nr_events, grouping->pool))
		return pmulab_plan_passes(&request, grouping->pool);

	if (group_braces(grouping, bundle))
		return NULL;
	group_formulas(grouping, bundle);
	request.groups = grouping->groups;
	request.nr_groups = grouping->nr_groups;

	if (scope != PMULAB_SCOPE_PACKAGE &&
	    !pmulab_names_encode(&bundle->names, "instructions", bundle->core_types, &witness)) {
		if (!(witness.flags & PMULAB_MODES))
			witness.flags |= modes;
		request.witness = &witness;
	}
	return pmulab_plan_passes(&request, grouping->pool);
}

struct pmulab_plan *pmulab_bundle_plan(const struct pmulab_bundle *bundle, unsigned int scope,
				       const struct pmulab_pool *pool)
{
	struct grouping grouping = { .pool = pool };
	struct pmulab_plan *result = plan(&grouping, bundle, scope);

	pmulab_arena_free(&grouping.arena);
	return result;
}
