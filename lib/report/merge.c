// SPDX-License-Identifier: MIT
/* Merging the reports of several ranks or processes, with the spread between them. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "report/model.h"

/* One value of one row, over all the reports that have it */
struct spread {
	long double sum, min, max;
	long double weighted, weight;
	size_t n;
	size_t max_at;
	struct pmulab_cell worst;
};

struct merged_row {
	struct merged_row *next;
	const struct report_row *first;
	unsigned int flags;
	struct spread values[];
};

struct merge {
	const struct pmulab_report *const *reports;
	const struct pmulab_report *model; /* the first */
	size_t n;
	json_t *by_keys; /* the address of each merged row */
	struct merged_row *rows, **last;
	struct pmulab_report *result;
};

enum {
	NAME,
	UNIT,
	REPORTS,
	TOTAL,
	MIN,
	MEAN,
	MAX,
	SPREAD,
	MAX_AT,
	NR_ADDED
};

static const struct pmulab_heading added_columns[NR_ADDED] = {
	[NAME] = { .name = "measure", .kind = PMULAB_COLUMN_KEY },
	[UNIT] = { .name = "in", .kind = PMULAB_COLUMN_TEXT },
	[REPORTS] = { .name = "reports", .kind = PMULAB_COLUMN_NUMBER },
	[TOTAL] = { .name = "total", .kind = PMULAB_COLUMN_NUMBER, .decimals = 2 },
	[MIN] = { .name = "min", .kind = PMULAB_COLUMN_NUMBER, .decimals = 2 },
	[MEAN] = { .name = "mean", .kind = PMULAB_COLUMN_NUMBER, .decimals = 2 },
	[MAX] = { .name = "max", .kind = PMULAB_COLUMN_NUMBER, .decimals = 2 },
	[SPREAD] = { .name = "spread", .kind = PMULAB_COLUMN_NUMBER, .decimals = 1, .unit = "%" },
	[MAX_AT] = { .name = "max at", .kind = PMULAB_COLUMN_TEXT },
};

#define LABEL_SIZE 128

static const char *label(const struct pmulab_report *report, char text[LABEL_SIZE])
{
	const char *rank = pmulab_report_fact(report, "rank");

	if (rank)
		snprintf(text, LABEL_SIZE, "rank %s", rank);
	else
		snprintf(text, LABEL_SIZE, "%s:%s", or_empty(pmulab_report_fact(report, "host")),
			 or_empty(pmulab_report_fact(report, "pid")));
	return text;
}

static bool same_text(const char *a, const char *b)
{
	return !strcmp(or_empty(a), or_empty(b));
}

static bool same_fact(const struct pmulab_report *a, const struct pmulab_report *b,
		      const char *name)
{
	return same_text(pmulab_report_fact(a, name), pmulab_report_fact(b, name));
}

static const char *column_that_differs(const struct pmulab_report *a, const struct pmulab_report *b)
{
	for (size_t i = 0; i < a->nr_columns || i < b->nr_columns; i++) {
		const struct pmulab_heading *x = pmulab_report_column(a, i);
		const struct pmulab_heading *y = pmulab_report_column(b, i);

		if (!x || !y)
			return x ? x->name : y->name;
		if (!same_text(x->name, y->name) || x->kind != y->kind ||
		    !same_text(x->unit, y->unit) || !same_text(x->mode, y->mode))
			return y->name;
	}
	return NULL;
}

static int check_alike(const struct pmulab_report *model, const struct pmulab_report *report)
{
	const char *column = column_that_differs(model, report);
	char first[LABEL_SIZE], other[LABEL_SIZE];

	if (report->error)
		return pmulab_report_failure(report);
	if (pmulab_report_fact(report, "merged"))
		return pmulab_fail(EINVAL, "a report is merged already; merge the original ones");

	label(model, first);
	label(report, other);
	if (!same_text(model->kind, report->kind))
		return pmulab_fail(EINVAL, "cannot merge %s of %s with %s of %s", model->kind,
				   first, report->kind, other);
	if (!same_fact(model, report, "mode"))
		return pmulab_fail(EINVAL, "%s and %s counted in different modes", first, other);
	if (column)
		return pmulab_fail(EINVAL, "%s and %s measured different things, from '%s' on",
				   first, other, column);
	return 0;
}

static char *joined_keys(const struct pmulab_report *report, const struct report_row *row)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (size_t i = 0; i < report->nr_columns; i++)
		if (report->columns[i].kind == PMULAB_COLUMN_KEY)
			fprintf(out, "%zu:%s", strlen(row->cells[i].text), row->cells[i].text);
	fclose(out);
	return text;
}

static struct merged_row *merged_row_for(struct merge *merge, const struct report_row *row)
{
	size_t size = sizeof(struct merged_row) + merge->model->nr_columns * sizeof(struct spread);
	char *keys = joined_keys(merge->model, row);
	json_t *address = json_object_get(merge->by_keys, keys);
	struct merged_row *merged = (void *)(uintptr_t)json_integer_value(address);

	if (keys && !merged) {
		merged = calloc(1, size);
		*merge->last = merged;
		if (merged) {
			merge->last = &merged->next;
			merged->first = row;
			merged->flags = row->flags;
		}
		address = json_integer((json_int_t)(uintptr_t)merged);
		if (json_object_set_new_nocheck(merge->by_keys, keys, address))
			merged = NULL;
	}
	free(keys);
	return merged;
}

static void add_value(struct spread *spread, const struct pmulab_cell *cell, long double weight,
		      size_t report)
{
	float error = fmaxf(spread->worst.error, cell->error);

	if (cell->status == PMULAB_UNDEFINED)
		return;
	if (cell->status > spread->worst.status)
		spread->worst = *cell;
	spread->worst.error = error;
	if (!cell_has_number(cell))
		return;

	if (!spread->n || cell->value < spread->min)
		spread->min = cell->value;
	if (!spread->n || cell->value > spread->max) {
		spread->max = cell->value;
		spread->max_at = report;
	}
	spread->n++;
	spread->sum += cell->value;
	spread->weighted += cell->value * weight;
	spread->weight += weight;
}

static int add_report(struct merge *merge, size_t number)
{
	const struct pmulab_report *report = merge->reports[number];

	for (size_t r = 0; r < report->nr_rows; r++) {
		const struct report_row *row = report->rows[r];
		struct merged_row *merged;

		if (row->flags & PMULAB_UNMERGED)
			continue;
		merged = merged_row_for(merge, row);
		if (!merged)
			return pmulab_fail(ENOMEM, "no memory to merge the reports");
		merged->flags &= row->flags;
		for (size_t i = 0; i < report->nr_columns; i++) {
			long per = pmulab_report_column_number(report, report->columns[i].per);

			add_value(&merged->values[i], &row->cells[i],
				  per < 0 ? 1 : row->cells[per].value, number);
		}
	}
	return 0;
}

/* What one report could not count is missing from all but the count of reports. */
static void fill_cells(const struct pmulab_heading *column, const struct spread *spread,
		       struct pmulab_cell cells[NR_ADDED])
{
	long double mean = spread->sum / spread->n;

	for (int i = TOTAL; i <= SPREAD; i++)
		cells[i] = spread->worst;
	cells[NAME].text = column->name;
	cells[UNIT].text = column->unit;
	cells[REPORTS] = (struct pmulab_cell){ .value = spread->n };
	cells[MIN].value = spread->min;
	cells[MEAN].value = mean;
	cells[MAX].value = spread->max;
	cells[SPREAD].value = spread->max == spread->min ?
				      0 :
				      100 * (spread->max - spread->min) / fabsl(mean);
	cells[SPREAD].error = 0;

	if (column->kind == PMULAB_COLUMN_SUM) {
		cells[TOTAL].value = spread->sum;
		cells[TOTAL].error *= (float)spread->n;
	} else if (column->kind == PMULAB_COLUMN_RATIO) {
		cells[TOTAL].value = spread->weighted / spread->weight;
	} else {
		cells[TOTAL] = (struct pmulab_cell){ .status = PMULAB_UNDEFINED };
	}
}

static void put_row(struct merge *merge, const struct merged_row *row, struct pmulab_cell *cells)
{
	const struct pmulab_report *model = merge->model;
	struct pmulab_cell *added = cells;
	char text[LABEL_SIZE];

	for (size_t i = 0; i < model->nr_columns; i++)
		if (model->columns[i].kind == PMULAB_COLUMN_KEY)
			*added++ = row->first->cells[i];

	for (size_t i = 0; i < model->nr_columns; i++) {
		const struct pmulab_heading *column = &model->columns[i];
		const struct spread *spread = &row->values[i];
		bool has_max = cell_has_number(&spread->worst) && spread->max > spread->min;

		if (column_is_text(column) || column->flags & PMULAB_UNMERGED ||
		    (!spread->n && spread->worst.status == PMULAB_OK))
			continue;
		fill_cells(column, spread, added);
		added[MAX_AT].text = has_max ? label(merge->reports[spread->max_at], text) : NULL;
		pmulab_report_add_row(merge->result, cells, row->flags | column->flags);
	}
}

static void put_facts(struct merge *merge)
{
	const char *name;
	char count[24];
	json_t *fact;

	json_object_foreach(merge->model->facts, name, fact) {
		size_t alike = 1;

		while (alike < merge->n && same_fact(merge->model, merge->reports[alike], name))
			alike++;
		if (alike == merge->n)
			pmulab_report_set_fact(merge->result, name, json_string_value(fact));
		else if (strcmp(name, "pid") != 0 && strcmp(name, "rank") != 0)
			pmulab_report_set_fact(merge->result, name, "several");
	}
	snprintf(count, sizeof(count), "%zu", merge->n);
	pmulab_report_set_fact(merge->result, "merged", count);
}

static void put_notes(struct merge *merge)
{
	json_t *seen = json_object();

	for (size_t i = 0; i < merge->n; i++) {
		const struct pmulab_report *report = merge->reports[i];
		char text[LABEL_SIZE];
		const char *note;

		if (json_object_get(seen, label(report, text)))
			pmulab_report_add_note(
				merge->result,
				"Several reports are of %s: are some from another run?", text);
		json_object_set_new_nocheck(seen, text, json_null());
		if (!same_fact(merge->model, report, "cpu"))
			pmulab_report_add_note(merge->result, "The CPUs differ: %s and %s.",
					       or_empty(pmulab_report_fact(merge->model, "cpu")),
					       or_empty(pmulab_report_fact(report, "cpu")));
		for (size_t j = 0; (note = pmulab_report_note(report, j)); j++)
			pmulab_report_add_note(merge->result, "%s", note);
	}
	json_decref(seen);
}

static int put_result(struct merge *merge)
{
	const struct pmulab_report *model = merge->model;
	struct pmulab_cell *cells;

	merge->result = pmulab_report_create(model->kind);
	cells = merge->result ? calloc(model->nr_columns + NR_ADDED, sizeof(*cells)) : NULL;
	if (!cells)
		return pmulab_fail(ENOMEM, "no memory to merge the reports");

	put_facts(merge);
	put_notes(merge);
	for (size_t i = 0; i < model->nr_columns; i++)
		if (model->columns[i].kind == PMULAB_COLUMN_KEY)
			pmulab_report_add_column(merge->result, &model->columns[i]);
	for (size_t i = 0; i < NR_ADDED; i++)
		pmulab_report_add_column(merge->result, &added_columns[i]);
	for (const struct merged_row *row = merge->rows; row; row = row->next)
		put_row(merge, row, cells);
	free(cells);
	return pmulab_report_failure(merge->result);
}

struct pmulab_report *pmulab_report_merge(const struct pmulab_report *const *reports, size_t n)
{
	struct merge merge = { .reports = reports, .n = n, .last = &merge.rows };
	int err = 0;

	if (!n) {
		pmulab_fail(EINVAL, "there are no reports to merge");
		return NULL;
	}

	merge.model = reports[0];
	merge.by_keys = json_object();
	for (size_t i = 0; i < n && !err; i++) {
		err = check_alike(merge.model, reports[i]);
		if (!err)
			err = add_report(&merge, i);
	}
	if (!err)
		err = put_result(&merge);

	while (merge.rows) {
		struct merged_row *next = merge.rows->next;

		free(merge.rows);
		merge.rows = next;
	}
	json_decref(merge.by_keys);
	if (!err)
		return merge.result;
	pmulab_report_free(merge.result);
	return NULL;
}
