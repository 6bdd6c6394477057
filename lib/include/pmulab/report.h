/* SPDX-License-Identifier: MIT */
/*
 * Reports: rows of values, each with a status, and the facts of their making.
 * They need no device. docs/reports.md describes the formats.
 */
#ifndef PMULAB_REPORT_H
#define PMULAB_REPORT_H

#include <pmulab/value.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PMULAB_REPORT_VERSION 1
#define PMULAB_REPORT_MAX_COLUMNS 4096

struct pmulab_report;

/**
 * enum pmulab_column_kind - what a column holds, and so how it merges
 * @PMULAB_COLUMN_KEY: text; the keys together name a row
 * @PMULAB_COLUMN_TEXT: other text
 * @PMULAB_COLUMN_SUM: a number that adds up, such as a count
 * @PMULAB_COLUMN_RATIO: a sum divided by the column that its @per names
 * @PMULAB_COLUMN_NUMBER: any other number, such as a median
 */
enum pmulab_column_kind {
	PMULAB_COLUMN_KEY,
	PMULAB_COLUMN_TEXT,
	PMULAB_COLUMN_SUM,
	PMULAB_COLUMN_RATIO,
	PMULAB_COLUMN_NUMBER,
};

/* Flags of a column or a row */
#define PMULAB_DETAIL 0x1 /* a table for people leaves it out */
#define PMULAB_UNMERGED 0x2 /* it has meaning only in its own process */

/**
 * struct pmulab_heading - describes a column; its strings but @name may be NULL
 * @name: unique in the report
 * @kind: an &enum pmulab_column_kind
 * @flags: see above
 * @decimals: how many a table shows; other formats keep the whole value
 * @title: for a table to show in place of @name
 * @unit: such as "ns" or "%"
 * @mode: where it differs from the report's fact "mode"
 * @per: for a ratio, the name of an earlier column
 */
struct pmulab_heading {
	const char *name;
	unsigned int kind;
	unsigned int flags;
	unsigned int decimals;
	const char *title;
	const char *unit;
	const char *mode;
	const char *per;
};

/**
 * struct pmulab_cell - a cell
 * @value: wide enough for any 64-bit count. A report makes it NaN where @status
 *	gives no number.
 * @text: a text column's text, or the cause and the cure of @status; or NULL
 * @status: what @value is worth; a text column ignores it
 * @error: how far off @value may be for lack of resolution
 */
struct pmulab_cell {
	long double value;
	const char *text;
	enum pmulab_status status;
	float error;
};

struct pmulab_cell pmulab_value_cell(const struct pmulab_value *value);

/* "user", "kernel" or "user+kernel", for PMULAB_USER and PMULAB_KERNEL */
const char *pmulab_mode_name(unsigned int modes);

/**
 * pmulab_report_new() - start an empty report
 * @kind: what it is a report of, such as "regions"
 *
 * It has the facts "cpu", "host", "program", "pid" and, under MPI or Slurm,
 * "rank". Its maker adds "mode".
 *
 * Return: a report, or NULL.
 */
struct pmulab_report *pmulab_report_new(const char *kind);
void pmulab_report_free(struct pmulab_report *report);

/*
 * Fill a report: all columns before the first row, which has one cell for each.
 * Text is copied, and a note that is there already is not repeated. They return
 * 0 or -errno. A failure sticks, so it is enough to check the last call, or the
 * writing.
 */
int pmulab_report_set_fact(struct pmulab_report *report, const char *name, const char *text);
__attribute__((__format__(__printf__, 2, 3))) int pmulab_report_add_note(
	struct pmulab_report *report, const char *format, ...);
int pmulab_report_add_column(struct pmulab_report *report, const struct pmulab_heading *column);
int pmulab_report_add_row(struct pmulab_report *report, const struct pmulab_cell *cells,
			  unsigned int flags);

/* Read a report. They return NULL for what it lacks, and set no message. */
const char *pmulab_report_kind(const struct pmulab_report *report);
const char *pmulab_report_fact(const struct pmulab_report *report, const char *name);
const char *pmulab_report_note(const struct pmulab_report *report, size_t i);
const struct pmulab_heading *pmulab_report_column(const struct pmulab_report *report, size_t i);
const struct pmulab_cell *pmulab_report_cell(const struct pmulab_report *report, size_t row,
					     const char *column);
size_t pmulab_report_nr_rows(const struct pmulab_report *report);

/**
 * pmulab_report_find() - look a cell up, by a search through all rows
 * @report: the report
 * @column: the cell's column
 * @...: the row's keys in the order of their columns, or its first few; then NULL
 *
 * Return: the cell of the first such row, or NULL.
 */
__attribute__((__sentinel__)) const struct pmulab_cell *pmulab_report_find(
	const struct pmulab_report *report, const char *column, ...);

/**
 * enum pmulab_format - how a report or a text is written
 * @PMULAB_FORMAT_TABLE: aligned text for people
 * @PMULAB_FORMAT_FULL_TABLE: the same, with what is PMULAB_DETAIL
 * @PMULAB_FORMAT_MARKDOWN: the table in Markdown. Its text is safe in XML too.
 * @PMULAB_FORMAT_CSV: one line for each value
 * @PMULAB_FORMAT_JSON: all of the report, to be loaded again
 */
enum pmulab_format {
	PMULAB_FORMAT_TABLE,
	PMULAB_FORMAT_FULL_TABLE,
	PMULAB_FORMAT_MARKDOWN,
	PMULAB_FORMAT_CSV,
	PMULAB_FORMAT_JSON,
};

/* Write a report in an &enum pmulab_format, and flush. Return 0 or -errno. */
int pmulab_report_write(const struct pmulab_report *report, FILE *out, unsigned int format);

/**
 * pmulab_report_save() - write a report to a file, never over another process's
 * @report: the report
 * @name: %h, %p and %r stand for the host, the process and the rank, and %% for
 *	%. The ending .json, .csv or .md picks the format; any other, a table.
 *
 * Under MPI or Slurm, a name with neither %r nor %p gets the rank before its
 * ending. An older run's file is replaced, unless the name has %p. Where a file
 * is in the way, the name gets a number before its ending.
 *
 * Return: 0 or -errno.
 */
int pmulab_report_save(const struct pmulab_report *report, const char *name);

/* Load a report that was saved as JSON. Return it, or NULL. */
struct pmulab_report *pmulab_report_load(const char *path);

/**
 * pmulab_report_merge() - sum the reports of several ranks or processes
 * @reports: of one kind, with the same columns and mode
 * @n: how many
 *
 * The result has their keys and the key "measure", which names one of their
 * columns; then "in", "reports", "total", "min", "mean", "max", "spread" and
 * "max at". Only sums and ratios have a total.
 *
 * Return: a new report, or NULL.
 */
struct pmulab_report *pmulab_report_merge(const struct pmulab_report *const *reports, size_t n);

/**
 * pmulab_escape() - make any bytes stay text
 * @text: the bytes
 * @format: an &enum pmulab_format
 *
 * Bytes that are not UTF-8 become \xNN, and so do control characters, but for
 * JSON. For JSON that is all: the result is for an encoder such as Jansson.
 *
 * Return: a string to give to free(), or NULL.
 */
char *pmulab_escape(const char *text, unsigned int format);

/* The same, written to @out. Return 0 or -errno. */
int pmulab_write_text(FILE *out, const char *text, unsigned int format);

/*
 * Write text as a field of CSV with any separator: quoted where needed, and
 * after a ' where a spreadsheet would take it for a formula. Return 0 or -errno.
 */
int pmulab_write_field(FILE *out, const char *text, const char *separator);

#define PMULAB_NUMBER_SIZE 64

/* Write a number for people, as 1,234.50 in every locale. Return @text. */
const char *pmulab_group_digits(long double value, unsigned int decimals,
				char text[PMULAB_NUMBER_SIZE]);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_REPORT_H */
