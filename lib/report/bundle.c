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

void pmulab_report_add_event(struct pmulab_report *report, const struct pmulab_bundle *bundle,
			     unsigned int i, const char *suffix, struct pmulab_heading heading)
{
	unsigned int n, copy = 1;
	const struct pmulab_encoding *event = &pmulab_bundle_events(bundle, &n)[i];
	const char *mode = pmulab_mode_name(event->flags);
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "%s%s", event->name, suffix);
	while (pmulab_report_column_number(report, name) >= 0)
		snprintf(name, sizeof(name), "%s%s #%u", event->name, suffix, ++copy);
	heading.name = name;
	if (strcmp(mode, or_empty(pmulab_report_fact(report, "mode"))) != 0)
		heading.mode = mode;
	pmulab_report_add_column(report, &heading);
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
	if (column->event >= 0 || pmulab_report_column_number(report, name) >= 0)
		return false;
	pmulab_report_add_column(report, &heading);
	return true;
}
