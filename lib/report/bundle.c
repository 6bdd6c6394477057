// SPDX-License-Identifier: MIT
#include <string.h>

#include "report/bundle.h"
#include "report/model.h"

#define NAME_SIZE (2 * PMULAB_MAX_NAME)

static bool modes_differ(const struct pmulab_bundle *bundle)
{
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(bundle, &n);

	for (unsigned int i = 1; i < n; i++)
		if (pmulab_mode_name(events[i].flags) != pmulab_mode_name(events[0].flags))
			return true;
	return false;
}

void pmulab_report_set_modes(struct pmulab_report *report, const struct pmulab_bundle *bundle)
{
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(bundle, &n);

	pmulab_report_set_fact(report, "mode",
			       modes_differ(bundle) ? "mixed" :
						      pmulab_mode_name(n ? events[0].flags : 0));
}

bool pmulab_event_is_column(const struct pmulab_bundle *bundle, unsigned int i)
{
	unsigned int n;
	const struct pmulab_column *columns = pmulab_bundle_columns(bundle, &n);

	while (n--)
		if (columns[n].event == (int)i)
			return true;
	return false;
}

/* A user's formula may well be named as one of the report's own columns. */
static void add_uniquely(struct pmulab_report *report, struct pmulab_heading heading)
{
	const char *wanted = heading.name;
	char name[NAME_SIZE + 16];

	for (unsigned int copy = 2; pmulab_report_column_number(report, heading.name) >= 0;
	     copy++) {
		snprintf(name, sizeof(name), "%s #%u", wanted, copy);
		heading.name = name;
	}
	pmulab_report_add_column(report, &heading);
}

void pmulab_report_add_event(struct pmulab_report *report, const struct pmulab_bundle *bundle,
			     unsigned int i, const char *suffix, struct pmulab_heading heading)
{
	unsigned int n;
	const struct pmulab_encoding *event = &pmulab_bundle_events(bundle, &n)[i];
	const char *mode = pmulab_mode_name(event->flags);
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "%s%s", event->name, suffix);
	heading.name = name;
	if (strcmp(mode, or_empty(pmulab_report_fact(report, "mode"))) != 0)
		heading.mode = mode;
	add_uniquely(report, heading);
}

/* Bundles show the items per call, which a report of regions has anyway. */
static bool repeats_a_column(const struct pmulab_report *report, const struct pmulab_column *column)
{
	for (size_t i = 0; i < report->nr_columns && !column->nr_inputs; i++)
		if (!strcasecmp(report->columns[i].name, column->heading))
			return true;
	return false;
}

bool pmulab_report_add_formula(struct pmulab_report *report, const struct pmulab_cpu *cpu,
			       const struct pmulab_bundle *bundle, unsigned int i)
{
	unsigned int n;
	const struct pmulab_column *column = &pmulab_bundle_columns(bundle, &n)[i];
	const char *cores = column->core_type == PMULAB_ALL_CORES ?
				    NULL :
				    pmulab_cpu_pmu_name(cpu, column->core_type);
	char name[NAME_SIZE], title[NAME_SIZE];
	struct pmulab_heading heading = {
		.name = name,
		.kind = PMULAB_COLUMN_NUMBER,
		.decimals = strcmp(column->unit, "%") != 0 ? 2 : 1,
		.title = title,
		.unit = column->unit,
	};

	snprintf(name, sizeof(name), "%s%s%s", or_empty(cores), cores ? "/" : "", column->name);
	snprintf(title, sizeof(title), "%s%s%s", or_empty(cores), cores ? " " : "",
		 column->heading);
	if (column->event >= 0 || repeats_a_column(report, column))
		return false;
	add_uniquely(report, heading);
	return true;
}
