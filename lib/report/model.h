/* SPDX-License-Identifier: MIT */
/* The inside of a report, for its writers. */
#ifndef PMULAB_REPORT_MODEL_H
#define PMULAB_REPORT_MODEL_H

#include <jansson.h>
#include <stdbool.h>

#include <pmulab/report.h>

struct report_row {
	unsigned int flags;
	struct pmulab_cell cells[];
};

/* Jansson's objects serve as ordered hash tables. Their text need not be UTF-8. */
struct pmulab_report {
	const char *kind;
	json_t *strings; /* its keys are all the text, so equal texts are equal pointers */
	json_t *facts;
	json_t *notes;
	json_t *column_numbers;
	struct pmulab_heading *columns;
	struct report_row **rows;
	size_t nr_columns;
	size_t nr_rows;
	int error;
	const char *error_text;
};

static inline bool column_is_text(const struct pmulab_heading *column)
{
	return column->kind <= PMULAB_COLUMN_TEXT;
}

static inline bool cell_has_number(const struct pmulab_cell *cell)
{
	return cell->status < PMULAB_BELOW_RESOLUTION;
}

/* Nothing applies here, and there is no more to say. */
static inline bool cell_is_blank(const struct pmulab_cell *cell)
{
	return cell->status == PMULAB_UNDEFINED && !cell->text;
}

static inline const char *or_empty(const char *text)
{
	return text ? text : "";
}

/* A report with no facts */
struct pmulab_report *pmulab_report_create(const char *kind);

/* 0, or the report's first failure once more */
int pmulab_report_failure(const struct pmulab_report *report);

/* The number of a column, or -1 */
long pmulab_report_column_number(const struct pmulab_report *report, const char *name);

#endif
