// SPDX-License-Identifier: MIT
/* The regions' records as a report. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "measure/region-record.h"
#include "metrics/machine.h"
#include "report/bundle.h"

/* With more threads than this, a table for people shows only their total. */
#define MAX_THREADS_SHOWN 64

enum {
	REGION,
	THREAD,
	PART,
	CALLS,
	ITEMS,
	ELAPSED,
	PER_CALL,
	TIME_PER_CALL,
	TIME_PER_ITEM,
	NR_FIXED
};

static const struct pmulab_heading fixed_columns[NR_FIXED] = {
	[REGION] = { .name = "region", .kind = PMULAB_COLUMN_KEY },
	[THREAD] = { .name = "thread", .kind = PMULAB_COLUMN_KEY },
	[PART] = { .name = "part", .kind = PMULAB_COLUMN_KEY },
	[CALLS] = { .name = "calls", .kind = PMULAB_COLUMN_SUM },
	[ITEMS] = { .name = "items", .kind = PMULAB_COLUMN_SUM },
	[ELAPSED] = { .name = "time",
		      .kind = PMULAB_COLUMN_SUM,
		      .flags = PMULAB_DETAIL,
		      .unit = "ns" },
	[PER_CALL] = { .name = "items/call",
		       .kind = PMULAB_COLUMN_RATIO,
		       .decimals = 2,
		       .per = "calls" },
	[TIME_PER_CALL] = { .name = "time/call",
			    .kind = PMULAB_COLUMN_RATIO,
			    .title = "ns/call",
			    .unit = "ns",
			    .per = "calls" },
	[TIME_PER_ITEM] = { .name = "time/item",
			    .kind = PMULAB_COLUMN_RATIO,
			    .decimals = 1,
			    .title = "ns/item",
			    .unit = "ns",
			    .per = "items" },
};

enum {
	MEAN,
	MINIMUM,
	MEDIAN,
	P99,
	MAXIMUM,
	NR_STATISTICS
};

/* What goes into one row. Its events are in the setup's order. */
struct line {
	const char *keys[PART + 1];
	unsigned int flags;
	uint64_t calls;
	uint64_t items;
	uint64_t values[MAX_VALUES];
	uint64_t resolution;
	const struct pmulab_count *counts; /* for a whole thread */
	const struct distribution *distributions;
	const char *failure;
	bool of_markers;
};

struct writer {
	const struct region_setup *setup;
	struct pmulab_report *report;
	unsigned int position[PMULAB_MAX_EVENTS]; /* of each of the bundle's events in the setup */
	unsigned int nr_columns; /* of the bundle */
	bool *has_column;
	struct pmulab_value *results;
	struct pmulab_cell *cells;
};

static void add_distribution_columns(struct writer *w, unsigned int event)
{
	static const char *const names[NR_STATISTICS][2] = {
		[MEAN] = { "/call", NULL },	    [MINIMUM] = { " min", "min" },
		[MEDIAN] = { " median", "median" }, [P99] = { " p99", "p99" },
		[MAXIMUM] = { " max", "max" },
	};

	for (unsigned int i = 0; i < NR_STATISTICS; i++) {
		struct pmulab_heading heading = {
			.kind = i == MEAN ? PMULAB_COLUMN_RATIO : PMULAB_COLUMN_NUMBER,
			.title = w->setup->nr_distributions == 1 ? names[i][1] : NULL,
			.per = i == MEAN ? "calls" : NULL,
		};

		pmulab_report_add_event(w->report, w->setup->bundle, event, names[i][0], heading);
	}
}

static void add_columns(struct writer *w)
{
	const struct region_setup *setup = w->setup;

	for (unsigned int i = 0; i < NR_FIXED; i++)
		pmulab_report_add_column(w->report, &fixed_columns[i]);
	for (unsigned int i = 0; i < setup->nr_events; i++) {
		struct pmulab_heading total = { .kind = PMULAB_COLUMN_SUM, .flags = PMULAB_DETAIL };
		struct pmulab_heading per_item = {
			.kind = PMULAB_COLUMN_RATIO,
			.flags = pmulab_event_is_column(setup->bundle, i) ? 0 : PMULAB_DETAIL,
			.decimals = 2,
			.per = "items",
		};

		if (setup->per_thread)
			total.flags = per_item.flags;
		pmulab_report_add_event(w->report, setup->bundle, i, "", total);
		pmulab_report_add_event(w->report, setup->bundle, i, "/item", per_item);
	}
	for (unsigned int i = 0; i < w->nr_columns; i++)
		w->has_column[i] = pmulab_report_add_formula(w->report, setup->cpu, setup->bundle,
							     i);
	for (unsigned int i = 0; i < setup->nr_distributions; i++)
		add_distribution_columns(w, setup->in_bundle[i]);
}

static struct pmulab_cell number(long double value)
{
	return (struct pmulab_cell){ .value = value };
}

static struct pmulab_cell per(struct pmulab_cell cell, uint64_t divisor)
{
	if (!divisor)
		return BLANK_CELL;
	cell.value /= divisor;
	cell.error /= (float)divisor;
	return cell;
}

static struct pmulab_cell not_counted(const struct line *row)
{
	return (struct pmulab_cell){ .status = PMULAB_NOT_COUNTED, .text = row->failure };
}

static struct pmulab_cell event_cell(const struct writer *w, const struct line *row, unsigned int i)
{
	struct pmulab_cell cell = number(row->values[FIRST_EVENT + i]);
	uint64_t counters = 0;

	if (row->failure)
		return not_counted(row);
	if (row->counts) {
		struct pmulab_value value = pmulab_count_value("", row->counts[i].value,
							       row->counts[i].gaps);

		return pmulab_value_cell(&value);
	}

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
		counters |= w->setup->events[i].form[type].counters;
	if (counters & PMULAB_METRIC_MASK)
		cell.error = (float)row->resolution;
	return cell;
}

static int evaluate(struct writer *w, const struct line *row, uint64_t elapsed_ns)
{
	struct pmulab_count counts[PMULAB_MAX_EVENTS];
	uint64_t totals[PMULAB_MAX_EVENTS];
	struct pmulab_sample sample = {
		.counts = row->counts ? counts : NULL,
		.totals = totals,
		.calls = row->calls,
		.items = row->items,
		.elapsed_ns = elapsed_ns,
		.resolution = row->resolution,
	};

	for (unsigned int i = 0; i < w->setup->nr_events; i++) {
		totals[i] = row->values[FIRST_EVENT + w->position[i]];
		if (row->counts)
			counts[i] = row->counts[w->position[i]];
	}
	return pmulab_bundle_evaluate(w->setup->bundle, &sample, w->results);
}

static struct pmulab_cell *formula_cells(struct writer *w, const struct line *row,
					 uint64_t elapsed_ns, struct pmulab_cell *cell)
{
	const struct pmulab_column *columns = pmulab_bundle_columns(w->setup->bundle,
								    &w->nr_columns);
	struct pmulab_cell lacking = row->failure ? not_counted(row) : BLANK_CELL;
	bool evaluated = !row->failure && !row->of_markers;

	if (evaluated && evaluate(w, row, elapsed_ns)) {
		lacking = (struct pmulab_cell){ .status = PMULAB_NOT_COUNTED, .text = "no memory" };
		evaluated = false;
	}
	for (unsigned int i = 0; i < w->nr_columns; i++) {
		if (!w->has_column[i])
			continue;
		*cell = evaluated ? pmulab_value_cell(&w->results[i]) : lacking;
		if (!row->items && columns[i].per_call && cell->status == PMULAB_UNDEFINED)
			*cell = BLANK_CELL;
		cell++;
	}
	return cell;
}

static void distribution_cells(const struct writer *w, const struct line *row, unsigned int i,
			       struct pmulab_cell cells[NR_STATISTICS])
{
	struct pmulab_cell total = event_cell(w, row, i);

	cells[MEAN] = per(total, row->calls);
	for (unsigned int k = MINIMUM; k < NR_STATISTICS; k++)
		cells[k] = row->distributions ? cells[MEAN] : BLANK_CELL;
	if (!row->distributions || row->failure)
		return;
	cells[MINIMUM].value = row->distributions[i].min;
	cells[MEDIAN].value = pmulab_percentile(&row->distributions[i], row->calls, 50);
	cells[P99].value = pmulab_percentile(&row->distributions[i], row->calls, 99);
	cells[MAXIMUM].value = row->distributions[i].max;
}

static void add_row(struct writer *w, const struct line *row)
{
	uint64_t elapsed_ns = (uint64_t)((double)row->values[TIME] * 1e9 / pmulab_machine_tsc_hz());
	struct pmulab_cell *cells = w->cells, *cell = cells + NR_FIXED;

	for (unsigned int i = REGION; i <= PART; i++)
		cells[i].text = row->keys[i];
	cells[CALLS] = number(row->calls);
	cells[ITEMS] = number(row->items);
	cells[ELAPSED] = number(elapsed_ns);
	cells[PER_CALL] = per(cells[ITEMS], row->items ? row->calls : 0);
	cells[TIME_PER_CALL] = per(cells[ELAPSED], row->calls);
	cells[TIME_PER_ITEM] = per(cells[ELAPSED], row->items);

	for (unsigned int i = 0; i < w->setup->nr_events; i++, cell += 2) {
		cell[0] = event_cell(w, row, w->position[i]);
		cell[1] = per(cell[0], row->items);
	}
	cell = formula_cells(w, row, elapsed_ns, cell);
	for (unsigned int i = 0; i < w->setup->nr_distributions; i++, cell += NR_STATISTICS)
		distribution_cells(w, row, i, cell);

	/* Where events are counted per thread, the row of the whole thread speaks for them. */
	if (row->failure && row->failure == w->setup->per_thread)
		for (struct pmulab_cell *c = cells + NR_FIXED; c < cell; c++)
			*c = BLANK_CELL;
	pmulab_report_add_row(w->report, cells, row->flags);
}

/* Noise can leave a sum below the markers' cost. */
static uint64_t at_least_zero(uint64_t sum)
{
	return (int64_t)sum < 0 ? 0 : sum;
}

static void add_tally(struct writer *w, struct line row, const struct tally *tally, bool exclusive)
{
	if (!tally->calls)
		return;
	row.calls = tally->calls;
	row.items = tally->items;
	row.resolution = tally->resolution.total + (exclusive ? tally->resolution.inner : 0);
	for (unsigned int i = 0; i < MAX_VALUES; i++)
		row.values[i] = at_least_zero(tally->value[i].total -
					      (exclusive ? tally->value[i].inner : 0));
	add_row(w, &row);
}

static void add_slot(struct writer *w, struct line row, const struct slot *slot,
		     const struct marker_cost *cost)
{
	struct tally busy = slot->busy, empty = slot->empty;

	pmulab_tally_deduct(&busy, cost, 1);
	pmulab_tally_deduct(&empty, cost, 1);
	row.keys[REGION] = pmulab_region_name(slot->id);
	row.failure = w->setup->per_thread ? w->setup->per_thread : slot->failure;

	row.keys[PART] = "inclusive";
	row.distributions = slot->distributions;
	add_tally(w, row, &busy, false);
	row.distributions = NULL;
	row.keys[PART] = "exclusive";
	if (busy.inside.direct)
		add_tally(w, row, &busy, true);
	row.keys[PART] = "empty";
	add_tally(w, row, &empty, false);
}

static int by_id(const void *a, const void *b)
{
	return (*(const struct slot *const *)a)->id - (*(const struct slot *const *)b)->id;
}

static bool add_record(struct writer *w, const struct record *record, const char *thread,
		       unsigned int flags)
{
	struct line row = { .keys = { "", thread, "whole" }, .flags = flags };
	const struct slot **slots;
	size_t n = 0;

	for (const struct slot *slot = record->slots; slot; slot = slot->next)
		n++;
	slots = calloc(n + 1, sizeof(struct slot *));
	if (!slots)
		return false;
	n = 0;
	for (const struct slot *slot = record->slots; slot; slot = slot->next)
		slots[n++] = slot;
	qsort(slots, n, sizeof(struct slot *), by_id);
	for (size_t i = 0; i < n; i++)
		add_slot(w, row, slots[i], &record->prices->markers);
	free(slots);

	if (w->setup->per_thread && record->ticks) {
		row.calls = record->calls;
		row.items = record->items;
		row.values[TIME] = record->ticks;
		row.counts = record->counts;
		row.failure = record->failure;
		add_row(w, &row);
	}
	return true;
}

static void add_markers(struct writer *w, const struct session *session)
{
	struct line row = {
		.keys = { "", "all", "markers" },
		.flags = PMULAB_UNMERGED,
		.calls = 1,
		.of_markers = true,
		.failure = w->setup->per_thread,
	};

	if (!session->overhead[TIME])
		return;
	memcpy(row.values, session->overhead, sizeof(row.values));
	add_row(w, &row);
	pmulab_report_add_note(
		w->report,
		"The row \"markers\" is what entering and leaving still add to each call.");
}

static void note_lost(struct writer *w, uint64_t calls, const char *why)
{
	if (calls)
		pmulab_report_add_note(w->report, "Calls in no row because %s: %" PRIu64 ".", why,
				       calls);
}

static void add_notes(struct writer *w, const struct session *session, const struct record *total)
{
	const struct lost_calls *lost = &total->lost;

	if (w->setup->per_thread)
		pmulab_report_add_note(w->report, "Regions have no counts: %s.",
				       w->setup->per_thread);
	if (!total->slots)
		pmulab_report_add_note(w->report, "No region was entered.");
	if (session->nr_threads > MAX_THREADS_SHOWN)
		pmulab_report_add_note(
			w->report,
			"Of %u threads, a table shows only the total; CSV and JSON have each.",
			session->nr_threads);
	note_lost(w, lost->open, "they had not ended");
	note_lost(w, lost->never_left, "a region around them was left first");
	note_lost(w, lost->never_entered, "they were left but not entered while measuring");
	note_lost(w, lost->too_deep, "they were nested too deeply");
	note_lost(w, lost->too_many, "there are too many regions");
	note_lost(w, lost->no_memory + session->unattached_calls, "memory ran out");
}

static bool add_rows(struct writer *w, const struct session *session, struct record *total)
{
	bool shown = session->nr_threads > 1 && session->nr_threads <= MAX_THREADS_SHOWN;
	const struct record *record;

	TAILQ_FOREACH(record, &session->records, link) {
		char thread[64];

		snprintf(thread, sizeof(thread), "%u %s", record->number, record->name);
		if (!pmulab_record_add(session, total, record) ||
		    !add_record(w, record, record == session->others ? "others" : thread,
				PMULAB_UNMERGED | (shown ? 0 : PMULAB_DETAIL)))
			return false;
	}
	if (!add_record(w, total, "all", 0))
		return false;
	add_markers(w, session);
	add_notes(w, session, total);
	return true;
}

static int fill(struct writer *w, const struct session *session)
{
	const struct region_setup *setup = w->setup;
	struct record *total = pmulab_record_new(session, true);
	bool done;

	for (unsigned int i = 0; i < setup->nr_events; i++)
		w->position[setup->in_bundle[i]] = i;
	pmulab_bundle_columns(setup->bundle, &w->nr_columns);
	w->has_column = calloc(w->nr_columns + 1, sizeof(*w->has_column));
	w->results = calloc(w->nr_columns + 1, sizeof(*w->results));
	w->cells = calloc(NR_FIXED + (2 + NR_STATISTICS) * setup->nr_events + w->nr_columns,
			  sizeof(*w->cells));

	done = total && w->has_column && w->results && w->cells;
	if (done) {
		pmulab_report_set_modes(w->report, setup->bundle);
		add_columns(w);
		done = add_rows(w, session, total);
	}
	free(w->cells);
	free(w->results);
	free(w->has_column);
	pmulab_record_free(total);
	if (!done)
		return pmulab_fail(ENOMEM, "no memory for the report");

	if (setup->bundle_name)
		pmulab_report_set_fact(w->report, "bundle", setup->bundle_name);
	return pmulab_report_set_fact(w->report, "per", setup->per_thread ? "thread" : "region");
}

struct pmulab_report *pmulab_session_report(const struct session *session)
{
	struct writer w = { .setup = &session->setup, .report = pmulab_report_new("regions") };

	if (w.report && fill(&w, session)) {
		pmulab_report_free(w.report);
		return NULL;
	}
	return w.report;
}
