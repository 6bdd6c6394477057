// SPDX-License-Identifier: MIT
/*
 * Placing one set of events on counters.
 *
 * Every rule narrows the events' masks of counters, and what is left is a
 * bipartite matching. Extra registers do not depend on the counter, so they
 * are chosen apart.
 */
#include <errno.h>
#include <stdio.h>

#include "core/match.h"

#define EVENT_CODE (PMULAB_CONFIG_EVENT | PMULAB_CONFIG_UMASK)
#define COUNTERS (PMULAB_GENERAL_MASK | PMULAB_FIXED_MASK | PMULAB_METRIC_MASK)
#define EVEN_COUNTERS (PMULAB_GENERAL_MASK & 0x55555555)
#define FIRST_EXTRA PMULAB_OFFCORE(0)
#define NR_EXTRAS 8

struct matching {
	const struct pmulab_encoding *const *events;
	unsigned int n;
	const struct pmulab_pool *pool;
	struct pmulab_placement *placements;
	uint64_t wanted[PMULAB_MAX_EVENTS]; /* 0 for a metric, which needs no matching */
	uint64_t everywhere; /* counters that every core type has */
	uint64_t taken;
	uint64_t visited;
	uint8_t owner[64];
};

struct extras {
	uint64_t taken;
	uint64_t value[NR_EXTRAS];
};

static unsigned int highest(uint64_t mask)
{
	return 63 - __builtin_clzll(mask);
}

/* Only a general counter has a selector to hold anything beyond the event itself. */
static uint64_t counters_for_config(const struct pmulab_form *form)
{
	uint64_t modifiers = form->config & ~EVENT_CODE;

	if (modifiers & ~PMULAB_CONFIG_ANY_THREAD || form->extra_register)
		return PMULAB_GENERAL_MASK;
	return modifiers ? PMULAB_GENERAL_MASK | PMULAB_FIXED_MASK : COUNTERS;
}

uint64_t pmulab_usable_counters(const struct pmulab_encoding *event, const struct pmulab_pool *pool)
{
	uint64_t allowed = ~0ULL, present = ~pool->busy;

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		const struct pmulab_form *form = &event->form[type];

		if (!pool->counters[type] || !form->counters)
			continue;
		allowed &= form->counters & counters_for_config(form);
		present &= pool->counters[type];
	}
	if (allowed == ~0ULL)
		return 0;
	if (!(present & PMULAB_BIT(PMULAB_SLOTS)))
		present &= ~PMULAB_METRIC_MASK;
	if (event->flags & PMULAB_PAIRED)
		present &= (present & PMULAB_GENERAL_MASK) >> 1 & EVEN_COUNTERS;
	return allowed & present;
}

uint64_t pmulab_usable_extras(const struct pmulab_encoding *event, const struct pmulab_pool *pool,
			      unsigned int type)
{
	const struct pmulab_form *form = &event->form[type];
	unsigned int choices = form->nr_extra_choices ?: 1;

	if (form->extra_register >= 64 || choices > PMULAB_MAX_EXTRA_CHOICES)
		return 0;
	return (PMULAB_BIT(choices) - 1) << form->extra_register & PMULAB_EXTRA_MASK &
	       pool->counters[type] & ~pool->busy;
}

/* Give event @i a counter, moving others along an augmenting path if need be. */
static bool place(struct matching *m, unsigned int i)
{
	uint64_t vacant = m->wanted[i] & ~m->taken;
	unsigned int counter;

	if (vacant) {
		/* rdpmc can read only what is there wherever the thread runs. */
		counter = highest((vacant & (m->everywhere | PMULAB_FIXED_MASK)) ?: vacant);
		m->taken |= PMULAB_BIT(counter);
	} else {
		do {
			uint64_t untried = m->wanted[i] & ~m->visited;

			if (!untried)
				return false;
			counter = highest(untried);
			m->visited |= PMULAB_BIT(counter);
		} while (!place(m, m->owner[counter]));
	}
	m->owner[counter] = i;
	m->placements[i].counter = counter;
	return true;
}

static bool place_all(struct matching *m)
{
	m->taken = 0;
	for (unsigned int i = 0; i < m->n; i++) {
		m->visited = 0;
		if (m->wanted[i] && !place(m, i))
			return false;
	}
	return true;
}

/* Set aside the pairs that start at @evens for the paired events, and place all. */
static bool place_with_pairs(const struct matching *m, uint64_t evens)
{
	struct matching trial = *m;

	for (unsigned int i = 0; i < m->n; i++) {
		trial.wanted[i] &= m->events[i]->flags & PMULAB_PAIRED ? evens : ~(evens * 3);
		if (m->wanted[i] && !trial.wanted[i])
			return false;
	}
	return place_all(&trial);
}

static bool place_paired(const struct matching *m)
{
	uint64_t candidates = 0;
	int pairs = 0;

	for (unsigned int i = 0; i < m->n; i++) {
		if (m->events[i]->flags & PMULAB_PAIRED) {
			candidates |= m->wanted[i];
			pairs++;
		}
	}
	for (uint64_t evens = candidates; evens; evens = (evens - 1) & candidates)
		if (__builtin_popcountll(evens) == pairs && place_with_pairs(m, evens))
			return true;
	return false;
}

static bool keep_alone(struct matching *m)
{
	uint32_t alone = 0;

	for (unsigned int i = 0; i < m->n; i++)
		if (m->events[i]->flags & PMULAB_ALONE)
			alone |= 1U << i;
	for (unsigned int i = 0; i < m->n; i++) {
		if (!(alone & ~(1U << i)))
			continue;
		m->wanted[i] &= ~PMULAB_GENERAL_MASK;
		if (!m->wanted[i])
			return false;
	}
	return true;
}

/*
 * SLOTS filters the metrics, so only an event in their modes can have it. The
 * first such event does get it, because fixed counters are preferred.
 */
static bool place_metrics(struct matching *m)
{
	unsigned int modes = 0;

	for (unsigned int i = 0; i < m->n; i++) {
		if (!(m->wanted[i] & PMULAB_METRIC_MASK))
			continue;
		if (modes && modes != pmulab_modes_of(m->events[i]))
			return false;
		modes = pmulab_modes_of(m->events[i]);
		m->placements[i].counter = highest(m->wanted[i]);
		m->wanted[i] = 0;
	}
	for (unsigned int i = 0; modes && i < m->n; i++) {
		if (pmulab_modes_of(m->events[i]) == modes)
			continue;
		if (m->wanted[i] == PMULAB_BIT(PMULAB_SLOTS))
			return false;
		m->wanted[i] &= ~PMULAB_BIT(PMULAB_SLOTS);
	}
	return true;
}

/* Choose one core type's extra registers for the events from @i on. */
static bool place_extras(struct matching *m, unsigned int type, unsigned int i,
			 struct extras *extras)
{
	uint64_t usable, value;

	while (i < m->n && !pmulab_needs_extra(m->events[i], m->pool, type))
		i++;
	if (i == m->n)
		return true;

	usable = pmulab_usable_extras(m->events[i], m->pool, type);
	value = m->events[i]->form[type].extra;

	/* Sharing costs nothing, so there is no need to try anything else. */
	for (uint64_t left = usable & extras->taken; left; left &= left - 1) {
		unsigned int reg = __builtin_ctzll(left);

		if (extras->value[reg - FIRST_EXTRA] == value) {
			m->placements[i].extra_register[type] = reg;
			return place_extras(m, type, i + 1, extras);
		}
	}
	for (uint64_t left = usable & ~extras->taken; left; left &= left - 1) {
		unsigned int reg = __builtin_ctzll(left);

		m->placements[i].extra_register[type] = reg;
		extras->value[reg - FIRST_EXTRA] = value;
		extras->taken |= PMULAB_BIT(reg);
		if (place_extras(m, type, i + 1, extras))
			return true;
		extras->taken &= ~PMULAB_BIT(reg);
	}
	return false;
}

int pmulab_match(const struct pmulab_encoding *const *events, unsigned int n,
		 const struct pmulab_pool *pool, struct pmulab_placement *placements)
{
	uint64_t wanted = 0;
	uint32_t flags = 0;
	struct matching m;

	if (n > PMULAB_MAX_EVENTS)
		return -ENOSPC;

	m.events = events;
	m.n = n;
	m.pool = pool;
	m.placements = placements;
	m.everywhere = ~0ULL;

	for (unsigned int i = 0; i < n; i++) {
		placements[i] = (struct pmulab_placement){ 0 };
		m.wanted[i] = pmulab_usable_counters(events[i], pool);
		if (!m.wanted[i])
			return -ENOSPC;
		wanted |= m.wanted[i];
		flags |= events[i]->flags;
	}
	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		struct extras extras;

		if (!pool->counters[type])
			continue;
		m.everywhere &= pool->counters[type];
		extras.taken = 0;
		if (!place_extras(&m, type, 0, &extras))
			return -ENOSPC;
	}
	if (flags & PMULAB_ALONE && !keep_alone(&m))
		return -ENOSPC;
	if (wanted & PMULAB_METRIC_MASK && !place_metrics(&m))
		return -ENOSPC;
	return (flags & PMULAB_PAIRED ? place_paired(&m) : place_all(&m)) ? 0 : -ENOSPC;
}

uint64_t pmulab_placed_config(const struct pmulab_form *form, unsigned int extra_register)
{
	unsigned int choice = extra_register - form->extra_register;

	if (choice >= form->nr_extra_choices || choice >= PMULAB_MAX_EXTRA_CHOICES)
		return form->config;
	return (form->config & ~EVENT_CODE) | form->extra_code[choice];
}

const char *pmulab_counter_name(unsigned int counter, char name[16])
{
	if (counter >= PMULAB_OFFMODULE(0))
		snprintf(name, 16, "offmodule%u", (counter - PMULAB_OFFMODULE(0)) & 0xff);
	else if (counter == PMULAB_FRONTEND)
		snprintf(name, 16, "frontend");
	else if (counter == PMULAB_LOAD_LATENCY)
		snprintf(name, 16, "ldlat");
	else if (counter >= PMULAB_OFFCORE(0))
		snprintf(name, 16, "offcore%u", counter - PMULAB_OFFCORE(0));
	else if (counter >= PMULAB_METRIC(0))
		snprintf(name, 16, "metric%u", counter - PMULAB_METRIC(0));
	else if (counter >= PMULAB_FIXED(0))
		snprintf(name, 16, "fixed%u", counter - PMULAB_FIXED(0));
	else
		snprintf(name, 16, "%u", counter);
	return name;
}
