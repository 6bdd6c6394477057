// SPDX-License-Identifier: MIT
/* What the markers do not do themselves, kept out of the counts of the calls around it. */
#include <errno.h>
#include <string.h>

#include "measure/region-calibrate.h"
#include "measure/region-detour.h"
#include "measure/region-thread.h"

static bool add_slot(struct region_thread *thread, uint16_t id)
{
	struct record *record = thread->record;
	struct slot *slot = pmulab_slot_new(id, thread->session->setup.nr_distributions);

	if (!slot)
		return false;
	slot->empty.distributions = thread->unwanted;
	slot->outermost = thread->top == thread->frames;
	slot->failure = record->failure;
	slot->next = record->slots;
	record->slots = slot;
	thread->slots[id] = slot;
	return true;
}

static bool prepare_enter(struct region_thread *thread, struct pmulab_region *region)
{
	struct lost_calls *lost = &thread->record->lost;

	if (thread->top + 1 == thread->last) {
		thread->skipped++;
		lost->too_deep++;
	} else if (!region->id && !pmulab_region_register(region)) {
		lost->too_many++;
	} else if (!thread->slots[region->id] && !add_slot(thread, region->id)) {
		lost->no_memory++;
	} else {
		return true;
	}
	return false;
}

/* The calls that ended inside the top frame become its parent's. */
static void drop_frame(struct region_thread *thread)
{
	struct frame *frame = thread->top--, *parent = thread->top;

	parent->inside.direct += frame->inside.direct;
	parent->inside.deeper += frame->inside.deeper;
	parent->nesting.direct += frame->nesting.direct;
	parent->nesting.deeper += frame->nesting.deeper;
	for (unsigned int i = 0; i < MAX_VALUES; i++)
		parent->value[i].inner += frame->value[i].inner;
	parent->resolution.inner += frame->resolution.inner;
	memset(frame, 0, sizeof(*frame));
	thread->record->lost.never_left++;
}

static bool prepare_leave(struct region_thread *thread, struct pmulab_region *region)
{
	if (thread->skipped) {
		thread->skipped--;
		return false;
	}
	if (!region->id && !pmulab_region_register(region))
		return false;

	for (struct frame *frame = thread->top; !is_root(frame); frame--) {
		if (frame->slot->id != region->id)
			continue;
		while (thread->top != frame)
			drop_frame(thread);
		return true;
	}
	thread->record->lost.never_entered++;
	return false;
}

/* Remove what stopped the marker. Returns whether it is to start again. */
static bool prepare(struct region_thread *thread, struct pmulab_region *region, enum detour where)
{
	bool again = true;

	pmulab_thread_check_reader(thread);
	if (thread->calibration)
		pmulab_calibration_mend(thread);
	else if (where >= DETOUR_LEAVE)
		again = prepare_leave(thread, region);
	else
		again = prepare_enter(thread, region);
	pmulab_thread_resume(thread);
	return again;
}

/* A switch leaves the offset alone, so unlike pmulab_read() this then takes no longer. */
static uint64_t read_steadily(const struct pmulab_page_event *event)
{
	uint64_t offset, value;

	do {
		offset = event->offset;
		value = pmulab_rdpmc(event->index);
	} while (event->offset != offset);
	return offset + value;
}

/* The thread must be marked busy. */
static __attribute__((noinline)) bool read_values(const struct region_thread *thread,
						  uint64_t values[MAX_VALUES])
{
	const struct pmulab_page *page;

	if (current_page(thread) == &pmulab_stopped_page)
		return false;
	values[TIME] = __builtin_ia32_rdtsc();
	if (!thread->nr_read)
		return true;

	pmulab_fence();
	page = pmulab_page_of(thread->handle);
	if (thread->reader != READ_PAGE || is_blocked(page, thread->nr_read))
		return !thread->read(thread->handle, values + FIRST_EVENT, thread->nr_read);
	for (unsigned int i = 0; i < thread->nr_read; i++)
		values[FIRST_EVENT + i] = read_steadily(&page->event[i]);
	return true;
}

static __attribute__((noinline)) void delay_starts(struct region_thread *thread,
						   const uint64_t by[MAX_VALUES])
{
	for (struct frame *frame = thread->top; !is_root(frame); frame--) {
		for (unsigned int i = 0; i < FIRST_EVENT + thread->nr_read; i++)
			frame->value[i].start += by[i];
	}
}

/*
 * Take all since @before out of the open calls. The cost of doing so depends on
 * their number, so it is done twice: the first time tells what the second costs.
 * The rest is the same each time, and known from the calibration.
 */
static void exclude(struct region_thread *thread, const uint64_t before[MAX_VALUES],
		    enum detour where)
{
	uint64_t first[MAX_VALUES] = {}, second[MAX_VALUES] = {}, by[MAX_VALUES] = {};
	const struct prices *prices;
	unsigned int n = FIRST_EVENT + thread->nr_read;

	if (!read_values(thread, first))
		return;
	prices = thread->record->prices;
	for (unsigned int i = 0; i < n; i++)
		by[i] = first[i] - before[i];
	delay_starts(thread, by);

	if (!read_values(thread, second))
		return;
	for (unsigned int i = 0; i < n; i++)
		by[i] = ((second[i] - first[i]) << prices->constant[i]) + prices->detour[where][i];
	delay_starts(thread, by);
}

struct pmulab_markers *pmulab_thread_detour(struct pmulab_markers *markers,
					    struct pmulab_region *region, enum detour where)
{
	struct region_thread *thread = (struct region_thread *)markers;
	uint64_t before[MAX_VALUES] = {};
	int callers_errno = errno;
	bool has_before = read_values(thread, before), again = true;

	thread->feigns_race = 0;
	if (where != DETOUR_ENTER_RACE && where != DETOUR_LEAVE_RACE) {
		struct region_lock lock;

		set_busy(thread, false);
		lock = pmulab_regions_lock();
		if (!thread->session) {
			lock.markers = pmulab_thread_free(thread);
			pmulab_regions_unlock(lock);
			errno = callers_errno;
			return lock.markers;
		}
		again = prepare(thread, region, where);
		set_busy(thread, true);
		pmulab_regions_unlock(lock);
	}

	if (has_before)
		exclude(thread, before, where);
	set_busy(thread, false);
	errno = callers_errno;
	return again ? markers : NULL;
}
