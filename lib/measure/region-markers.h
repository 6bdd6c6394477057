/* SPDX-License-Identifier: MIT */
/*
 * The markers, and the state of a thread that they work on.
 *
 * A marker does the usual case, in the same instructions every time. For all
 * else it calls the thread's detour(), and then starts again.
 */
#ifndef PMULAB_MEASURE_REGION_MARKERS_H
#define PMULAB_MEASURE_REGION_MARKERS_H

#include "measure/region-record.h"

/* A call that has not ended */
struct frame {
	struct slot *slot;
	struct inner_calls inside;
	struct inner_calls nesting;
	struct {
		uint64_t start;
		uint64_t inner;
	} value[MAX_VALUES], resolution;
};

struct region_thread;

/* Returns the markers to start again on, or NULL if there is no more to do. */
typedef struct pmulab_markers *(*detour_fn)(struct pmulab_markers *markers,
					    struct pmulab_region *region, enum detour where);

/* All that a thread has before its first entry */
struct detour_markers {
	struct pmulab_markers markers;
	detour_fn detour;
};

struct region_thread {
	struct detour_markers base;

	/*
	 * Another thread keeps the markers off the context and the record by
	 * putting a blocked page here, and then waiting until @busy is false.
	 */
	const struct pmulab_page *page;
	bool busy;

	struct frame *top;
	struct frame *last;
	struct marker_cost cost;
	enum reader reader;
	unsigned int nr_read;
	unsigned int nr_distributions;
	struct pmulab *handle;
	int (*read)(struct pmulab *handle, uint64_t *totals, unsigned int n);
	struct pmulab_region raced;
	uint32_t feigns_race; /* 1 while a calibration measures that detour */

	/* The markers do not use these. */
	LIST_ENTRY(region_thread) link;
	struct pmulab_markers *unattached; /* what the thread had before */
	struct session *session; /* NULL once it has stopped */
	struct record *record;
	uint64_t first_tick;
	unsigned int skipped; /* open calls that are too deep to have a frame */
	struct calibration *calibration; /* while one runs */

	/* Only the pages in use take memory. */
	struct frame frames[1 + PMULAB_MAX_REGION_DEPTH];
	struct slot *slots[NR_REGION_IDS];
	struct distribution unwanted[PMULAB_MAX_EVENTS]; /* empty polls' counts go here */
};

/* Below each thread's calls is a frame that no region matches. */
#define ROOT_ID UINT16_MAX

static inline bool is_root(const struct frame *frame)
{
	return frame->slot->id == ROOT_ID;
}

/* Pages for @page: both send every marker on a detour, and the second forbids @handle. */
extern const struct pmulab_page pmulab_held_page, pmulab_stopped_page;

/* Give a thread the fastest markers for its reader, @nr_read and @nr_distributions. */
void pmulab_markers_choose(struct region_thread *thread);

/* An enter that goes straight to the detour, and a leave that does nothing */
void pmulab_enter_by_detour(struct pmulab_markers *markers, struct pmulab_region *region);
void pmulab_leave_nothing(struct pmulab_markers *markers, struct pmulab_region *region,
			  uint64_t items);

PMULAB_INLINE bool is_blocked(const struct pmulab_page *page, unsigned int nr_events)
{
	return page->blocked & ~0U >> (32 - nr_events);
}

PMULAB_INLINE void set_busy(struct region_thread *thread, bool busy)
{
	__atomic_store_n(&thread->busy, busy, __ATOMIC_RELEASE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

PMULAB_INLINE const struct pmulab_page *current_page(const struct region_thread *thread)
{
	return __atomic_load_n(&thread->page, __ATOMIC_ACQUIRE);
}

#endif
