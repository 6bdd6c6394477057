// SPDX-License-Identifier: MIT
/* Starting and stopping the regions, by a call or from the environment. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "measure/region-detour.h"
#include "measure/region-thread.h"

static struct pmulab_markers *first_entry(struct pmulab_markers *markers,
					  struct pmulab_region *region, enum detour where);

/* Shared by all threads that have not entered a region since the start */
static struct detour_markers unattached = {
	.markers = { .enter = pmulab_enter_by_detour, .leave = pmulab_leave_nothing },
	.detour = first_entry,
};

__thread struct pmulab_markers *pmulab_markers_v1 = &unattached.markers;

static struct session *session; /* it stays after the stop, for a report */
static pid_t measuring; /* in which process; 0 when stopped */

static void set_on(bool on)
{
	__atomic_store_n(&unattached.markers.on, on, __ATOMIC_RELEASE);
}

static void free_session(struct session *old)
{
	if (!old)
		return;
	pmulab_session_drop_records(old);
	pmulab_region_setup_release(&old->setup);
	free(old);
}

static struct region_lock fork_lock;

static void before_fork(void)
{
	fork_lock = pmulab_regions_lock();
}

static void in_parent(void)
{
	pmulab_regions_unlock(fork_lock);
}

/* The child measures from zero, with counters of its own from its next entry. */
static void in_child(void)
{
	pmulab_threads_forget();
	if (session)
		pmulab_session_drop_records(session);
	if (measuring)
		measuring = getpid();
	pmulab_markers_v1 = &unattached.markers;
	pthread_setcancelstate(fork_lock.cancel_state, NULL);
}

static void follow_forks(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}

static struct region_lock lock_regions(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, follow_forks);
	return pmulab_regions_lock();
}

static int start(const struct pmulab_region_options *options)
{
	struct session *new;
	int err;

	if (measuring)
		return pmulab_fail(EALREADY, "the regions are being measured already");
	new = calloc(1, sizeof(*new));
	if (!new)
		return pmulab_fail(ENOMEM, "no memory for the regions");
	TAILQ_INIT(&new->records);
	err = pmulab_region_setup(&new->setup, options);
	if (err) {
		free_session(new);
		return err;
	}

	free_session(session);
	session = new;
	measuring = getpid();
	set_on(true);
	pmulab_threads_wake();
	return 0;
}

static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* The real start waits for the first entry, so a program with no regions is left alone. */
static __attribute__((constructor(101))) void look_at_environment(void)
{
	if (variable("PMULAB_BUNDLE") || variable("PMULAB_EVENTS"))
		set_on(true);
}

static void start_from_environment(void)
{
	const char *output = variable("PMULAB_OUTPUT");
	struct pmulab_region_options options = {
		.bundle = variable("PMULAB_BUNDLE"),
		.events = variable("PMULAB_EVENTS"),
		.output = output ? output : "-",
		.per = variable("PMULAB_PER"),
		.distribution = variable("PMULAB_DISTRIBUTION"),
	};

	if (start(&options)) {
		fprintf(stderr, "pmulab: regions are not being measured: %s\n", pmulab_error());
		set_on(false);
		return;
	}
	session->tells_failures = true;
}

static struct pmulab_markers *first_entry(struct pmulab_markers *markers,
					  struct pmulab_region *region, enum detour where)
{
	int callers_errno = errno;
	struct region_lock lock = lock_regions();
	struct region_thread *thread = NULL;

	(void)region;
	(void)where;
	if (!measuring && markers->on)
		start_from_environment();
	if (measuring) {
		thread = pmulab_thread_attach(session, markers, pmulab_thread_detour);
		session->unattached_calls += !thread;
	}
	if (thread)
		lock.markers = &thread->base.markers;
	pmulab_regions_unlock(lock);
	errno = callers_errno;
	return thread ? lock.markers : NULL;
}

int pmulab_regions_start(const struct pmulab_region_options *options)
{
	struct region_lock lock = lock_regions();
	int err = start(options);

	pmulab_regions_unlock(lock);
	return err;
}

struct pmulab_report *pmulab_regions_report(void)
{
	struct region_lock lock = lock_regions();
	struct pmulab_report *report = NULL;

	if (session) {
		pmulab_threads_hold();
		report = pmulab_session_report(session);
		pmulab_threads_release();
	} else {
		pmulab_fail(
			ENODATA,
			"no region has been measured; call pmulab_regions_start(), or set PMULAB_BUNDLE or PMULAB_EVENTS");
	}
	pmulab_regions_unlock(lock);
	return report;
}

/* Standard error has no buffer, and the tables of several processes must not mingle. */
static int write_table(const struct pmulab_report *report)
{
	char *text = NULL;
	size_t size;
	FILE *out = isatty(STDERR_FILENO) ? NULL : open_memstream(&text, &size);
	int err = pmulab_report_write(report, out ? out : stderr, PMULAB_FORMAT_TABLE);

	if (out && !fclose(out))
		fwrite(text, 1, size, stderr);
	free(text);
	return err;
}

/* With @last_chance, what cannot be saved is shown instead. */
static int write_output(bool last_chance)
{
	struct pmulab_report *report = pmulab_session_report(session);
	const char *output = session->setup.output;
	int err;

	if (!report)
		err = -errno;
	else if (!strcmp(output, "-"))
		err = write_table(report);
	else
		err = pmulab_report_save(report, output);

	if (err && last_chance) {
		fprintf(stderr, "pmulab: %s\n", pmulab_error());
		if (report)
			write_table(report);
	}
	pmulab_report_free(report);
	return err;
}

static int stop(bool at_exit)
{
	struct region_lock lock = lock_regions();
	int err = 0;

	set_on(false);
	if (measuring) {
		measuring = 0;
		pmulab_threads_stop();
		if (session->setup.output && (session->nr_threads || !at_exit))
			err = write_output(at_exit);
	}
	pmulab_regions_unlock(lock);
	return err;
}

int pmulab_regions_stop(void)
{
	return stop(false);
}

/* This runs after the program's own destructors, which may have regions too. */
static __attribute__((destructor(101))) void at_exit(void)
{
	if (measuring && measuring == getpid() && session->setup.output)
		stop(true);
}
