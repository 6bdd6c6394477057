// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "measure/affinity.h"
#include "measure/recognize.h"
#include "measure/region-setup.h"
#include "report/output.h"

#define PER_THREAD "events are counted per thread, "

static const char asked[] = PER_THREAD "as asked";
static const char no_rdpmc[] = PER_THREAD "since reads take a system call (see PMULAB_PER)";
static const char hybrid[] = PER_THREAD "since the core types differ; use taskset to keep to one";
static const char too_many[] = PER_THREAD "since those for short regions do not fit the counters";

static int open_bundle(struct region_setup *setup, const struct pmulab_region_options *options,
		       unsigned int flags, unsigned int core_types)
{
	struct pmulab_request request = {
		.cpu = setup->cpu,
		.events = options->events,
		.bundle = options->bundle,
		.flags = flags,
		.core_types = core_types,
	};

	pmulab_bundle_close(setup->bundle);
	setup->bundle = pmulab_bundle_open(&request);
	return setup->bundle ? 0 : -errno;
}

/* The bit of the one core type that this thread may run on, or 0 */
static unsigned int only_core_type(const struct pmulab_cpu *cpu)
{
	cpu_set_t allowed, kept;
	int type;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return 0;
	kept = allowed;
	type = pmulab_keep_one_core_type(cpu, &kept);
	return type >= 0 && CPU_EQUAL(&kept, &allowed) ? 1U << type : 0;
}

/* A marker's reads do not say which type of core did the counting. */
static bool needs_core_types(const struct region_setup *setup)
{
	unsigned int types = pmulab_cpu_core_types(setup->cpu), nr_columns, nr_events;
	const struct pmulab_column *columns = pmulab_bundle_columns(setup->bundle, &nr_columns);
	const struct pmulab_encoding *events = pmulab_bundle_events(setup->bundle, &nr_events);

	if (!(types & (types - 1)))
		return false;
	for (unsigned int i = 0; i < nr_columns; i++)
		if (columns[i].core_type != PMULAB_ALL_CORES)
			return true;
	for (unsigned int i = 0; i < nr_events; i++)
		for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
			if (types >> type & 1 && !events[i].form[type].counters)
				return true;
	return false;
}

/*
 * Returns 1 if reads take a system call, and -errno if the events can never be
 * counted. Counters that are only out of reach for now are each thread's news.
 */
static int try_events(const struct region_setup *setup)
{
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(setup->bundle, &n);
	struct pmulab *p;
	int direct;

	if (!n)
		return pmulab_fail(EINVAL, "there are no events to count");
	if (n > PMULAB_MAX_EVENTS)
		return pmulab_fail(ENOSPC, "%u events cannot be counted at once", n);
	p = pmulab_open_raw(events, n, NULL);
	if (!p)
		return errno == ENOSPC || errno == EOPNOTSUPP || errno == EINVAL ? -errno : 0;
	direct = pmulab_direct(p);
	pmulab_close(p);
	return !direct;
}

/* Leaves a bundle to count per region, or sets @setup->per_thread. */
static int try_per_region(struct region_setup *setup, const struct pmulab_region_options *options)
{
	bool forced = options->per;
	int err = open_bundle(setup, options, PMULAB_BUNDLE_SHORT, 0);
	unsigned int type = 0;

	if (!err && needs_core_types(setup)) {
		type = only_core_type(setup->cpu);
		if (!type && forced)
			return pmulab_fail(
				EOPNOTSUPP,
				"the types of core count these events differently; keep the program to one type, or count per thread");
		if (!type) {
			setup->per_thread = hybrid;
			return 0;
		}
		err = open_bundle(setup, options, PMULAB_BUNDLE_SHORT, type);
	}
	if (err)
		return err;

	err = try_events(setup);
	if (err == -ENOSPC && forced) {
		err = open_bundle(setup, options, 0, type);
		if (!err)
			err = try_events(setup);
	}
	if (!forced && (err == 1 || err == -ENOSPC)) {
		setup->per_thread = err == 1 ? no_rdpmc : too_many;
		return 0;
	}
	return err < 0 ? err : 0;
}

static int choose_bundle(struct region_setup *setup, const struct pmulab_region_options *options)
{
	int err = 0;

	if (!options->per || !strcasecmp(options->per, "region"))
		err = try_per_region(setup, options);
	else if (!strcasecmp(options->per, "thread"))
		setup->per_thread = asked;
	else
		err = pmulab_fail(EINVAL, "cannot count per '%s'; say region or thread",
				  options->per);
	if (err || !setup->per_thread)
		return err;

	err = open_bundle(setup, options, 0, 0);
	if (!err)
		err = try_events(setup);
	return err < 0 ? err : 0;
}

static int find_event(const struct region_setup *setup, const char *name)
{
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(setup->bundle, &n);

	for (unsigned int i = 0; i < n; i++)
		if (!strcasecmp(events[i].name, name))
			return (int)i;
	for (unsigned int i = 0; i < n; i++)
		if (pmulab_event_is(setup->cpu, &events[i], name))
			return (int)i;
	return -1;
}

/* The event that gets the distribution goes first, where the markers expect it. */
static int order_events(struct region_setup *setup, const char *distribution)
{
	const struct pmulab_encoding *events = pmulab_bundle_events(setup->bundle,
								    &setup->nr_events);
	bool all = distribution && !strcasecmp(distribution, "all");
	int first = distribution && !all ? find_event(setup, distribution) : -1;

	if (first < 0 && distribution && !all && !setup->per_thread)
		return pmulab_fail(EINVAL,
				   "'%s' is not being counted, so it can have no distribution",
				   distribution);
	for (unsigned int i = 0; i < setup->nr_events && first < 0 && !all; i++)
		if (pmulab_event_is_cycles(setup->cpu, &events[i]))
			first = (int)i;
	if (first < 0)
		first = 0;
	if (!setup->per_thread)
		setup->nr_distributions = all ? setup->nr_events : 1;

	for (unsigned int i = 0; i < setup->nr_events; i++) {
		setup->in_bundle[i] = i ? i - (i <= (unsigned int)first) : (unsigned int)first;
		setup->events[i] = events[setup->in_bundle[i]];
		setup->repeatable[i] = pmulab_event_is_repeatable(setup->cpu, &setup->events[i]);
	}
	return 0;
}

int pmulab_region_setup(struct region_setup *setup, const struct pmulab_region_options *options)
{
	int err;

	if (!options || (!options->bundle && !options->events))
		return pmulab_fail(EINVAL, "name a bundle or events for the regions to count");

	if (options->output) {
		setup->output = strcmp(options->output, "-") != 0 ?
					pmulab_report_prepare_name(options->output) :
					strdup("-");
		if (!setup->output)
			return -errno;
	}
	if (options->bundle)
		setup->bundle_name = strdup(options->bundle);
	setup->cpu = pmulab_cpu_open(NULL);
	if (!setup->cpu)
		return -errno;

	err = choose_bundle(setup, options);
	return err ? err : order_events(setup, options->distribution);
}

void pmulab_region_setup_release(struct region_setup *setup)
{
	pmulab_bundle_close(setup->bundle);
	pmulab_cpu_close(setup->cpu);
	free(setup->bundle_name);
	free(setup->output);
}
