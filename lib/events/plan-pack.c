// SPDX-License-Identifier: MIT
/*
 * Packing items into passes, knowing of the PMU only whether a set fits.
 *
 * It starts with as many passes as the lower bound. An item that fits nowhere
 * displaces another, which displaces a third, along the shortest chain that
 * ends in a vacancy. That is matroid partitioning, so it is optimal where only
 * counters are at stake. The general problem contains bin packing: where the
 * result is above the bound, a small one is searched exhaustively.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "events/plan.h"

#define NONE (-1)

/* Effort is counted in trials of a set, so that a plan never depends on timing. */
#define CHAIN_TRIALS(items) (2000 + 16 * (long)(items))
#define SEARCH_TRIALS 100000
#define SEARCH_ITEMS 24

struct link {
	int item;
	int from; /* the pass that it leaves, or NONE */
	int cause; /* the link whose item takes its place, or NONE */
};

struct packer {
	struct packing *job;
	struct item *items;
	struct bin *bins;
	long trials;
	unsigned int stamp;
	unsigned int *event_stamp;
	bool *kind_reached;
	struct link *links;
};

static void put(struct packer *p, int item, int pass)
{
	p->items[item].pass = pass;
	if (pass == NONE)
		return;
	p->items[item].next = p->bins[pass].first;
	p->bins[pass].first = item;
}

static void move(struct packer *p, int item, int pass)
{
	if (p->items[item].pass != NONE) {
		int *at = &p->bins[p->items[item].pass].first;

		while (*at != item)
			at = &p->items[*at].next;
		*at = p->items[item].next;
	}
	put(p, item, pass);
}

static bool gather(struct packer *p, int item, unsigned int *set, unsigned int *n)
{
	for (unsigned int i = 0; i < p->items[item].nr_events; i++) {
		unsigned int event = p->items[item].events[i];

		if (p->event_stamp[event] == p->stamp)
			continue;
		if (*n == PMULAB_MAX_EVENTS)
			return false;
		p->event_stamp[event] = p->stamp;
		set[(*n)++] = event;
	}
	return true;
}

/* Whether the pass would fit with one item more and one less; either may be NONE. */
static bool admits(struct packer *p, int pass, int more, int less)
{
	unsigned int set[PMULAB_MAX_EVENTS], n = 0;

	p->trials--;
	p->stamp++;
	if (more != NONE && !gather(p, more, set, &n))
		return false;
	for (int item = p->bins[pass].first; item != NONE; item = p->items[item].next)
		if (item != less && !gather(p, item, set, &n))
			return false;
	return p->job->fits(p->job->context, set, n, p->bins[pass].witnessed);
}

/* The first other pass with room for the item, going round from @start */
static int find_room(struct packer *p, int item, unsigned int start)
{
	for (unsigned int i = 0; i < p->job->nr_bins; i++) {
		int pass = (int)((start + i) % p->job->nr_bins);

		if (pass != p->items[item].pass && admits(p, pass, item, NONE))
			return pass;
	}
	return NONE;
}

/* How many items of a run, from @item on, the pass has room for */
static int room_for_run(struct packer *p, int pass, int item, int length)
{
	int n = 0;

	for (; n < length && admits(p, pass, item + n, NONE); n++)
		put(p, item + n, pass);
	for (int i = n - 1; i >= 0; i--)
		move(p, item + i, NONE);
	return n;
}

/* Items that share a setting would need it twice if they were parted. */
static int find_room_for_run(struct packer *p, int item, unsigned int start)
{
	int length = 1, best = NONE, most = 0;

	while (length < PMULAB_MAX_EVENTS && item + length < (int)p->job->nr_items &&
	       p->items[item + length].follows)
		length++;
	if (p->items[item].follows && admits(p, p->items[item - 1].pass, item, NONE))
		return p->items[item - 1].pass;

	for (unsigned int i = 0; i < p->job->nr_bins && most < length; i++) {
		int pass = (int)((start + i) % p->job->nr_bins);
		int room = room_for_run(p, pass, item, length);

		if (room > most) {
			best = pass;
			most = room;
		}
		if (best != NONE && p->bins[pass].first == NONE)
			break;
	}
	return best;
}

static int shared_events(struct packer *p, int group, int pass)
{
	int shared = 0;

	p->stamp++;
	for (int item = p->bins[pass].first; item != NONE; item = p->items[item].next)
		for (unsigned int i = 0; i < p->items[item].nr_events; i++)
			p->event_stamp[p->items[item].events[i]] = p->stamp;
	for (unsigned int i = 0; i < p->items[group].nr_events; i++)
		shared += p->event_stamp[p->items[group].events[i]] == p->stamp;
	return shared;
}

/* Of the passes with room for a group, the one that already has most of it */
static int find_kin(struct packer *p, int group)
{
	int best = NONE, most = -1;

	for (int pass = 0; pass < (int)p->job->nr_bins; pass++) {
		int shared = shared_events(p, group, pass);

		if (shared > most && admits(p, pass, group, NONE)) {
			best = pass;
			most = shared;
		}
	}
	return best;
}

/*
 * Move link @last's item to @pass, and each one before it to the place that
 * this leaves. The steps were tried singly, so two in one pass may yet clash.
 */
static bool shift(struct packer *p, int last, int pass)
{
	bool fits = true;

	for (int i = last; i != NONE; i = p->links[i].cause) {
		move(p, p->links[i].item, pass);
		pass = p->links[i].from;
	}
	for (int i = last; i != NONE && fits; i = p->links[i].cause)
		fits = admits(p, p->items[p->links[i].item].pass, NONE, NONE);
	for (int i = last; i != NONE && !fits; i = p->links[i].cause)
		move(p, p->links[i].item, p->links[i].from);
	return fits;
}

/* Breadth first, through one item of each kind. Only failures use up trials. */
static bool displace(struct packer *p, int newcomer)
{
	long trials = p->trials;
	int nr_links = 1;

	if (trials <= 0)
		return false;
	memset(p->kind_reached, 0, p->job->nr_items * sizeof(*p->kind_reached));
	p->kind_reached[p->items[newcomer].kind] = true;
	p->links[0] = (struct link){ newcomer, NONE, NONE };

	for (int head = 0; head < nr_links; head++) {
		const struct link *link = &p->links[head];

		for (int item = (int)p->job->nr_items - 1; item >= 0 && p->trials > 0; item--) {
			int pass = p->items[item].pass, room;

			if (pass == NONE || pass == link->from ||
			    p->kind_reached[p->items[item].kind] ||
			    !admits(p, pass, link->item, item))
				continue;
			p->kind_reached[p->items[item].kind] = true;
			p->links[nr_links++] = (struct link){ item, pass, head };
			room = find_room(p, item, 0);
			if (room != NONE && shift(p, nr_links - 1, room)) {
				p->trials = trials;
				return true;
			}
		}
	}
	return false;
}

static void pack_range(struct packer *p, int first, int end)
{
	unsigned int start = 0;

	p->trials = CHAIN_TRIALS(p->job->nr_items);
	for (int item = first; item < end; item++) {
		long trials = p->trials;
		int pass = item < (int)p->job->nr_groups ? find_kin(p, item) :
							   find_room_for_run(p, item, start);

		p->trials = trials;
		if (pass == NONE && displace(p, item))
			continue;
		if (pass == NONE)
			pass = (int)p->job->nr_bins++;
		put(p, item, pass);
		start = pass;
	}
}

/* Try every way to put the items from @item on into @limit passes, @used of them begun. */
static bool search(struct packer *p, int item, int used, int limit)
{
	int pass = 0;

	if (item == (int)p->job->nr_items)
		return true;
	if (item && p->items[item].kind == p->items[item - 1].kind)
		pass = p->items[item - 1].pass;

	for (; pass <= used && pass < limit && p->trials > 0; pass++) {
		if (!admits(p, pass, item, NONE))
			continue;
		put(p, item, pass);
		if (search(p, item + 1, pass == used ? used + 1 : used, limit))
			return true;
		move(p, item, NONE);
	}
	return false;
}

/* Pack afresh into @limit passes, or leave all as it was. */
static bool repack(struct packer *p, unsigned int limit)
{
	int before[SEARCH_ITEMS], n = (int)p->job->nr_items;

	for (int item = 0; item < n; item++) {
		before[item] = p->items[item].pass;
		move(p, item, NONE);
	}
	if (search(p, 0, 0, (int)limit))
		return true;
	for (int item = 0; item < n; item++)
		put(p, item, before[item]);
	return false;
}

static void search_for_fewer(struct packer *p)
{
	struct packing *job = p->job;

	p->trials = SEARCH_TRIALS;
	while (job->nr_bins > job->lower_bound && repack(p, job->nr_bins - 1))
		while (p->bins[job->nr_bins - 1].first == NONE)
			job->nr_bins--;
	if (p->trials > 0)
		job->lower_bound = job->nr_bins;
}

/* Only where the passes are the fewest, for then none can be left empty */
static void search_for_witness(struct packer *p)
{
	bool before[SEARCH_ITEMS] = { false }, everywhere = true;

	for (unsigned int pass = 0; pass < p->job->nr_bins; pass++) {
		before[pass] = p->bins[pass].witnessed;
		everywhere &= before[pass];
		p->bins[pass].witnessed = true;
	}
	p->trials = SEARCH_TRIALS;
	if (everywhere || repack(p, p->job->nr_bins))
		return;
	for (unsigned int pass = 0; pass < p->job->nr_bins; pass++)
		p->bins[pass].witnessed = before[pass];
}

/* Send an item of a pass, which is marked as witnessed, elsewhere so that it fits. */
static bool make_way(struct packer *p, int pass)
{
	for (int item = (int)p->job->nr_items - 1; item >= 0 && p->trials > 0; item--) {
		long trials = p->trials;
		int room;

		if (p->items[item].pass != pass || !admits(p, pass, NONE, item))
			continue;
		move(p, item, NONE);
		room = find_room(p, item, pass);
		put(p, item, room);
		if (room != NONE || displace(p, item)) {
			p->trials = trials;
			return true;
		}
		put(p, item, pass);
	}
	return false;
}

static void seat_witness(struct packer *p)
{
	int nr_bins = (int)p->job->nr_bins;

	for (int pass = 0; pass < nr_bins; pass++) {
		p->bins[pass].witnessed = true;
		p->bins[pass].witnessed = admits(p, pass, NONE, NONE);
	}
	p->trials = CHAIN_TRIALS(p->job->nr_items);
	for (int pass = 0; pass < nr_bins; pass++) {
		if (p->bins[pass].witnessed)
			continue;
		p->bins[pass].witnessed = true;
		p->bins[pass].witnessed = admits(p, pass, NONE, NONE) || make_way(p, pass);
	}
}

static void pack(struct packer *p)
{
	struct packing *job = p->job;
	bool small = job->nr_items <= SEARCH_ITEMS;

	for (unsigned int i = 0; i < job->nr_items; i++) {
		p->items[i].pass = NONE;
		p->bins[i] = (struct bin){ .first = NONE };
	}
	job->nr_bins = job->lower_bound;
	pack_range(p, 0, (int)job->nr_groups);
	pack_range(p, (int)job->nr_groups, (int)job->nr_items);

	if (small)
		search_for_fewer(p);
	if (job->witness)
		seat_witness(p);
	if (job->witness && small && job->nr_bins == job->lower_bound)
		search_for_witness(p);
}

int pmulab_plan_pack(struct packing *packing)
{
	struct packer p = {
		.job = packing,
		.items = packing->items,
		.bins = packing->bins,
		.event_stamp = calloc(packing->nr_events + 1, sizeof(*p.event_stamp)),
		.kind_reached = calloc(packing->nr_items + 1, sizeof(*p.kind_reached)),
		.links = calloc(packing->nr_items + 1, sizeof(*p.links)),
	};
	int err = p.event_stamp && p.kind_reached && p.links ? 0 : -ENOMEM;

	if (!err)
		pack(&p);
	free(p.event_stamp);
	free(p.kind_reached);
	free(p.links);
	return err;
}
