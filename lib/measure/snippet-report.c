// SPDX-License-Identifier: MIT
/* The results of snippets as a report. */
#include <errno.h>
#include <stdlib.h>

#include "core/error.h"
#include "measure/recognize.h"
#include "measure/snippet-report.h"
#include "report/bundle.h"

/* A round of the loop takes about a cycle, which code may or may not hide behind. */
#define LOOP_CYCLES 1.0

static const char too_few[] =
	"too little to tell from the loop and the noise; repeat the code within the snippet";

static const struct pmulab_heading name_column = { .name = "snippet", .kind = PMULAB_COLUMN_KEY };
static const struct pmulab_heading last_columns[] = {
	{ .name = "batch", .kind = PMULAB_COLUMN_NUMBER },
	{ .name = "samples", .kind = PMULAB_COLUMN_SUM },
	{ .name = "dropped", .kind = PMULAB_COLUMN_SUM },
};

#define NR_LAST (sizeof(last_columns) / sizeof(*last_columns))

struct writer {
	const struct snippet_setup *setup;
	struct pmulab_report *report;
	const struct pmulab_encoding *events;
	const struct pmulab_column *columns;
	unsigned int nr_events;
	unsigned int nr_columns;
	bool *has_column;
	uint64_t *totals;
	struct pmulab_value *values;
	struct pmulab_cell *cells;
};

static void add_columns(struct writer *w)
{
	const struct pmulab_bundle *bundle = w->setup->bundle;

	pmulab_report_add_column(w->report, &name_column);
	for (unsigned int i = 0; i < w->nr_events; i++) {
		struct pmulab_heading heading = {
			.kind = PMULAB_COLUMN_NUMBER,
			.flags = pmulab_event_is_column(bundle, i) ? 0 : PMULAB_DETAIL,
			.decimals = 2,
		};

		pmulab_report_add_event(w->report, bundle, i, "", heading);
	}

	/* A formula of no event, such as the number of calls, says nothing of a snippet. */
	for (unsigned int i = 0; i < w->nr_columns; i++)
		w->has_column[i] = w->columns[i].nr_inputs &&
				   pmulab_report_add_formula(w->report, w->setup->cpu, bundle, i);
	for (unsigned int i = 0; i < NR_LAST; i++)
		pmulab_report_add_column(w->report, &last_columns[i]);
}

static struct pmulab_cell event_cell(const struct writer *w, const struct snippet_result *result,
				     unsigned int i)
{
	const struct pmulab_cpu *cpu = w->setup->cpu;
	double runs = (double)result->batch * result->copies;
	double value = (double)result->events[i].count / runs;
	double error = (double)result->events[i].noise / runs;
	bool resolved = value >= -error;

	if (pmulab_event_is_cycles(cpu, &w->events[i]) ||
	    pmulab_event_is_ref_cycles(cpu, &w->events[i])) {
		error += LOOP_CYCLES / result->copies;
		resolved = value > 2 * error;
	}
	if (!resolved)
		return (struct pmulab_cell){ .status = PMULAB_BELOW_RESOLUTION, .text = too_few };
	return (struct pmulab_cell){ .value = value > 0 ? value : 0, .error = (float)error };
}

/* @event_cells has the formula's inputs. */
static struct pmulab_cell formula_cell(const struct writer *w, unsigned int i,
				       const struct pmulab_cell *event_cells)
{
	const unsigned int *inputs = w->columns[i].inputs, *pass = w->setup->plan->event_pass;
	struct pmulab_cell cell = pmulab_value_cell(&w->values[i]);

	for (unsigned int k = 0; k < w->columns[i].nr_inputs; k++) {
		if (event_cells[inputs[k]].status != PMULAB_OK)
			return event_cells[inputs[k]];
		if (pass[inputs[k]] != pass[inputs[0]] && cell.status < PMULAB_ACROSS_PASSES) {
			cell.status = PMULAB_ACROSS_PASSES;
			cell.text = "its events do not share a pass";
		}
	}
	return cell;
}

static uint64_t at_least_zero(struct estimate estimate)
{
	return estimate.count > 0 ? estimate.count : 0;
}

static int add_row(struct writer *w, const struct snippet_result *result)
{
	struct pmulab_cell *event_cells = w->cells + 1, *cell = event_cells;
	struct pmulab_sample sample = {
		.totals = w->totals,
		.calls = (uint64_t)result->batch * result->copies,
		.items = (uint64_t)result->batch * result->copies,
		.elapsed_ns = at_least_zero(result->time),
		.resolution = result->resolution,
	};
	int err;

	w->cells[0].text = result->name;
	for (unsigned int i = 0; i < w->nr_events; i++) {
		w->totals[i] = at_least_zero(result->events[i]);
		*cell++ = event_cell(w, result, i);
	}
	err = pmulab_evaluate_per_run(w->setup->bundle, &sample, w->values);
	if (err)
		return err;
	for (unsigned int i = 0; i < w->nr_columns; i++)
		if (w->has_column[i])
			*cell++ = formula_cell(w, i, event_cells);

	cell[0] = (struct pmulab_cell){ .value = result->batch };
	cell[1] = (struct pmulab_cell){ .value = result->samples };
	cell[2] = (struct pmulab_cell){ .value = result->dropped };
	return pmulab_report_add_row(w->report, w->cells, 0);
}

static int fill(struct writer *w, const struct snippet_result *result)
{
	const struct snippet_setup *setup = w->setup;
	char passes[16];
	int err;

	if (!w->has_column || !w->totals || !w->values || !w->cells)
		return pmulab_fail(ENOMEM, "no memory for the report");

	pmulab_report_set_modes(w->report, setup->bundle);
	if (setup->core_type >= 0)
		pmulab_report_set_fact(w->report, "cores",
				       pmulab_cpu_pmu_name(setup->cpu, setup->core_type));
	add_columns(w);
	snprintf(passes, sizeof(passes), "%u", setup->plan->nr_passes);
	err = pmulab_report_set_fact(w->report, "passes", passes);
	for (; result && !err; result = result->next)
		err = add_row(w, result);
	return err;
}

struct pmulab_report *pmulab_snippet_results_report(const struct snippet_setup *setup,
						    const struct snippet_result *results)
{
	struct writer w = { .setup = setup, .report = pmulab_report_new("snippets") };

	if (!w.report)
		return NULL;
	w.events = pmulab_bundle_events(setup->bundle, &w.nr_events);
	w.columns = pmulab_bundle_columns(setup->bundle, &w.nr_columns);
	w.has_column = calloc(w.nr_columns + 1, sizeof(*w.has_column));
	w.totals = calloc(w.nr_events, sizeof(*w.totals));
	w.values = calloc(w.nr_columns + 1, sizeof(*w.values));
	w.cells = calloc(1 + w.nr_events + w.nr_columns + NR_LAST, sizeof(*w.cells));

	if (fill(&w, results)) {
		pmulab_report_free(w.report);
		w.report = NULL;
	}
	free(w.cells);
	free(w.values);
	free(w.totals);
	free(w.has_column);
	return w.report;
}
