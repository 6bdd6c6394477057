// SPDX-License-Identifier: GPL-2.0
/* Planning passes and importing a vendor's tables, at two sizes. */
#include <err.h>
#include <pmulab.h>
#include <stdlib.h>

#include "row.h"

static struct pmulab_pool pool;

static int plan(void *request)
{
	return !pmulab_plan_passes(request, &pool);
}

/* Cascade Lake has the most events. Both sizes are spread evenly over them. */
static struct cost plan_events(unsigned int n)
{
	struct pmulab_cpu *cpu = pmulab_cpu_open("cascadelakex");
	struct pmulab_encoding *events = calloc(PMULAB_MAX_PLAN_EVENTS, sizeof(*events));
	struct pmulab_plan_request request = { .events = events, .nr_events = n };
	struct pmulab_event_info info;
	unsigned int found = 0;

	if (!cpu || !events)
		errx(1, "%s", pmulab_error());
	pmulab_cpu_pool(cpu, PMULAB_SCOPE_THREAD, &pool);
	for (unsigned int i = 0; pmulab_event_at(cpu, i, &info); i++) {
		struct pmulab_encoding *event = &events[found];

		found += info.kind == PMULAB_KIND_NATIVE && !pmulab_encode(cpu, info.name, event) &&
			 !pmulab_countable(event) && !(event->flags & PMULAB_UNCORE);
	}
	if (found < n)
		errx(1, "there are only %u events to plan", found);
	for (unsigned int i = 0; i < n; i++)
		events[i] = events[i * found / n];
	return cost_per(single(plan, &request), n);
}

static int import(void *request)
{
	return pmulab_import(request);
}

static struct cost import_events(unsigned int n)
{
	struct pmulab_import request = { .path = "events.json", .model = "GenuineIntel-19-1" };
	FILE *file = fopen(request.path, "we");
	struct cost cost;

	if (!file)
		err(1, "%s", request.path);
	for (unsigned int i = 0; i < n; i++)
		fprintf(file,
			"%c{\"EventName\": \"EVENT_%u.MASK_%u\", \"EventCode\": \"%#x\",\n"
			"\"UMask\": \"%#x\", \"Counter\": \"0,1,2,3\",\n"
			"\"BriefDescription\": \"Counts the occurrences of case %u.\"}\n",
			i ? ',' : '[', i / 128, i % 128, 1 + i / 128, 1 + i % 128, i);
	if (fputs("]\n", file) < 0 || fclose(file))
		err(1, "%s", request.path);

	setenv("PMULAB_CATALOG", "catalog", 1);
	cost = single(import, &request);
	remove("catalog");
	if (request.nr_events != n)
		errx(1, "%u of %u events were imported", request.nr_events, n);
	return cost_per(cost, n);
}

const struct row table_rows[] = {
	TENFOLD("plan", plan_events, 2000),
	TENFOLD("import", import_events, 10000),
	{},
};
