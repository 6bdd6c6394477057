// SPDX-License-Identifier: GPL-2.0
/* Entering and leaving regions, and reporting them. */
#include <err.h>
#include <papi.h>
#include <stdlib.h>
#include <string.h>

#include "crowd.h"
#include "events.h"
#include "row.h"

#define RANKS_REGIONS 20

static struct pmulab_region *regions;
static unsigned int nr_regions;

static void name_regions(unsigned int n)
{
	regions = calloc(n, sizeof(*regions));
	for (nr_regions = 0; nr_regions < n; nr_regions++)
		if (!regions || asprintf((char **)&regions[nr_regions].name, "r%u", nr_regions) < 0)
			err(1, "naming regions");
}

static int visit_ours(void *region)
{
	pmulab_enter(region);
	pmulab_leave(region, 1);
	return 0;
}

static int visit_all(void *unused)
{
	for (unsigned int i = 0; i < nr_regions; i++)
		visit_ours(&regions[i]);
	return 0;
}

static void start_ours(unsigned int nr_events, unsigned int n)
{
	struct pmulab_region_options options = {
		.events = usual_events(nr_events)->names,
		.per = "region",
	};

	name_regions(n);
	if (pmulab_regions_start(&options))
		errx(1, "%s", pmulab_error());
}

static struct pmulab_report *report(void)
{
	struct pmulab_report *report = pmulab_regions_report();

	if (!report)
		errx(1, "%s", pmulab_error());
	return report;
}

/* Markers run on, and cheaply, in a thread that could not have its counters. */
static struct cost if_all_counted(struct cost cost)
{
	const struct pmulab_cell *cell = pmulab_report_cell(report(), 0, "instructions");

	if (!cell || cell->status != PMULAB_OK)
		errx(1, "the regions were not counted");
	return cost;
}

static struct cost one_ours(unsigned int n)
{
	start_ours(n, 1);
	return if_all_counted(cheapest(MANY_RUNS, visit_ours, regions));
}

static struct cost off_ours(unsigned int n)
{
	name_regions(1);
	return cheapest(MANY_RUNS, visit_ours, regions);
}

/* All have been entered. The one that is timed is from the middle. */
static struct cost many_ours(unsigned int n)
{
	start_ours(USUAL_EVENTS, n);
	visit_all(NULL);
	return cheapest(MANY_RUNS, visit_ours, &regions[n / 2]);
}

static struct cost crowd_ours(unsigned int n)
{
	start_ours(USUAL_EVENTS, 1);
	crowd_gather(n - 1);
	crowd_run(visit_ours, regions);
	return if_all_counted(cheapest(MANY_RUNS, visit_ours, regions));
}

static int visit_papi(void *unused)
{
	return PAPI_hl_region_begin("r0") ?: PAPI_hl_region_end("r0");
}

static struct cost one_papi(unsigned int n)
{
	setenv("PAPI_EVENTS", usual_events(n)->papi_names, 1);
	hide_tracepoints();
	if (visit_papi(NULL))
		skip("PAPI cannot count these events");
	return cheapest(MANY_RUNS, visit_papi, NULL);
}

static struct cost first_entry(unsigned int n)
{
	static struct pmulab_region opener = PMULAB_REGION("opener");

	start_ours(USUAL_EVENTS, n);
	visit_ours(&opener);
	return cost_per(single(visit_all, NULL), n);
}

static int join(void *region)
{
	crowd_run(visit_ours, region);
	return 0;
}

static struct cost first_in_thread(unsigned int n)
{
	start_ours(USUAL_EVENTS, 1);
	visit_ours(regions);
	crowd_gather(n);
	return if_all_counted(cost_per(single(join, regions), n));
}

static int save(void *path)
{
	FILE *file = fopen(path, "we");
	unsigned int format = strstr(path, ".json") ? PMULAB_FORMAT_JSON : PMULAB_FORMAT_TABLE;

	return !file || pmulab_report_write(report(), file, format) || fclose(file);
}

static struct cost report_regions(unsigned int n)
{
	start_ours(USUAL_EVENTS, n);
	visit_all(NULL);
	return cost_per(single(save, "regions.txt"), n);
}

static struct cost report_threads(unsigned int n)
{
	start_ours(USUAL_EVENTS, 1);
	crowd_gather(n);
	join(regions);
	return cost_per(single(save, "threads.txt"), n);
}

static int load_and_merge(void *nr_ranks)
{
	unsigned int n = *(unsigned int *)nr_ranks;
	const struct pmulab_report *ranks[n];

	for (unsigned int i = 0; i < n; i++) {
		ranks[i] = pmulab_report_load("rank.json");
		if (!ranks[i])
			errx(1, "%s", pmulab_error());
	}
	if (!pmulab_report_merge(ranks, n))
		errx(1, "%s", pmulab_error());
	return 0;
}

static struct cost report_ranks(unsigned int n)
{
	start_ours(USUAL_EVENTS, RANKS_REGIONS);
	visit_all(NULL);
	if (save("rank.json"))
		errx(1, "cannot write a report");
	return cost_per(single(load_and_merge, &n), n);
}

const struct row region_rows[] = {
	{ "region/off", off_ours, 0, .flags = COMPILED },
	{ "region/1", one_ours, 1, "PAPI", one_papi, .times_cheaper = 20 },
	{ "region/4", one_ours, 4, "PAPI", one_papi, .flags = COMPILED, .times_cheaper = 20 },
	{ "region/8", one_ours, 8, "PAPI", one_papi },
	{ "region/12", one_ours, 12, "PAPI", one_papi },
	{ "region/10000-regions", many_ours, 10000, "PAPI, 1", one_papi, 4, .times_cheaper = 20 },
	{ "region/1000-threads", crowd_ours, 1000, "PAPI, 1", one_papi, 4, .times_cheaper = 20 },
	TENFOLD("new-regions", first_entry, 10000),
	TENFOLD("new-threads", first_in_thread, 1000),
	TENFOLD("report-regions", report_regions, 10000),
	TENFOLD("report-threads", report_threads, 1000),
	TENFOLD("merge-ranks", report_ranks, 100),
	{},
};
