/* SPDX-License-Identifier: MIT */
/* The threads that have entered a region. All but the lock's own calls need the lock. */
#ifndef PMULAB_MEASURE_REGION_THREAD_H
#define PMULAB_MEASURE_REGION_THREAD_H

#include "measure/region-markers.h"

/* Its holder cannot be cancelled, and its markers are off, in case malloc() has some. */
struct region_lock {
	struct pmulab_markers *markers; /* the thread's again after the unlock */
	int cancel_state;
};

struct region_lock pmulab_regions_lock(void);
void pmulab_regions_unlock(struct region_lock lock);

/* In the child of fork(): drop all threads, and make the lock new and free. */
void pmulab_threads_forget(void);

/* Start measuring the calling thread, whose markers were @unattached. NULL without memory. */
struct region_thread *pmulab_thread_attach(struct session *session,
					   struct pmulab_markers *unattached, detour_fn detour);

/* Free the calling thread's state, which no session has. Returns its markers from now on. */
struct pmulab_markers *pmulab_thread_free(struct region_thread *thread);

/* Follow a change in how the calling thread's events can be read, or their loss. */
void pmulab_thread_check_reader(struct region_thread *thread);

/* Let the markers run. */
void pmulab_thread_resume(struct region_thread *thread);

/* Bring all records up to date. They stand still until the release. */
void pmulab_threads_hold(void);
void pmulab_threads_release(void);

/* Bring all records up to date for good, and give the counters back. */
void pmulab_threads_stop(void);

/* Make the threads of an earlier session attach again at their next entry. */
void pmulab_threads_wake(void);

#endif
