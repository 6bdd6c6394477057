// SPDX-License-Identifier: MIT
/* A report as CSV. Each value has a line that stands alone, so files can be joined. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "report/formats.h"

static const char *const facts[] = { "cpu", "host", "rank" };

#define NR_FACTS (sizeof(facts) / sizeof(facts[0]))

static void put_field(FILE *out, const char *text)
{
	pmulab_write_field(out, or_empty(text), ",");
	fputc(',', out);
}

static bool has_mode_column(const struct pmulab_report *report)
{
	long mode = pmulab_report_column_number(report, "mode");

	return mode >= 0 && column_is_text(&report->columns[mode]);
}

static void put_titles(const struct pmulab_report *report, FILE *out)
{
	for (size_t i = 0; i < NR_FACTS; i++)
		if (pmulab_report_column_number(report, facts[i]) < 0)
			put_field(out, facts[i]);
	for (size_t i = 0; i < report->nr_columns; i++)
		if (column_is_text(&report->columns[i]))
			put_field(out, report->columns[i].name);
	if (!has_mode_column(report))
		put_field(out, "mode");
	fputs("name,value,error,unit,status,reason\n", out);
}

/* What every line of a row begins with; a note has no row. */
static char *line_start(const struct pmulab_report *report, const struct report_row *row)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (size_t i = 0; i < NR_FACTS; i++)
		if (pmulab_report_column_number(report, facts[i]) < 0)
			put_field(out, pmulab_report_fact(report, facts[i]));
	for (size_t i = 0; i < report->nr_columns; i++)
		if (column_is_text(&report->columns[i]))
			put_field(out, row ? row->cells[i].text : NULL);
	fclose(out);
	return text;
}

static void put_value(const struct pmulab_report *report, FILE *out,
		      const struct pmulab_heading *column, const struct pmulab_cell *cell)
{
	if (!has_mode_column(report))
		put_field(out, column->mode ? column->mode : pmulab_report_fact(report, "mode"));
	put_field(out, column->name);
	if (cell_has_number(cell) && is_whole(cell->value))
		fprintf(out, "%lld", (long long)cell->value);
	else if (cell_has_number(cell))
		fprintf(out, "%.15g", (double)cell->value);
	fputc(',', out);
	if (cell->error)
		fprintf(out, "%g", cell->error);
	fputc(',', out);
	put_field(out, column->unit);
	put_field(out, pmulab_status_name(cell->status));
	pmulab_write_field(out, or_empty(cell->text), ",");
	fputc('\n', out);
}

static void put_row(const struct pmulab_report *report, FILE *out, const char *start,
		    const struct report_row *row)
{
	for (size_t i = 0; i < report->nr_columns; i++) {
		if (column_is_text(&report->columns[i]) || cell_is_blank(&row->cells[i]))
			continue;
		fputs(start, out);
		put_value(report, out, &report->columns[i], &row->cells[i]);
	}
}

static void put_notes(const struct pmulab_report *report, FILE *out, const char *start)
{
	const char *note;

	for (size_t i = 0; (note = pmulab_report_note(report, i)); i++) {
		fprintf(out, "%s%s,,,,note,", start, has_mode_column(report) ? "" : ",");
		pmulab_write_field(out, note, ",");
		fputc('\n', out);
	}
}

int pmulab_report_write_csv(const struct pmulab_report *report, FILE *out)
{
	put_titles(report, out);
	for (size_t i = 0; i <= report->nr_rows; i++) {
		const struct report_row *row = i < report->nr_rows ? report->rows[i] : NULL;
		char *start = line_start(report, row);

		if (!start)
			return pmulab_fail(ENOMEM, "no memory for the CSV");
		if (row)
			put_row(report, out, start, row);
		else
			put_notes(report, out, start);
		free(start);
	}
	return 0;
}
