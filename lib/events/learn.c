// SPDX-License-Identifier: MIT
/*
 * A raw code must keep to the counters of the named event that it equals. If it
 * equals none, it keeps to those that all with its event code share.
 */
#include <errno.h>
#include <stdlib.h>

#include "events/draft.h"
#include "events/rules.h"

struct lesson {
	unsigned int event;
	unsigned int umask;
	const struct draft_event *from;
};

struct learner {
	const struct draft_table *table;
	struct rule *rules;
	unsigned int nr_rules;
};

/* Where events of one code disagree outright, the plainest has the say. */
static int by_code(const void *first, const void *second)
{
	const struct lesson *a = first, *b = second;

	if (a->event != b->event)
		return (int)a->event - (int)b->event;
	if (a->umask != b->umask)
		return (int)a->umask - (int)b->umask;
	if (a->from->config != b->from->config)
		return a->from->config < b->from->config ? -1 : 1;
	return pmulab_compare_names(a->from->name, b->from->name);
}

static struct needs driver_needs(const struct learner *l, unsigned int event, int umask)
{
	struct needs needs = { .counters = general_counters(&l->table->hardware) };

	pmulab_apply_rules(l->table->rules, l->table->nr_rules, event, umask, &needs);
	return needs;
}

static void add_rule(struct learner *l, unsigned int event, int umask, struct needs needs)
{
	l->rules[l->nr_rules++] = (struct rule){ event, event, umask, needs };
}

/* Each code of an event with a choice of extra registers reads one of them. */
static void learn_extra_register(struct learner *l, const struct lesson *lesson, uint64_t counters)
{
	const struct needs *from = &lesson->from->needs;
	struct needs needs = { .counters = counters, .flags = from->flags & ~NEEDS_COMBINES };

	needs.extra_register = from->extra_register;
	if (!from->nr_extra_choices)
		add_rule(l, lesson->event, lesson->umask, needs);
	for (unsigned int i = 0; i < from->nr_extra_choices; i++, needs.extra_register++)
		add_rule(l, from->extra_code[i] & 0xff, from->extra_code[i] >> 8, needs);
}

/* Return how many of the lessons have the first one's umask. */
static unsigned int learn_umask(struct learner *l, const struct lesson *lessons, unsigned int n,
				uint64_t shared)
{
	struct needs known = driver_needs(l, lessons->event, lessons->umask);
	const struct lesson *with_extra = NULL;
	uint64_t counters = known.counters;
	uint32_t flags = ~0U;
	unsigned int i;

	for (i = 0; i < n && lessons[i].umask == lessons->umask; i++) {
		counters = narrow(counters, lessons[i].from->needs.counters);
		flags &= lessons[i].from->needs.flags;
		if (lessons[i].from->needs.extra_register)
			with_extra = &lessons[i];
	}
	flags &= (PMULAB_ALONE | PMULAB_NEEDS_PEBS) & ~known.flags;

	if (with_extra && !known.extra_register)
		learn_extra_register(l, with_extra, counters);
	else if (flags || counters != narrow(known.counters, shared))
		add_rule(l, lessons->event, lessons->umask,
			 (struct needs){ .counters = counters, .flags = flags });
	return i;
}

/* Return how many of the lessons have the first one's event code. */
static unsigned int learn_event(struct learner *l, const struct lesson *lessons, unsigned int n)
{
	uint64_t shared = general_counters(&l->table->hardware);
	unsigned int end;

	/* A load-latency event is confined by PEBS, which says nothing of its neighbours. */
	for (end = 0; end < n && lessons[end].event == lessons->event; end++)
		if (!(lessons[end].from->needs.flags & PMULAB_NEEDS_PEBS))
			shared = narrow(shared, lessons[end].from->needs.counters);
	if (!(driver_needs(l, lessons->event, ANY_UMASK).counters & ~shared))
		shared = 0;

	for (unsigned int i = 0; i < end;)
		i += learn_umask(l, lessons + i, end - i, shared);
	if (shared)
		add_rule(l, lessons->event, ANY_UMASK, (struct needs){ .counters = shared });
	return end;
}

static int learn_rules(struct draft *draft, struct learner *l, enum layout layout)
{
	const struct list *events = &l->table->events;
	size_t most = events->n;
	struct lesson *lessons = pmulab_draft_copy(draft, NULL, most * sizeof(*lessons));
	unsigned int n = 0;

	l->rules = pmulab_draft_copy(draft, NULL,
				     most * (PMULAB_MAX_EXTRA_CHOICES + 1) * sizeof(*l->rules));
	if (!lessons || !l->rules)
		return -ENOMEM;
	for (unsigned int i = 0; i < events->n; i++) {
		const struct draft_event *event = events->item[i];

		if (event->kind == PMULAB_KIND_NATIVE &&
		    event->needs.counters & PMULAB_GENERAL_MASK)
			lessons[n++] = (struct lesson){ config_event(event->config, layout),
							config_umask(event->config), event };
	}
	qsort(lessons, n, sizeof(*lessons), by_code);
	for (unsigned int i = 0; i < n;)
		i += learn_event(l, lessons + i, n - i);
	return 0;
}

/* Write a rule for each event code that @rules cover, or with no @codes just count them. */
static size_t spell_out(const struct rule *rules, unsigned int nr_rules, struct rule *codes)
{
	size_t n = 0;

	for (const struct rule *rule = rules; rule < rules + nr_rules; rule++)
		for (unsigned int event = rule->first_event; event <= rule->last_event;
		     event++, n++)
			if (codes)
				codes[n] = (struct rule){ event, event, rule->umask, {} };
	return n;
}

static int any_umask_last(const void *first, const void *second)
{
	const struct rule *a = first, *b = second;

	return a->first_event - b->first_event ?: (a->umask < b->umask) - (a->umask > b->umask);
}

int pmulab_learn_codes(struct draft *draft, const struct draft_table *table, enum layout layout,
		       struct rule **result)
{
	size_t nr_known = spell_out(table->rules, table->nr_rules, NULL), total, n = 0;
	struct learner l = { .table = table };
	struct rule *codes;

	if (learn_rules(draft, &l, layout))
		return -ENOMEM;
	total = nr_known + l.nr_rules;
	codes = pmulab_draft_copy(draft, NULL, total * sizeof(*codes));
	if (!codes)
		return -ENOMEM;
	spell_out(table->rules, table->nr_rules, codes);
	spell_out(l.rules, l.nr_rules, codes + nr_known);
	qsort(codes, total, sizeof(*codes), any_umask_last);

	for (size_t i = 0; i < total; i++) {
		struct rule code = codes[i];

		if (n && !any_umask_last(&codes[n - 1], &code))
			continue;
		code.needs = driver_needs(&l, code.first_event, code.umask);
		pmulab_apply_rules(l.rules, l.nr_rules, code.first_event, code.umask, &code.needs);
		codes[n++] = code;
	}
	*result = codes;
	return n;
}
