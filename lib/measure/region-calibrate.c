// SPDX-License-Identifier: MIT
/* Measuring the markers, by running them around nothing just as a program would. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "measure/region-calibrate.h"

/* An interrupt can only add to a count, so the least of a few runs is the true one. */
#define RUNS 7
#define NO_DETOUR NR_DETOURS

struct calibration {
	struct region_thread *thread;
	const struct pmulab_page *page;
	struct slot *probes[FIRST_REGION];
	struct frame frames[FIRST_REGION];
	uint64_t empty[MAX_VALUES], one[MAX_VALUES], two[MAX_VALUES];
	uint64_t detoured[NR_DETOURS + 1][MAX_VALUES];
};

static struct pmulab_region outer = { .id = OUTER_PROBE };
static struct pmulab_region middle = { .id = MIDDLE_PROBE };
static struct pmulab_region inner = { .id = INNER_PROBE };

/* What run_detoured() stores between its markers */
static struct {
	const struct pmulab_page *enter_page, *leave_page;
	uint32_t enter_race, leave_race;
	struct slot *slot;
	uint16_t id;
} forced;

static void run_empty(struct region_thread *thread)
{
	(void)thread;
	pmulab_enter(&outer);
	pmulab_leave(&outer, 1);
}

static void run_one_inside(struct region_thread *thread)
{
	(void)thread;
	pmulab_enter(&outer);
	pmulab_enter(&inner);
	pmulab_leave(&inner, 1);
	pmulab_leave(&outer, 1);
}

static void run_two_deep(struct region_thread *thread)
{
	(void)thread;
	pmulab_enter(&outer);
	pmulab_enter(&middle);
	pmulab_enter(&inner);
	pmulab_leave(&inner, 1);
	pmulab_leave(&middle, 1);
	pmulab_leave(&outer, 1);
}

static __attribute__((noinline)) void run_detoured(struct region_thread *thread)
{
	pmulab_enter(&outer);
	thread->page = forced.enter_page;
	thread->feigns_race = forced.enter_race;
	thread->slots[INNER_PROBE] = forced.slot;
	pmulab_enter(&inner);
	thread->page = forced.leave_page;
	thread->feigns_race = forced.leave_race;
	inner.id = forced.id;
	pmulab_leave(&inner, 1);
	pmulab_leave(&outer, 1);
}

void pmulab_calibration_mend(struct region_thread *thread)
{
	thread->slots[INNER_PROBE] = thread->calibration->probes[INNER_PROBE];
	inner.id = INNER_PROBE;
}

static void force(const struct calibration *c, unsigned int where)
{
	forced.enter_page = where == DETOUR_ENTER ? &pmulab_held_page : c->page;
	forced.slot = where == DETOUR_PUSH ? NULL : c->probes[INNER_PROBE];
	forced.leave_page = where == DETOUR_LEAVE ? &pmulab_held_page : c->page;
	forced.enter_race = where == DETOUR_ENTER_RACE;
	forced.leave_race = where == DETOUR_LEAVE_RACE;
	forced.id = where == DETOUR_POP ? 0 : INNER_PROBE;
}

static void least_of(struct calibration *c, void (*run)(struct region_thread *),
		     uint64_t least[MAX_VALUES])
{
	struct amount *counted = c->probes[OUTER_PROBE]->busy.value;

	for (int n = 0; n < RUNS; n++) {
		memset(counted, 0, MAX_VALUES * sizeof(*counted));
		run(c->thread);
		for (unsigned int i = 0; i < MAX_VALUES; i++)
			least[i] = n ? MIN(least[i], counted[i].total) : counted[i].total;
	}
}

/* The runs have frames of their own, so that the program's open calls do not see them. */
static void run_all(struct calibration *c)
{
	struct region_thread *thread = c->thread;
	struct pmulab_markers *callers = pmulab_markers_v1;
	struct frame *top = thread->top, *last = thread->last;

	c->frames[0].slot = thread->frames[0].slot;
	thread->top = c->frames;
	thread->last = c->frames + FIRST_REGION;
	thread->calibration = c;
	pmulab_markers_v1 = &thread->base.markers;

	least_of(c, run_empty, c->empty);
	if (thread->nr_read) {
		least_of(c, run_one_inside, c->one);
		least_of(c, run_two_deep, c->two);
		for (unsigned int where = 0; where <= NO_DETOUR; where++) {
			force(c, where);
			least_of(c, run_detoured, c->detoured[where]);
		}
	}

	pmulab_markers_v1 = callers;
	thread->calibration = NULL;
	thread->top = top;
	thread->last = last;
}

/*
 * In user mode a system call always costs the same; the kernel's side and
 * PERF_METRICS vary. So does a 32-bit program's call, which its compiler writes.
 */
static bool is_constant(const struct region_thread *thread, unsigned int event)
{
	const struct region_setup *setup = &thread->session->setup;

	return sizeof(long) == 8 && setup->repeatable[event] &&
	       (thread->reader == READ_PAGE ||
		(thread->reader == READ_KERNEL && !(setup->events[event].flags & PMULAB_KERNEL)));
}

static void set_prices(const struct calibration *c, struct prices *prices)
{
	struct marker_cost *cost = &prices->markers;

	for (unsigned int i = 0; i < FIRST_EVENT + c->thread->nr_read; i++) {
		c->thread->session->overhead[i] = prices->constant[i] ? 0 : c->empty[i];
		if (!prices->constant[i])
			continue;
		cost->own[i] = c->empty[i];
		cost->full[i] = c->one[i] - c->empty[i];
		cost->nesting[i] = c->two[i] - c->one[i] - cost->full[i];
		for (unsigned int where = 0; where < NR_DETOURS; where++)
			prices->detour[where][i] = c->detoured[where][i] -
						   c->detoured[NO_DETOUR][i];
	}
	prices->known = true;
}

static void measure(struct region_thread *thread, struct prices *prices)
{
	struct calibration *c = calloc(1, sizeof(*c));
	unsigned int id = OUTER_PROBE;

	if (!c)
		return;
	c->thread = thread;
	c->page = thread->page;
	for (unsigned int i = 0; i < thread->nr_read; i++)
		prices->constant[FIRST_EVENT + i] = is_constant(thread, i);
	for (; id < FIRST_REGION && (c->probes[id] = pmulab_slot_new(id, 0)); id++) {
		c->probes[id]->busy.distributions = thread->unwanted;
		thread->slots[id] = c->probes[id];
	}

	if (id == FIRST_REGION) {
		run_all(c);
		/* Without its events, the thread has measured nothing that others could use. */
		if (!thread->record->failure)
			set_prices(c, prices);
	}
	while (id--)
		free(c->probes[id]);
	free(c);
}

/* Costs come out of the sums later, so what is in them already must be priced anew. */
static void reprice(struct tally *tally, const struct marker_cost *old,
		    const struct marker_cost *new)
{
	pmulab_tally_deduct(tally, old, 1);
	pmulab_tally_deduct(tally, new, -1);
}

static void change_cost(struct region_thread *thread, const struct marker_cost *cost)
{
	uint64_t change[MAX_VALUES] = {};

	for (struct slot *slot = thread->record->slots; slot; slot = slot->next) {
		reprice(&slot->busy, &thread->cost, cost);
		reprice(&slot->empty, &thread->cost, cost);
	}
	for (struct frame *frame = thread->top; !is_root(frame); frame--) {
		struct tally so_far = { .inside = frame->inside, .nesting = frame->nesting };

		reprice(&so_far, &thread->cost, cost);
		for (unsigned int i = 0; i < MAX_VALUES; i++) {
			change[i] += so_far.value[i].total;
			frame->value[i].start -= change[i];
			frame->value[i].inner += so_far.value[i].inner;
		}
	}
	thread->cost = *cost;
}

bool pmulab_calibrate(struct region_thread *thread)
{
	struct prices *prices = &thread->session->prices[thread->reader];

	thread->record->prices = prices;
	if (!prices->known)
		measure(thread, prices);
	change_cost(thread, &prices->markers);
	return prices->known || thread->record->failure;
}
