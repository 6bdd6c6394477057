// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "columns.h"
#include "core/error.h"

#define MAX_COLUMNS PMULAB_MAX_PLAN_EVENTS

static int make_room(struct pmulab_bundle *bundle)
{
	unsigned int n = bundle->nr_columns, room = n ? 2 * n : 1;
	struct pmulab_column *columns;
	struct recipe *recipes;

	if (n == MAX_COLUMNS)
		return pmulab_fail(E2BIG, "more than %d events and metrics", MAX_COLUMNS);
	if (n & (n - 1))
		return 0;

	columns = reallocarray(bundle->columns, room, sizeof(*columns));
	if (columns)
		bundle->columns = columns;
	recipes = reallocarray(bundle->recipes, room, sizeof(*recipes));
	if (recipes)
		bundle->recipes = recipes;
	return columns && recipes ? 0 : pmulab_fail(ENOMEM, "out of memory");
}

static const char *copy(struct pmulab_bundle *bundle, const char *text)
{
	return text && *text ? pmulab_arena_printf(&bundle->graph.arena, "%s", text) : "";
}

int pmulab_columns_add(struct pmulab_bundle *bundle, struct pmulab_column column,
		       struct recipe recipe)
{
	int err = make_room(bundle);

	if (err)
		return err;

	column.name = copy(bundle, column.name);
	column.heading = column.heading ? copy(bundle, column.heading) : column.name;
	column.unit = copy(bundle, column.unit);
	column.about = copy(bundle, column.about);
	if (!column.name || !column.heading || !column.unit || !column.about)
		return -ENOMEM;
	if (!column.level)
		column.parent = -1;
	column.per_call = recipe.root->per_call;

	bundle->columns[bundle->nr_columns] = column;
	bundle->recipes[bundle->nr_columns] = recipe;
	return (int)bundle->nr_columns++;
}

static void note_inputs(struct pmulab_bundle *bundle, unsigned int index, struct reach *reach,
			struct input **needed)
{
	int type = bundle->columns[index].core_type;

	pmulab_reach_clear(reach);
	pmulab_reach_add(reach, bundle->recipes[index].root);
	for (unsigned int i = 0; i < reach->nr_inputs; i++) {
		struct input *input = reach->inputs[i];

		if (!input->core_types) {
			input->index = bundle->nr_events;
			needed[bundle->nr_events++] = input;
		}
		input->core_types |= type == PMULAB_ALL_CORES ? bundle->core_types : 1U << type;
	}
}

static int link_column(struct pmulab_bundle *bundle, unsigned int index, struct reach *reach)
{
	struct pmulab_column *column = &bundle->columns[index];
	const struct recipe *recipe = &bundle->recipes[index];
	unsigned int *inputs;

	pmulab_reach_clear(reach);
	pmulab_reach_add(reach, recipe->root);
	inputs = pmulab_arena_alloc(&bundle->graph.arena, reach->nr_inputs, sizeof(*inputs));
	if (!inputs)
		return -ENOMEM;
	for (unsigned int i = 0; i < reach->nr_inputs; i++)
		inputs[i] = reach->inputs[i]->index;

	column->inputs = inputs;
	column->nr_inputs = reach->nr_inputs;
	column->event = recipe->root->op == OP_EVENT && recipe->scale == 1 ? (int)inputs[0] : -1;
	return 0;
}

static int fail_without_events(const struct pmulab_bundle *bundle)
{
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		if (bundle->recipes[i].root->op == OP_MISSING)
			return pmulab_fail(ENOENT, "%s: %s", bundle->columns[i].name,
					   bundle->recipes[i].root->reason);
	}
	return pmulab_fail(EINVAL, "there is no event to count");
}

int pmulab_columns_finish(struct pmulab_bundle *bundle)
{
	struct graph *graph = &bundle->graph;
	struct input **needed = pmulab_arena_alloc(&graph->arena, graph->nr_nodes, sizeof(void *));
	struct reach reach;

	if (!needed || pmulab_reach_init(&reach, graph))
		return -ENOMEM;
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		note_inputs(bundle, i, &reach, needed);
	if (!bundle->nr_events)
		return fail_without_events(bundle);

	bundle->events = pmulab_arena_alloc(&graph->arena, bundle->nr_events,
					    sizeof(*bundle->events));
	if (!bundle->events)
		return -ENOMEM;
	for (unsigned int i = 0; i < bundle->nr_events; i++)
		bundle->events[i] = pmulab_encoding_for(&needed[i]->encoding,
							needed[i]->core_types);
	if (pmulab_fold_core_types(bundle, needed))
		return -ENOMEM;

	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		if (link_column(bundle, i, &reach))
			return -ENOMEM;
	}
	return 0;
}

const struct pmulab_encoding *pmulab_bundle_events(const struct pmulab_bundle *bundle,
						   unsigned int *n)
{
	*n = bundle->nr_events;
	return bundle->events;
}

const struct pmulab_column *pmulab_bundle_columns(const struct pmulab_bundle *bundle,
						  unsigned int *n)
{
	*n = bundle->nr_columns;
	return bundle->columns;
}
