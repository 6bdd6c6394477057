// SPDX-License-Identifier: MIT
/* Running snippets: the counters, the passes and the reads around each run. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "measure/affinity.h"
#include "measure/snippet-report.h"
#include "metrics/machine.h"

#define MAX_SAMPLES 100000
#define MAX_BATCH 1000000000

struct pmulab_snippets {
	struct snippet_setup setup;
	struct pmulab_snippet_options options;
	struct pmulab *claim;
	struct pmulab *handle;
	unsigned int pass; /* that the handle counts */
	unsigned int nr_read;
	pthread_t thread;
	cpu_set_t callers_cpus;
	struct snippet_result *results, **last;
	int error;
	char *error_text;

	/* The snippet that is running */
	struct snippet_result *running;
	struct sampler sampler;
	bool in_run;
	int start_error;
	struct run_counts start;
};

static int open_pass(struct pmulab_snippets *s, unsigned int number)
{
	const struct pmulab_pass *pass = &s->setup.plan->passes[number];

	if (s->handle && s->pass == number)
		return 0;
	pmulab_close(s->handle);
	s->handle = pmulab_open_raw(pass->encodings, pass->nr_events, NULL);
	s->pass = number;
	s->nr_read = pass->nr_events;
	return s->handle ? 0 : -errno;
}

static int plan(struct pmulab_snippets *s, const char *events)
{
	struct pmulab_request request = {
		.cpu = s->setup.cpu,
		.events = events,
		.bundle = s->options.bundle,
		.flags = PMULAB_BUNDLE_SHORT,
	};
	struct pmulab_options claim = { .scope = PMULAB_SCOPE_CLAIM };
	struct pmulab_plan_request wanted = {};
	struct pmulab_pool pool;
	cpu_set_t cpus = {};
	int err;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	s->setup.core_type = pmulab_keep_one_core_type(s->setup.cpu, &cpus);
	if (s->setup.core_type >= 0)
		request.core_types = 1U << s->setup.core_type;
	s->setup.bundle = pmulab_bundle_open(&request);
	if (!s->setup.bundle)
		return -errno;
	wanted.events = pmulab_bundle_events(s->setup.bundle, &wanted.nr_events);
	if (!wanted.nr_events)
		return pmulab_fail(EINVAL, "there are no events to count");

	s->claim = pmulab_open_raw(NULL, 0, &claim);
	err = s->claim ? pmulab_query(NULL, NULL, &pool) : -errno;
	if (err)
		return err;
	s->setup.plan = pmulab_plan_passes(&wanted, &pool);
	return s->setup.plan ? open_pass(s, 0) : -errno;
}

static int set_up(struct pmulab_snippets *s, const char *events)
{
	if (!events && !s->options.bundle)
		return pmulab_fail(EINVAL, "name events or a bundle for the snippets to count");
	if (s->options.samples > MAX_SAMPLES || s->options.batch > MAX_BATCH)
		return pmulab_fail(E2BIG, "a snippet takes at most %d samples of %d runs",
				   MAX_SAMPLES, MAX_BATCH);
	if (!pmulab_sampler_init(&s->sampler, MAX(s->options.samples, DEFAULT_SAMPLES)))
		return pmulab_fail(ENOMEM, "no memory for the samples");
	s->setup.cpu = pmulab_cpu_open(NULL);
	return s->setup.cpu ? plan(s, events) : -errno;
}

struct pmulab_snippets *pmulab_snippets_open(const char *events,
					     const struct pmulab_snippet_options *options)
{
	struct pmulab_snippets *s = calloc(1, sizeof(*s));
	int err;

	if (!s) {
		pmulab_fail(ENOMEM, "no memory for the snippets");
		return NULL;
	}
	if (options)
		s->options = *options;
	s->thread = pthread_self();
	s->last = &s->results;

	err = set_up(s, events);
	if (!err)
		return s;
	pmulab_snippets_close(s);
	errno = -err;
	return NULL;
}

/* Keep the thread on one CPU, and so with its caches and its type of core. */
static void pin(struct pmulab_snippets *s)
{
	int cpu = sched_getcpu();
	cpu_set_t cpus;

	CPU_ZERO(&s->callers_cpus);
	if (sched_getaffinity(0, sizeof(s->callers_cpus), &s->callers_cpus))
		return;
	cpus = s->callers_cpus;
	pmulab_keep_one_core_type(s->setup.cpu, &cpus);
	if (cpu < 0 || !CPU_ISSET(cpu, &cpus))
		for (cpu = 0; !CPU_ISSET(cpu, &cpus); cpu++)
			;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void end_snippet(struct pmulab_snippets *s)
{
	if (s->running && pthread_equal(s->thread, pthread_self()))
		sched_setaffinity(0, sizeof(s->callers_cpus), &s->callers_cpus);
	s->running = NULL;
	s->in_run = false;
}

/* Keep the first failure, which pmulab_fail() has just described, for the report. */
static long give_up(struct pmulab_snippets *s, int err)
{
	if (!s->error) {
		s->error = -err;
		s->error_text = strdup(pmulab_error());
	}
	end_snippet(s);
	return 0;
}

static long left_early(struct pmulab_snippets *s)
{
	return give_up(
		s,
		pmulab_fail(
			EINVAL,
			"snippet '%s' did not run to its end; it must not break out, or hold another",
			s->running->name));
}

static int failure(const struct pmulab_snippets *s)
{
	return s->error ? pmulab_fail(s->error, "%s", s->error_text ? s->error_text : "no memory") :
			  0;
}

void pmulab_snippets_close(struct pmulab_snippets *s)
{
	if (!s)
		return;
	end_snippet(s);
	while (s->results) {
		struct snippet_result *next = s->results->next;

		free(s->results->name);
		free(s->results);
		s->results = next;
	}
	pmulab_close(s->handle);
	pmulab_close(s->claim);
	pmulab_plan_free(s->setup.plan);
	pmulab_bundle_close(s->setup.bundle);
	pmulab_cpu_close(s->setup.cpu);
	pmulab_sampler_release(&s->sampler);
	free(s->error_text);
	free(s);
}

static int begin(struct pmulab_snippets *s, const char *name, unsigned int copies)
{
	struct snippet_result *result;
	unsigned int nr_events;

	if (!pthread_equal(s->thread, pthread_self()))
		return pmulab_fail(EPERM, "snippets run only in the thread that opened them");
	if (!name || !copies)
		return pmulab_fail(EINVAL, "a snippet needs a name, and at least one copy");

	pmulab_bundle_events(s->setup.bundle, &nr_events);
	result = calloc(1, sizeof(*result) + nr_events * sizeof(*result->events));
	if (result) {
		*s->last = result;
		s->last = &result->next;
		result->name = strdup(name);
		result->copies = copies;
	}
	if (!result || !result->name)
		return pmulab_fail(ENOMEM, "no memory for snippet '%s'", name);

	s->running = result;
	pin(s);
	pmulab_sampler_begin(&s->sampler, s->options.batch, s->options.samples);

	/* Between snippets the thread may have been on a core that lacks an event. */
	return open_pass(s, 0) ?: pmulab_reset(s->handle);
}

void pmulab_snippet_begin(struct pmulab_snippets *s, const char *name, unsigned int copies)
{
	int err;

	if (s && s->running)
		left_early(s);
	if (!s || s->error)
		return;
	err = begin(s, name, copies);
	if (err)
		give_up(s, err);
}

static void end_pass(struct pmulab_snippets *s)
{
	const struct pmulab_pass *pass = &s->setup.plan->passes[s->pass];
	struct snippet_result *result = s->running;

	result->batch = s->sampler.batch;
	result->samples += s->sampler.nr_samples;
	result->dropped += pmulab_sampler_drop_disturbed(&s->sampler);
	result->time = pmulab_sampler_estimate(&s->sampler, SAMPLER_TIME);
	for (unsigned int i = 0; i < pass->nr_events; i++)
		result->events[pass->events[i]] = pmulab_sampler_estimate(&s->sampler, (int)i);
}

static void end_run(struct pmulab_snippets *s, struct run_counts *end)
{
	uint64_t resolution;

	end->ns = pmulab_machine_now_ns() - s->start.ns;
	for (unsigned int i = 0; i < s->nr_read; i++)
		end->event[i] -= s->start.event[i];
	pmulab_sampler_add(&s->sampler, end);

	resolution = pmulab_metrics_resolution(s->handle) * 2 * NR_RUNS;
	s->running->resolution = MAX(s->running->resolution, resolution);
}

/* Returns the rounds of the next run, or 0 at the end. */
static __attribute__((noinline)) long advance(struct pmulab_snippets *s, struct run_counts *end)
{
	int err;

	if (s->in_run)
		end_run(s, end);
	s->in_run = true;
	if (pmulab_sampler_rounds(&s->sampler))
		return pmulab_sampler_rounds(&s->sampler);

	end_pass(s);
	if (s->pass + 1 == s->setup.plan->nr_passes) {
		end_snippet(s);
		return 0;
	}
	err = open_pass(s, s->pass + 1);
	if (err)
		return give_up(s, err);
	pmulab_sampler_repeat(&s->sampler);
	return pmulab_sampler_rounds(&s->sampler);
}

/* From its last read to its return, and from its call to its first read, it has one path. */
long pmulab_snippet_next(struct pmulab_snippets *s, long rounds_left)
{
	struct run_counts end;
	long rounds;
	int err;

	if (!s || !s->running)
		return 0;
	pmulab_fence();
	err = pmulab_read_any(s->handle, end.event, s->nr_read);
	if (err || s->start_error)
		return give_up(s, err ? err : s->start_error);
	if (rounds_left)
		return left_early(s);

	rounds = advance(s, &end);
	if (!rounds)
		return 0;
	s->start.ns = pmulab_machine_now_ns();
	pmulab_fence();
	s->start_error = pmulab_read_any(s->handle, s->start.event, s->nr_read);
	pmulab_fence();
	return rounds;
}

int pmulab_snippet_call(struct pmulab_snippets *s, const char *name,
			void (*loop)(unsigned long rounds), void (*baseline)(unsigned long rounds),
			unsigned int copies)
{
	long rounds;

	pmulab_snippet_begin(s, name, copies);
	while ((rounds = pmulab_snippet_next(s, 0))) {
		if (rounds > 0)
			loop(rounds);
		else
			baseline(-rounds);
	}
	return s ? failure(s) : -EINVAL;
}

struct pmulab_report *pmulab_snippets_report(struct pmulab_snippets *s)
{
	if (s && s->running)
		left_early(s);
	if (!s || failure(s))
		return NULL;
	return pmulab_snippet_results_report(&s->setup, s->results);
}
