/* SPDX-License-Identifier: MIT */
/* Splitting events into passes, each of which fits the counters. It needs no device. */
#ifndef PMULAB_PLAN_H
#define PMULAB_PLAN_H

#include <pmulab/events.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PMULAB_MAX_PLAN_EVENTS 16384
#define PMULAB_MAX_PLAN_GROUPS 2048

/**
 * struct pmulab_group - events that must be counted in one pass
 * @name: for messages, or NULL
 * @events: their indices in the request; repeats are harmless
 * @nr_events: the length of @events
 */
struct pmulab_group {
	const char *name;
	const unsigned int *events;
	unsigned int nr_events;
};

/**
 * struct pmulab_plan_request - what to plan
 * @events: the events. One that is listed twice takes two counters. One with
 *	no mode is taken to count user mode, so give the modes for a CPU scope.
 * @nr_events: the length of @events
 * @groups: or NULL. An event in several groups may land in several passes; any
 *	other lands in exactly one.
 * @nr_groups: the length of @groups
 * @witness: or NULL: an event to count in every pass where that adds no pass,
 *	so that passes can be compared
 */
struct pmulab_plan_request {
	const struct pmulab_encoding *events;
	unsigned int nr_events;
	const struct pmulab_group *groups;
	unsigned int nr_groups;
	const struct pmulab_encoding *witness;
};

/**
 * struct pmulab_pass - events that fit the counters at once
 * @nr_events: the length of the three arrays
 * @events: indices in the request, ascending. A witness that was added comes
 *	last, with the request's nr_events for its index.
 * @encodings: copies for pmulab_open_raw(); their names point into the request
 * @placements: where pmulab_match() puts them
 * @witness: the position of the witness, or of an event equal to it, or -1
 */
struct pmulab_pass {
	unsigned int nr_events;
	const unsigned int *events;
	const struct pmulab_encoding *encodings;
	const struct pmulab_placement *placements;
	int witness;
};

/**
 * struct pmulab_plan - passes that cover a request
 * @nr_passes: the length of @passes
 * @lower_bound: no plan has fewer passes than this
 * @passes: in the order of their first events. The encodings of each follow
 *	those of the one before, so they can be opened as the sets of one context.
 * @group_pass: for each group, a pass that holds all of it
 * @event_pass: for each event, the first pass that holds it
 */
struct pmulab_plan {
	unsigned int nr_passes;
	unsigned int lower_bound;
	const struct pmulab_pass *passes;
	const unsigned int *group_pass;
	const unsigned int *event_pass;
};

/**
 * pmulab_plan_passes() - split events into as few passes as possible
 * @request: the events
 * @pool: the counters, from pmulab_query() or the catalog
 *
 * errno is EOPNOTSUPP for an event that this PMU cannot count, ENOSPC for a
 * group that does not fit or an event whose counters are all busy, and E2BIG
 * past the limits above. The message names the events at fault.
 *
 * Return: a plan for pmulab_plan_free(), or NULL.
 */
struct pmulab_plan *pmulab_plan_passes(const struct pmulab_plan_request *request,
				       const struct pmulab_pool *pool);

void pmulab_plan_free(struct pmulab_plan *plan);

/**
 * pmulab_pass_position() - find an event in a pass
 * @pass: the pass
 * @event: the event's index in the request
 *
 * Return: its position, which is where pmulab_read() puts its total, or -1.
 */
int pmulab_pass_position(const struct pmulab_pass *pass, unsigned int event);

/* 1 if two encodings count the same thing in the same modes, whatever their names. */
int pmulab_count_alike(const struct pmulab_encoding *a, const struct pmulab_encoding *b);

/**
 * struct pmulab_power6_setup - how POWER6 would count a pass
 * @code: for each event, the one of its alternative codes that was chosen
 * @pmc: for each event, its PMC, from 1
 * @mmcr0: the register's value for plain counting, with no interrupts
 * @mmcr1: likewise
 * @mmcra: likewise
 */
struct pmulab_power6_setup {
	uint32_t code[PMULAB_POWER6_PMCS];
	uint8_t pmc[PMULAB_POWER6_PMCS];
	uint64_t mmcr0;
	uint64_t mmcr1;
	uint64_t mmcra;
};

/**
 * pmulab_power6_setup() - place POWER6 events and work out the control registers
 * @cpu: POWER6, for its groups
 * @events: the encodings of a pass
 * @n: how many
 * @pool: as for pmulab_plan_passes()
 * @setup: out
 *
 * Return: 0, -ENOSPC, or -EINVAL for an event of another CPU.
 */
int pmulab_power6_setup(const struct pmulab_cpu *cpu, const struct pmulab_encoding *events,
			unsigned int n, const struct pmulab_pool *pool,
			struct pmulab_power6_setup *setup);

/* 1 if one of IBM's groups counts all these events, under any of their codes. */
int pmulab_power6_group_holds(const struct pmulab_power6_group *group,
			      const struct pmulab_encoding *events, unsigned int n);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_PLAN_H */
