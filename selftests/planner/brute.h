/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random PMUs and events, and the rules of placement stated a second time, as
 * a check on a finished placement. Trying every placement then gives the truth.
 */
#ifndef SELFTESTS_PLANNER_BRUTE_H
#define SELFTESTS_PLANNER_BRUTE_H

#include <pmulab.h>
#include <stdbool.h>
#include <stdlib.h>

#define for_each_type(type) for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)

#define GENERAL(n) (PMULAB_BIT(n) - 1)
#define FIXED(n) PMULAB_BIT(PMULAB_FIXED(n))
#define METRIC(n) PMULAB_BIT(PMULAB_METRIC(n))
#define OFFCORES (PMULAB_BIT(PMULAB_OFFCORE(0)) | PMULAB_BIT(PMULAB_OFFCORE(1)))

static inline unsigned int below(unsigned int n)
{
	return lrand48() % n;
}

static inline struct pmulab_pool random_pool(void)
{
	struct pmulab_pool pool = { .counters = { GENERAL(2 + below(4)) } };

	if (below(4))
		pool.counters[0] |= FIXED(0) | FIXED(1) | FIXED(3) | METRIC(0) | METRIC(1);
	pool.counters[0] |= OFFCORES | PMULAB_BIT(PMULAB_FRONTEND);
	if (!below(4))
		pool.counters[1] = GENERAL(2 + below(3)) | FIXED(0) | FIXED(1) | OFFCORES;
	if (!below(3))
		pool.busy = PMULAB_BIT(below(5)) | (below(2) ? FIXED(below(4)) : 0) |
			    (below(4) ? 0 : PMULAB_BIT(PMULAB_OFFCORE(below(2))));
	return pool;
}

static inline struct pmulab_form random_form(unsigned int kind, unsigned int code)
{
	struct pmulab_form form = { .config = code };

	form.counters = below(2) ? PMULAB_GENERAL_MASK : 1 + below(31);
	switch (kind) {
	case 0:
		form.counters = FIXED(below(2)) | (below(2) ? PMULAB_GENERAL_MASK : 0);
		if (!below(4))
			form.config |= below(2) ? PMULAB_CONFIG_ANY_THREAD : PMULAB_CONFIG_EDGE;
		break;
	case 1:
		form.counters = FIXED(3) | (below(2) ? PMULAB_GENERAL_MASK : 0);
		break;
	case 2:
		form.counters = METRIC(below(2));
		break;
	case 3:
	case 4:
	case 5:
		form.extra = 1 + below(4);
		form.nr_extra_choices = below(4) ? 2 : 0;
		form.extra_register = PMULAB_OFFCORE(form.nr_extra_choices ? 0 : below(2));
		break;
	case 6:
		form.extra = below(3);
		form.extra_register = PMULAB_FRONTEND;
		break;
	}
	return form;
}

static inline struct pmulab_encoding random_event(const char *name, unsigned int code)
{
	struct pmulab_encoding event = { .name = name, .flags = below(4) };
	unsigned int kind = below(14);

	event.form[0] = random_form(kind, code);
	if (kind != 1 && kind != 2 && kind != 6 && below(4))
		event.form[1] = below(2) ? event.form[0] : random_form(kind, code);
	if (kind == 7)
		event.flags |= PMULAB_PAIRED;
	if ((kind == 0 || kind == 6 || kind == 8) && !below(4))
		event.flags |= PMULAB_ALONE;
	return event;
}

static inline bool is_on(const struct pmulab_encoding *event, const struct pmulab_pool *pool,
			 unsigned int type)
{
	return pool->counters[type] && event->form[type].counters;
}

static inline bool is_metric(unsigned int counter)
{
	return PMULAB_BIT(counter) & PMULAB_METRIC_MASK;
}

static inline uint64_t occupied(const struct pmulab_encoding *event, unsigned int counter)
{
	return (event->flags & PMULAB_PAIRED ? 3ULL : 1ULL) << counter;
}

static inline bool counter_suits(const struct pmulab_encoding *event,
				 const struct pmulab_pool *pool, unsigned int counter)
{
	uint64_t needed = occupied(event, counter) | (is_metric(counter) ? FIXED(3) : 0);
	bool somewhere = false;

	if (needed & pool->busy || (event->flags & PMULAB_PAIRED && counter % 2))
		return false;
	for_each_type(type) {
		const struct pmulab_form *form = &event->form[type];

		if (!is_on(event, pool, type))
			continue;
		if (!(form->counters & PMULAB_BIT(counter)) || needed & ~pool->counters[type])
			return false;
		if (counter >= PMULAB_FIXED(0) && form->config & PMULAB_CONFIG_EDGE)
			return false;
		somewhere = true;
	}
	return somewhere;
}

static inline bool counters_agree(const struct pmulab_encoding *a, unsigned int x,
				  const struct pmulab_encoding *b, unsigned int y)
{
	bool same_modes = ((a->flags & PMULAB_MODES) ?: PMULAB_USER) ==
			  ((b->flags & PMULAB_MODES) ?: PMULAB_USER);

	if (a->flags & PMULAB_ALONE && y < PMULAB_FIXED(0))
		return false;
	if (is_metric(x))
		return same_modes || (!is_metric(y) && y != PMULAB_SLOTS);
	return !(occupied(a, x) & occupied(b, y));
}

/* Whether event @i's counter is right, given those before it */
static inline bool counter_is_valid(const struct pmulab_encoding *const *events, unsigned int i,
				    const struct pmulab_pool *pool,
				    const struct pmulab_placement *at)
{
	for (unsigned int j = 0; j < i; j++)
		if (!counters_agree(events[i], at[i].counter, events[j], at[j].counter) ||
		    !counters_agree(events[j], at[j].counter, events[i], at[i].counter))
			return false;
	return counter_suits(events[i], pool, at[i].counter);
}

static inline bool extra_is_valid(const struct pmulab_encoding *const *events, unsigned int i,
				  const struct pmulab_pool *pool, const struct pmulab_placement *at,
				  unsigned int type)
{
	const struct pmulab_form *form = &events[i]->form[type];
	unsigned int reg = at[i].extra_register[type];

	if (!is_on(events[i], pool, type) || !form->extra_register)
		return !reg;
	if (reg - form->extra_register >= (form->nr_extra_choices ?: 1U) ||
	    !(PMULAB_BIT(reg) & pool->counters[type] & ~pool->busy))
		return false;
	for (unsigned int j = 0; j < i; j++)
		if (at[j].extra_register[type] == reg && events[j]->form[type].extra != form->extra)
			return false;
	return true;
}

static inline bool is_valid(const struct pmulab_encoding *const *events, unsigned int n,
			    const struct pmulab_pool *pool, const struct pmulab_placement *at)
{
	for (unsigned int i = 0; i < n; i++) {
		if (!counter_is_valid(events, i, pool, at))
			return false;
		for_each_type(type)
			if (!extra_is_valid(events, i, pool, at, type))
				return false;
	}
	return true;
}

static inline bool try_counters(const struct pmulab_encoding *const *events, unsigned int i,
				unsigned int n, const struct pmulab_pool *pool,
				struct pmulab_placement *at)
{
	uint64_t all = (pool->counters[0] | pool->counters[1]) & ~PMULAB_EXTRA_MASK;

	for (; i < n && all; all &= all - 1) {
		at[i].counter = __builtin_ctzll(all);
		if (counter_is_valid(events, i, pool, at) &&
		    try_counters(events, i + 1, n, pool, at))
			return true;
	}
	return i == n;
}

static inline bool try_extras(const struct pmulab_encoding *const *events, unsigned int i,
			      unsigned int n, const struct pmulab_pool *pool,
			      struct pmulab_placement *at, unsigned int type)
{
	static const uint8_t choices[] = { 0, PMULAB_OFFCORE(0), PMULAB_OFFCORE(1),
					   PMULAB_FRONTEND };

	for (size_t c = 0; i < n && c < sizeof(choices); c++) {
		at[i].extra_register[type] = choices[c];
		if (extra_is_valid(events, i, pool, at, type) &&
		    try_extras(events, i + 1, n, pool, at, type))
			return true;
	}
	return i == n;
}

static inline bool can_fit(const struct pmulab_encoding *const *events, unsigned int n,
			   const struct pmulab_pool *pool)
{
	struct pmulab_placement at[PMULAB_MAX_EVENTS];

	return try_extras(events, 0, n, pool, at, 0) && try_extras(events, 0, n, pool, at, 1) &&
	       try_counters(events, 0, n, pool, at);
}

#endif
