// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "measure/region-calibrate.h"
#include "measure/region-thread.h"
#include "metrics/machine.h"

/* A thread that a signal handler took out of a marker for good must not hang the exit. */
#define PATIENCE_NS 10000000000ULL

/* Recursive, for the detours of a calibration */
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static LIST_HEAD(, region_thread) threads;
static pthread_key_t exit_key;

static struct pmulab_markers markers_off;
static const struct pmulab_page open_page;
static struct slot root_slot = { .id = ROOT_ID };

struct region_lock pmulab_regions_lock(void)
{
	struct region_lock lock = { .markers = pmulab_markers_v1 };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &lock.cancel_state);
	pmulab_markers_v1 = &markers_off;
	pthread_mutex_lock(&mutex);
	return lock;
}

void pmulab_regions_unlock(struct region_lock lock)
{
	pthread_mutex_unlock(&mutex);
	pmulab_markers_v1 = lock.markers;
	pthread_setcancelstate(lock.cancel_state, NULL);
}

static void set_page(struct region_thread *thread, const struct pmulab_page *page)
{
	__atomic_store_n(&thread->page, page, __ATOMIC_RELEASE);
}

static void set_on(struct region_thread *thread, bool on)
{
	__atomic_store_n(&thread->base.markers.on, on, __ATOMIC_RELEASE);
}

void pmulab_thread_resume(struct region_thread *thread)
{
	if (thread->skipped)
		set_page(thread, &pmulab_held_page);
	else if (thread->reader == READ_PAGE)
		set_page(thread, pmulab_page_of(thread->handle));
	else
		set_page(thread, &open_page);
}

static void fail_record(struct region_thread *thread, const char *why)
{
	struct session *session = thread->session;

	if (session->tells_failures && !json_object_get(session->texts, why))
		fprintf(stderr, "pmulab: events are not being counted: %s\n", why);
	pmulab_record_fail(thread->record, pmulab_session_text(session, why));
}

static void close_handle(struct region_thread *thread)
{
	pmulab_close(thread->handle);
	thread->handle = NULL;
}

static void use_reader(struct region_thread *thread, enum reader reader)
{
	const struct region_setup *setup = &thread->session->setup;

	thread->reader = reader;
	thread->nr_read = reader == READ_NOTHING ? 0 : setup->nr_events;
	thread->nr_distributions = reader == READ_NOTHING ? 0 : setup->nr_distributions;
	thread->read = reader == READ_KERNEL ? pmulab_read_kernel : pmulab_read_any;
	pmulab_markers_choose(thread);
	pmulab_thread_resume(thread);
}

/* The thread runs on, and its regions still get their calls, items and time. */
static void lose_events(struct region_thread *thread, const char *why)
{
	fail_record(thread, why);
	use_reader(thread, READ_NOTHING);
	/* A calibration has yet to finish with the page. */
	if (!thread->calibration)
		close_handle(thread);
}

static void calibrate(struct region_thread *thread, enum reader reader)
{
	unsigned int skipped = thread->skipped;

	thread->skipped = 0;
	use_reader(thread, reader);
	if (!pmulab_calibrate(thread))
		lose_events(thread, "there was no memory to measure the markers");
	thread->skipped = skipped;
}

/* Reads that once go through the kernel stay there, and so keep their cost. */
static enum reader best_reader(const struct region_thread *thread)
{
	if (thread->reader == READ_KERNEL || !pmulab_direct(thread->handle))
		return READ_KERNEL;
	return pmulab_page_of(thread->handle)->metrics ? READ_ANY : READ_PAGE;
}

void pmulab_thread_check_reader(struct region_thread *thread)
{
	uint64_t totals[PMULAB_MAX_EVENTS];

	if (!thread->nr_read)
		return;
	if (thread->read(thread->handle, totals, thread->nr_read))
		lose_events(thread, pmulab_error());
	else if (best_reader(thread) != thread->reader && thread->calibration)
		lose_events(thread, "rdpmc was forbidden while the markers were being measured");
	else if (best_reader(thread) != thread->reader)
		calibrate(thread, best_reader(thread));
}

static void collect_counts(struct region_thread *thread)
{
	const struct region_setup *setup = &thread->session->setup;
	struct pmulab_count *counts = thread->record->counts;

	if (pmulab_read_detail(thread->handle, counts, setup->nr_events)) {
		fail_record(thread, pmulab_error());
		return;
	}
	for (unsigned int i = 0; i < thread->nr_read; i++)
		if (counts[i].gaps)
			fail_record(thread, pmulab_gap_text(counts[i].gaps));
}

static void collect(struct region_thread *thread)
{
	struct record *record = thread->record;

	if (thread->handle)
		collect_counts(thread);
	record->ticks = __builtin_ia32_rdtsc() - thread->first_tick;
	record->lost.open = thread->top - thread->frames;
	record->calls = 0;
	record->items = 0;
	for (const struct slot *slot = record->slots; slot; slot = slot->next) {
		if (slot->outermost) {
			record->calls += slot->busy.calls;
			record->items += slot->busy.items;
		}
	}
}

struct pmulab_markers *pmulab_thread_free(struct region_thread *thread)
{
	struct pmulab_markers *unattached = thread->unattached;

	pthread_setspecific(exit_key, NULL);
	LIST_REMOVE(thread, link);
	munmap(thread, sizeof(*thread));
	return unattached;
}

static void at_thread_exit(void *state)
{
	struct region_lock lock = pmulab_regions_lock();
	struct region_thread *thread = state;

	if (thread->session) {
		collect(thread);
		close_handle(thread);
		prctl(PR_GET_NAME, thread->record->name);
		pmulab_record_retire(thread->session, thread->record);
	}
	lock.markers = pmulab_thread_free(thread);
	pmulab_regions_unlock(lock);
}

static struct region_thread *new_thread(void)
{
	static bool has_key;
	struct region_thread *thread;

	if (!has_key && pthread_key_create(&exit_key, at_thread_exit))
		return NULL;
	has_key = true;

	thread = mmap(NULL, sizeof(*thread), PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (thread == MAP_FAILED)
		return NULL;
	madvise(thread, sizeof(*thread), MADV_NOHUGEPAGE);
	LIST_INSERT_HEAD(&threads, thread, link);
	if (pthread_setspecific(exit_key, thread)) {
		pmulab_thread_free(thread);
		return NULL;
	}

	thread->frames[0].slot = &root_slot;
	thread->top = thread->frames;
	thread->last = thread->frames + 1 + PMULAB_MAX_REGION_DEPTH;
	return thread;
}

struct region_thread *pmulab_thread_attach(struct session *session,
					   struct pmulab_markers *unattached, detour_fn detour)
{
	const struct region_setup *setup = &session->setup;
	struct record *record = pmulab_record_new(session, false);
	struct region_thread *thread = record ? new_thread() : NULL;

	if (!thread) {
		pmulab_record_free(record);
		return NULL;
	}
	record->number = session->nr_threads++;
	prctl(PR_GET_NAME, record->name);
	TAILQ_INSERT_TAIL(&session->records, record, link);

	thread->base.detour = detour;
	thread->unattached = unattached;
	thread->session = session;
	thread->record = record;
	set_on(thread, true);

	if (setup->per_thread)
		calibrate(thread, READ_NOTHING);
	thread->handle = pmulab_open_raw(setup->events, setup->nr_events, NULL);
	thread->first_tick = __builtin_ia32_rdtsc();
	if (!thread->handle)
		lose_events(thread, pmulab_error());
	else if (!setup->per_thread)
		calibrate(thread, best_reader(thread));
	return thread;
}

static bool is_busy(const struct region_thread *thread)
{
	return __atomic_load_n(&thread->busy, __ATOMIC_ACQUIRE) &&
	       thread != pthread_getspecific(exit_key);
}

/* After this, each thread is outside its markers, and will see @page at the next. */
static void divert(const struct pmulab_page *page)
{
	struct region_thread *thread;
	bool others = false;
	uint64_t deadline;

	LIST_FOREACH(thread, &threads, link) {
		if (thread->session) {
			set_page(thread, page);
			others |= thread != pthread_getspecific(exit_key);
		}
	}
	if (!others)
		return;

	/* The fence that the markers do without, between setting busy and loading the page */
	syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
	syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);

	deadline = pmulab_machine_now_ns() + PATIENCE_NS;
	LIST_FOREACH(thread, &threads, link) {
		while (is_busy(thread) && pmulab_machine_now_ns() < deadline)
			usleep(50);
	}
}

void pmulab_threads_hold(void)
{
	struct region_thread *thread;

	divert(&pmulab_held_page);
	LIST_FOREACH(thread, &threads, link) {
		if (thread->session)
			collect(thread);
	}
}

void pmulab_threads_release(void)
{
	struct region_thread *thread;

	LIST_FOREACH(thread, &threads, link) {
		if (thread->session)
			pmulab_thread_resume(thread);
	}
}

void pmulab_threads_stop(void)
{
	struct region_thread *thread;

	divert(&pmulab_stopped_page);
	LIST_FOREACH(thread, &threads, link) {
		if (!thread->session)
			continue;
		set_on(thread, false);
		collect(thread);
		close_handle(thread);
		thread->session = NULL;
	}
}

void pmulab_threads_wake(void)
{
	struct region_thread *thread;

	LIST_FOREACH(thread, &threads, link)
		set_on(thread, true);
}

void pmulab_threads_forget(void)
{
	while (!LIST_EMPTY(&threads)) {
		close_handle(LIST_FIRST(&threads));
		pmulab_thread_free(LIST_FIRST(&threads));
	}
	mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}
