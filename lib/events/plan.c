// SPDX-License-Identifier: MIT
/* From a request to the packer's items, and from its bins to a plan. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/match.h"
#include "events/plan.h"

#define UNSET UINT_MAX

struct set {
	unsigned int events[PMULAB_MAX_EVENTS];
	unsigned int n;
};

struct event {
	const struct pmulab_encoding *encoding;
	struct power6_event power6;
	bool grouped;
	bool witnesses;
};

struct planner {
	const struct pmulab_plan_request *request;
	const struct pmulab_pool *pool;
	bool power6;
	struct event *events; /* the witness comes after the request's */
	struct demand *demands;
	struct set *groups; /* without repeats */
	unsigned int *order; /* for each item, its group or event */
	struct packing packing;
};

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static bool place(const struct planner *planner, const struct set *set,
		  struct pmulab_placement *placements)
{
	const struct pmulab_encoding *encodings[PMULAB_MAX_EVENTS];
	const struct power6_event *codes[PMULAB_MAX_EVENTS];
	struct pmulab_power6_setup setup;

	for (unsigned int i = 0; i < set->n; i++) {
		encodings[i] = planner->events[set->events[i]].encoding;
		codes[i] = &planner->events[set->events[i]].power6;
	}
	if (!planner->power6)
		return !pmulab_match(encodings, set->n, planner->pool, placements);

	if (!pmulab_power6_place(codes, set->n, &setup))
		return false;
	for (unsigned int i = 0; i < set->n; i++)
		placements[i] = (struct pmulab_placement){ .counter = setup.pmc[i] - 1 };
	return true;
}

static bool add_event(struct set *set, unsigned int event)
{
	for (unsigned int i = 0; i < set->n; i++)
		if (set->events[i] == event)
			return true;
	if (set->n == PMULAB_MAX_EVENTS)
		return false;
	set->events[set->n++] = event;
	return true;
}

static int find_witness(const struct planner *planner, const struct set *set)
{
	for (unsigned int i = 0; i < set->n; i++)
		if (planner->events[set->events[i]].witnesses)
			return (int)i;
	return -1;
}

static bool add_witness(const struct planner *planner, struct set *set)
{
	return find_witness(planner, set) >= 0 || add_event(set, planner->request->nr_events);
}

static bool fits(const void *context, const unsigned int *events, unsigned int n, bool witnessed)
{
	struct pmulab_placement placements[PMULAB_MAX_EVENTS];
	struct set set;

	set.n = n;
	memcpy(set.events, events, n * sizeof(*events));
	return (!witnessed || add_witness(context, &set)) && place(context, &set, placements);
}

static int check_fit(const struct planner *planner, const unsigned int *events, unsigned int n)
{
	const struct pmulab_encoding *encodings[PMULAB_MAX_EVENTS];

	if (fits(planner, events, n, false))
		return 0;
	for (unsigned int i = 0; i < n; i++)
		encodings[i] = planner->events[events[i]].encoding;
	return (planner->power6 ? pmulab_power6_explain : pmulab_explain_clash)(encodings, n,
										planner->pool);
}

static struct demand demand_of(const struct pmulab_encoding *event, const struct pmulab_pool *pool)
{
	struct demand demand = {
		.counters = pmulab_usable_counters(event, pool),
		.flags = event->flags & (PMULAB_ALONE | PMULAB_PAIRED),
	};

	if (demand.counters & (PMULAB_METRIC_MASK | PMULAB_BIT(PMULAB_SLOTS)))
		demand.flags |= pmulab_modes_of(event);
	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
		if (pmulab_needs_extra(event, pool, type))
			demand.setting[type] = (struct setting){
				pmulab_usable_extras(event, pool, type),
				event->form[type].extra,
			};
	return demand;
}

int pmulab_count_alike(const struct pmulab_encoding *a, const struct pmulab_encoding *b)
{
	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		const struct pmulab_form *x = &a->form[type], *y = &b->form[type];

		if (x->config != y->config || x->extra != y->extra || !x->counters != !y->counters)
			return 0;
	}
	return pmulab_modes_of(a) == pmulab_modes_of(b) && !((a->flags ^ b->flags) & PMULAB_UNCORE);
}

static int prepare_events(struct planner *planner)
{
	const struct pmulab_plan_request *request = planner->request;
	unsigned int n = request->nr_events;

	for (unsigned int i = 0; i < n + !!request->witness; i++) {
		const struct pmulab_encoding *encoding = i < n ? &request->events[i] :
								 request->witness;
		const struct pmulab_encoding *first = n ? request->events : encoding;
		struct event *event = &planner->events[i];
		int err;

		if ((encoding->flags ^ first->flags) & (PMULAB_POWER6 | PMULAB_UNCORE))
			return pmulab_fail(EINVAL,
					   "%s and %s belong to different PMUs; plan them apart",
					   first->name ?: "one event", encoding->name ?: "another");
		planner->power6 = encoding->flags & PMULAB_POWER6;
		event->encoding = encoding;
		event->witnesses = request->witness &&
				   pmulab_count_alike(encoding, request->witness);
		if (planner->power6)
			pmulab_power6_prepare(encoding, planner->pool, &event->power6,
					      &planner->demands[i]);
		else
			planner->demands[i] = demand_of(encoding, planner->pool);

		err = i < n ? check_fit(planner, &i, 1) : 0;
		if (err)
			return err;
	}
	return 0;
}

static int prepare_group(struct planner *planner, const struct pmulab_group *group, struct set *set)
{
	int err;

	for (unsigned int i = 0; i < group->nr_events; i++) {
		unsigned int event = group->events[i];

		if (event >= planner->request->nr_events)
			return pmulab_fail(EINVAL, "%s has event %u, but there are only %u",
					   group->name ?: "a group", event,
					   planner->request->nr_events);
		if (!add_event(set, event))
			return pmulab_fail(ENOSPC,
					   "%s has more than the %u events that one pass holds",
					   group->name ?: "a group", PMULAB_MAX_EVENTS);
		planner->events[event].grouped = true;
	}
	err = check_fit(planner, set->events, set->n);
	if (err && group->name)
		return pmulab_fail(-err, "%s: %s", group->name, pmulab_error());
	return err;
}

static int compare_settings(const struct demand *a, const struct demand *b)
{
	int order = 0;

	for (unsigned int i = 0; !order && i < PMULAB_MAX_CORE_TYPES; i++)
		order = compare(b->setting[i].places, a->setting[i].places);
	order = order ?: compare(b->sharers, a->sharers);
	for (unsigned int i = 0; !order && i < PMULAB_MAX_CORE_TYPES; i++)
		order = compare(a->setting[i].value, b->setting[i].value);
	return order;
}

static bool share_settings(const struct demand *a, const struct demand *b)
{
	uint64_t places = 0;

	for (unsigned int i = 0; i < PMULAB_MAX_CORE_TYPES; i++)
		places |= a->setting[i].places;
	return places && !compare_settings(a, b);
}

/* The harder to place comes first. */
static int compare_demands(const struct demand *a, const struct demand *b)
{
	int order = compare(b->flags & PMULAB_ALONE, a->flags & PMULAB_ALONE);

	order = order ?: compare(b->flags, a->flags);
	order = order ?: compare_settings(a, b);
	order = order ?: __builtin_popcountll(a->counters) - __builtin_popcountll(b->counters);
	order = order ?: compare(a->counters, b->counters);
	return order ?: compare(a->variant, b->variant);
}

static int hardest_event_first(const void *a, const void *b, void *context)
{
	const struct demand *demands = context;
	unsigned int x = *(const unsigned int *)a, y = *(const unsigned int *)b;

	return compare_demands(&demands[x], &demands[y]) ?: compare(x, y);
}

static int largest_group_first(const void *a, const void *b, void *context)
{
	const struct set *groups = context;
	unsigned int x = *(const unsigned int *)a, y = *(const unsigned int *)b;

	return compare(groups[y].n, groups[x].n) ?: compare(x, y);
}

static int ascending(const void *a, const void *b)
{
	return compare(*(const unsigned int *)a, *(const unsigned int *)b);
}

/* The first sort brings together the events that share a setting, to be counted. */
static void sort_events(unsigned int *order, unsigned int n, struct demand *demands)
{
	qsort_r(order, n, sizeof(*order), hardest_event_first, demands);
	for (unsigned int first = 0, end; first < n; first = end) {
		end = first + 1;
		while (end < n && share_settings(&demands[order[first]], &demands[order[end]]))
			end++;
		for (unsigned int i = first; i < end; i++)
			demands[order[i]].sharers = end - first - 1;
	}
	qsort_r(order, n, sizeof(*order), hardest_event_first, demands);
}

static void make_items(struct planner *planner)
{
	const struct demand *demands = planner->demands;
	struct packing *packing = &planner->packing;
	unsigned int *order = planner->order, n = 0, nr_groups;

	for (unsigned int i = 0; i < planner->request->nr_groups; i++)
		if (planner->groups[i].n)
			order[n++] = i;
	nr_groups = n;
	for (unsigned int i = 0; i < planner->request->nr_events; i++)
		if (!planner->events[i].grouped)
			order[n++] = i;
	qsort_r(order, nr_groups, sizeof(*order), largest_group_first, planner->groups);
	sort_events(order + nr_groups, n - nr_groups, planner->demands);

	for (unsigned int i = 0; i < n; i++) {
		struct item *item = &packing->items[i];

		item->events = i < nr_groups ? planner->groups[order[i]].events : &order[i];
		item->nr_events = i < nr_groups ? planner->groups[order[i]].n : 1;
		item->kind = i;
		if (i <= nr_groups)
			continue;
		item->follows = share_settings(&demands[order[i - 1]], &demands[order[i]]);
		if (!compare_demands(&demands[order[i - 1]], &demands[order[i]]))
			item->kind = item[-1].kind;
	}
	packing->nr_groups = nr_groups;
	packing->nr_items = n;
}

static struct set events_of(const struct planner *planner, const struct bin *bin)
{
	const struct item *items = planner->packing.items;
	struct set set = { .n = 0 };

	for (int item = bin->first; item >= 0; item = items[item].next)
		for (unsigned int i = 0; i < items[item].nr_events; i++)
			add_event(&set, items[item].events[i]);
	qsort(set.events, set.n, sizeof(*set.events), ascending);
	if (bin->witnessed)
		add_witness(planner, &set);
	return set;
}

static unsigned int first_event(const struct item *items, const struct bin *bin)
{
	unsigned int first = UNSET;

	for (int item = bin->first; item >= 0; item = items[item].next)
		for (unsigned int i = 0; i < items[item].nr_events; i++)
			if (items[item].events[i] < first)
				first = items[item].events[i];
	return first;
}

static int earliest_bin_first(const void *a, const void *b, void *items)
{
	const struct bin *x = a, *y = b;

	return compare(first_event(items, x), first_event(items, y)) ?: x->first - y->first;
}

/* One block holds it all, the most strictly aligned parts first. */
static struct pmulab_plan *write_plan(struct planner *planner)
{
	const struct pmulab_plan_request *request = planner->request;
	const struct packing *packing = &planner->packing;
	unsigned int *indices, *group_pass, *event_pass;
	struct pmulab_placement *placements;
	struct pmulab_encoding *encodings;
	struct pmulab_pass *passes;
	struct pmulab_plan *plan;
	size_t total = 0;

	qsort_r(packing->bins, packing->nr_bins, sizeof(*packing->bins), earliest_bin_first,
		packing->items);
	for (unsigned int i = 0; i < packing->nr_bins; i++)
		total += events_of(planner, &packing->bins[i]).n;

	plan = calloc(1, sizeof(*plan) + packing->nr_bins * sizeof(*passes) +
				 total * (sizeof(*encodings) + sizeof(*indices) +
					  sizeof(*placements)) +
				 (request->nr_groups + request->nr_events) * sizeof(*indices));
	if (!plan)
		return NULL;
	encodings = (void *)(plan + 1);
	passes = (void *)(encodings + total);
	group_pass = (void *)(passes + packing->nr_bins);
	event_pass = group_pass + request->nr_groups;
	indices = event_pass + request->nr_events;
	placements = (void *)(indices + total);
	*plan = (struct pmulab_plan){ packing->nr_bins, packing->lower_bound, passes, group_pass,
				      event_pass };
	memset(event_pass, 0xff, request->nr_events * sizeof(*event_pass));

	for (unsigned int pass = 0; pass < packing->nr_bins; pass++) {
		const struct bin *bin = &packing->bins[pass];
		struct set set = events_of(planner, bin);

		passes[pass] = (struct pmulab_pass){ set.n, indices, encodings, placements,
						     find_witness(planner, &set) };
		place(planner, &set, placements);
		placements += set.n;
		for (unsigned int i = 0; i < set.n; i++) {
			unsigned int event = set.events[i];

			*indices++ = event;
			*encodings++ = *planner->events[event].encoding;
			if (event < request->nr_events && event_pass[event] == UNSET)
				event_pass[event] = pass;
		}
		for (int item = bin->first; item >= 0; item = packing->items[item].next)
			if (item < (int)packing->nr_groups)
				group_pass[planner->order[item]] = pass;
	}
	return plan;
}

static int out_of_memory(void)
{
	return pmulab_fail(ENOMEM, "there is not enough memory to plan the events");
}

static int make_plan(struct planner *planner, struct pmulab_plan **plan)
{
	const struct pmulab_plan_request *request = planner->request;
	int bound, err = prepare_events(planner);

	for (unsigned int i = 0; !err && i < request->nr_groups; i++)
		err = prepare_group(planner, &request->groups[i], &planner->groups[i]);
	if (err)
		return err;

	make_items(planner);
	bound = pmulab_plan_lower_bound(planner->demands, request->nr_events);
	if (bound < 0)
		return out_of_memory();
	planner->packing.lower_bound = bound;
	if (pmulab_plan_pack(&planner->packing))
		return out_of_memory();
	*plan = write_plan(planner);
	return *plan ? 0 : out_of_memory();
}

struct pmulab_plan *pmulab_plan_passes(const struct pmulab_plan_request *request,
				       const struct pmulab_pool *pool)
{
	size_t room = (size_t)request->nr_events + request->nr_groups + 1;
	struct planner planner = { .request = request, .pool = pool };
	struct packing *packing = &planner.packing;
	struct pmulab_plan *plan = NULL;

	if (request->nr_events > PMULAB_MAX_PLAN_EVENTS ||
	    request->nr_groups > PMULAB_MAX_PLAN_GROUPS) {
		pmulab_fail(E2BIG, "%u events in %u groups are too many; a plan takes %u and %u",
			    request->nr_events, request->nr_groups, PMULAB_MAX_PLAN_EVENTS,
			    PMULAB_MAX_PLAN_GROUPS);
		return NULL;
	}
	planner.events = calloc(room, sizeof(*planner.events));
	planner.demands = calloc(room, sizeof(*planner.demands));
	planner.groups = calloc(request->nr_groups + 1, sizeof(*planner.groups));
	planner.order = calloc(room, sizeof(*planner.order));
	*packing = (struct packing){
		.fits = fits,
		.context = &planner,
		.items = calloc(room, sizeof(*packing->items)),
		.nr_events = request->nr_events,
		.witness = request->witness,
		.bins = calloc(room, sizeof(*packing->bins)),
	};
	if (planner.events && planner.demands && planner.groups && planner.order &&
	    packing->items && packing->bins)
		make_plan(&planner, &plan);
	else
		out_of_memory();

	free(planner.events);
	free(planner.demands);
	free(planner.groups);
	free(planner.order);
	free(packing->items);
	free(packing->bins);
	return plan;
}

void pmulab_plan_free(struct pmulab_plan *plan)
{
	free(plan);
}

int pmulab_pass_position(const struct pmulab_pass *pass, unsigned int event)
{
	for (unsigned int i = 0; i < pass->nr_events; i++)
		if (pass->events[i] == event)
			return (int)i;
	return -1;
}
