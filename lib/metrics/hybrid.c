// SPDX-License-Identifier: MIT
/*
 * An event holds its counter on every core type, even where it is not counted.
 * So events of different types are made one, where that saves a second pass.
 */
#include <errno.h>
#include <string.h>

#include "columns.h"

#define MAX_FOLDED (PMULAB_MAX_CORE_TYPES * PMULAB_MAX_EVENTS)

static bool can_fold(const struct pmulab_encoding *a, const struct pmulab_encoding *b)
{
	uint64_t shared = PMULAB_GENERAL_MASK;

	if ((a->flags ^ b->flags) & ~PMULAB_NOTES)
		return false;
	for_each_core_type(type, ~0U) {
		uint64_t first = a->form[type].counters, second = b->form[type].counters;

		/* What has a fixed counter is better left there. */
		if ((first && second) || (first | second) & ~PMULAB_GENERAL_MASK)
			return false;
		shared &= (first | second) ?: ~0ULL;
	}
	return shared;
}

static int fold(struct arena *arena, struct pmulab_encoding *into,
		const struct pmulab_encoding *event)
{
	for_each_core_type(type, ~0U) {
		if (event->form[type].counters)
			into->form[type] = event->form[type];
	}
	into->name = pmulab_arena_printf(arena, "%s+%s", into->name, event->name);
	return into->name ? 0 : -ENOMEM;
}

int pmulab_fold_core_types(struct pmulab_bundle *bundle, struct input **needed)
{
	struct pmulab_encoding folded[PMULAB_MAX_EVENTS];
	unsigned int place[MAX_FOLDED], n = 0;
	struct pmulab_pool pool;

	if (__builtin_popcount(bundle->core_types) == 1 || bundle->nr_events > MAX_FOLDED)
		return 0;
	/* A plain count is shown under its own name. */
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		if (bundle->recipes[i].root->op == OP_EVENT)
			return 0;
	}
	pmulab_names_pool(&bundle->names, &pool);
	if (pmulab_events_fit(bundle->events, NULL, bundle->nr_events, &pool))
		return 0;

	for (unsigned int i = 0; i < bundle->nr_events; i++) {
		unsigned int j = 0;

		while (j < n && !can_fold(&folded[j], &bundle->events[i]))
			j++;
		place[i] = j;
		if (j == PMULAB_MAX_EVENTS)
			return 0;
		if (j == n)
			folded[n++] = bundle->events[i];
		else if (fold(&bundle->graph.arena, &folded[j], &bundle->events[i]))
			return -ENOMEM;
	}
	if (!pmulab_events_fit(folded, NULL, n, &pool))
		return 0;

	for (unsigned int i = 0; i < bundle->nr_events; i++)
		needed[i]->index = place[i];
	memcpy(bundle->events, folded, n * sizeof(*folded));
	bundle->nr_events = n;
	return 0;
}
