// SPDX-License-Identifier: MIT
/* Saying which events of a set clash, and over what. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/match.h"

/* Words joined as "a, b and c", short enough to leave a message room for its reason */
struct list {
	char text[640];
};

struct clash {
	const struct pmulab_encoding *events[PMULAB_MAX_EVENTS];
	unsigned int n;
	const struct pmulab_pool *pool;
};

static void append(struct list *list, const char *word, bool last)
{
	size_t used = strlen(list->text), room = sizeof(list->text) - used;
	const char *joint = last ? " and " : ", ";

	if ((size_t)snprintf(list->text + used, room, "%s%s", used ? joint : "", word) >= room)
		memcpy(list->text + sizeof(list->text) - 4, "...", 3);
}

static struct list name_counters(uint64_t counters)
{
	const char *noun = counters & (counters - 1) ? "counters " : "counter ";
	struct list list = { "" }, phrase;
	char name[16];

	if (counters & PMULAB_EXTRA_MASK)
		noun = "";
	for (; counters; counters &= counters - 1)
		append(&list, pmulab_counter_name(__builtin_ctzll(counters), name),
		       !(counters & (counters - 1)));
	snprintf(phrase.text, sizeof(phrase.text), "%s%.600s", noun, list.text);
	return phrase;
}

static struct list name_events(const struct pmulab_encoding *const *events, unsigned int n)
{
	struct list list = { "" };
	char raw[24];

	for (unsigned int i = 0; i < n; i++) {
		snprintf(raw, sizeof(raw), "r%" PRIx64, events[i]->form[0].config);
		append(&list, events[i]->name ?: raw, i == n - 1);
	}
	return list;
}

static bool fits(const struct pmulab_encoding *const *events, unsigned int n,
		 const struct pmulab_pool *pool)
{
	struct pmulab_placement placements[PMULAB_MAX_EVENTS];

	return !pmulab_match(events, n, pool, placements);
}

static int explain_unusable(const struct pmulab_encoding *event, const struct pmulab_pool *idle)
{
	struct list name = name_events(&event, 1);
	uint64_t allowed = 0, present = 0;

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		const struct pmulab_form *form = &event->form[type];
		char extra[16];

		if (!idle->counters[type] || !form->counters)
			continue;
		if (form->extra_register && !pmulab_usable_extras(event, idle, type))
			return pmulab_fail(EOPNOTSUPP,
					   "%s needs the %s register, which this PMU lacks",
					   name.text,
					   pmulab_counter_name(form->extra_register, extra));
		if (!(form->counters & idle->counters[type]))
			return pmulab_fail(EOPNOTSUPP, "%s counts only on %s, which this PMU lacks",
					   name.text, name_counters(form->counters).text);
		allowed |= form->counters;
		present |= form->counters & idle->counters[type];
	}
	if (!allowed)
		return pmulab_fail(EOPNOTSUPP, "no core of this CPU has the event %s", name.text);
	if (!(present & PMULAB_GENERAL_MASK))
		return pmulab_fail(
			EOPNOTSUPP,
			"%s counts only on %s, which cannot take its modifiers; drop them",
			name.text, name_counters(present).text);
	if (event->flags & PMULAB_PAIRED)
		return pmulab_fail(EOPNOTSUPP, "%s needs a pair of counters, and this PMU has none",
				   name.text);
	return pmulab_fail(EOPNOTSUPP,
			   "no one counter takes %s on every core type; name it for one type",
			   name.text);
}

/* Drop each event without which the others still clash. */
static void shrink(struct clash *clash)
{
	for (unsigned int i = clash->n; i--;) {
		struct clash rest = { .pool = clash->pool };

		for (unsigned int j = 0; j < clash->n; j++)
			if (j != i)
				rest.events[rest.n++] = clash->events[j];
		if (!fits(rest.events, rest.n, rest.pool))
			*clash = rest;
	}
}

/* Whether the events would fit with no @flags and, unless @extras, no extra values */
static bool fits_without(const struct clash *clash, uint32_t flags, bool extras)
{
	struct pmulab_encoding relaxed[PMULAB_MAX_EVENTS];
	const struct pmulab_encoding *events[PMULAB_MAX_EVENTS];

	for (unsigned int i = 0; i < clash->n; i++) {
		relaxed[i] = *clash->events[i];
		relaxed[i].flags &= ~flags;
		for (unsigned int type = 0; !extras && type < PMULAB_MAX_CORE_TYPES; type++)
			relaxed[i].form[type].extra = 0;
		events[i] = &relaxed[i];
	}
	return fits(events, clash->n, clash->pool);
}

/* The counters and extra registers that any of the events could have */
static uint64_t contested(const struct clash *clash, const struct pmulab_pool *pool)
{
	uint64_t all = 0;

	for (unsigned int i = 0; i < clash->n; i++) {
		const struct pmulab_encoding *event = clash->events[i];
		uint64_t usable = pmulab_usable_counters(event, pool);

		if (usable & PMULAB_METRIC_MASK)
			usable |= PMULAB_BIT(PMULAB_SLOTS);
		all |= event->flags & PMULAB_PAIRED ? usable * 3 : usable;
		for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
			if (pmulab_needs_extra(event, pool, type))
				all |= pmulab_usable_extras(event, pool, type);
	}
	return all;
}

static int explain_together(const struct clash *clash)
{
	struct list names = name_events(clash->events, clash->n), what;
	uint64_t wanted = contested(clash, clash->pool);
	const char *reason = "they have only ";

	what = name_counters(wanted & ~PMULAB_EXTRA_MASK);
	if (fits_without(clash, 0, false)) {
		reason = "they need different values in ";
		what = name_counters(wanted & PMULAB_EXTRA_MASK);
	} else if (wanted & PMULAB_METRIC_MASK && fits_without(clash, PMULAB_MODES, true)) {
		reason = "top-down metrics and slots share one mode, that of ";
		what = name_counters(PMULAB_BIT(PMULAB_SLOTS));
	} else if (fits_without(clash, PMULAB_ALONE, true)) {
		reason = "no other event may be on a general counter beside ";
		for (unsigned int i = 0; i < clash->n; i++)
			if (clash->events[i]->flags & PMULAB_ALONE)
				what = name_events(&clash->events[i], 1);
	} else if (fits_without(clash, PMULAB_PAIRED, true)) {
		reason = "some take two counters each, and they have only ";
	}
	return pmulab_fail(ENOSPC, "%s cannot be counted together: %s%s; use separate passes",
			   names.text, reason, what.text);
}

int pmulab_explain_clash(const struct pmulab_encoding *const *events, unsigned int n,
			 const struct pmulab_pool *pool)
{
	struct pmulab_pool idle = *pool;
	struct clash clash = { .n = n < PMULAB_MAX_EVENTS ? n : PMULAB_MAX_EVENTS };

	idle.busy = 0;
	for (unsigned int i = 0; i < n; i++)
		if (!fits(&events[i], 1, &idle))
			return explain_unusable(events[i], &idle);

	/* What would clash anyway is not the fault of whoever holds a counter. */
	clash.pool = fits(events, clash.n, &idle) ? pool : &idle;
	if (fits(events, clash.n, clash.pool))
		return pmulab_fail(ENOSPC, "%u events are too many for one set; the limit is %u", n,
				   PMULAB_MAX_EVENTS);

	for (unsigned int i = 0; i < clash.n; i++)
		clash.events[i] = events[i];
	shrink(&clash);
	if (clash.pool == &idle)
		return explain_together(&clash);
	return pmulab_fail(ENOSPC, "there is no room for %s while others hold %s",
			   name_events(clash.events, clash.n).text,
			   name_counters(contested(&clash, &idle) & pool->busy).text);
}
