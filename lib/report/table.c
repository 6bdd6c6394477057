// SPDX-License-Identifier: MIT
/* A report as a table for people, plain or in Markdown. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "core/error.h"
#include "report/formats.h"
#include "report/text.h"

#define DEFAULT_WIDTH 120
#define GAP 2
/* A longer text pushes its own line to the right, and does not widen the others. */
#define MAX_COLUMN_WIDTH 60

struct table {
	const struct pmulab_report *report;
	FILE *out;
	unsigned int format;
	size_t *widths; /* 0 for a column that is left out */
	json_t *footnotes; /* each text's number */
	size_t owed; /* spaces, which are written only if something follows */
	bool out_of_memory;
};

static bool is_markdown(const struct table *table)
{
	return table->format == PMULAB_FORMAT_MARKDOWN;
}

static bool is_shown(const struct table *table, unsigned int flags)
{
	return table->format == PMULAB_FORMAT_FULL_TABLE || !(flags & PMULAB_DETAIL);
}

static size_t line_width(const struct table *table)
{
	struct winsize size;

	if (is_markdown(table))
		return SIZE_MAX;
	if (!ioctl(fileno(table->out), TIOCGWINSZ, &size) && size.ws_col)
		return size.ws_col;
	return DEFAULT_WIDTH;
}

static long long footnote(struct table *table, const struct pmulab_cell *cell)
{
	const char *status = pmulab_status_name(cell->status);
	long long number;
	char *text;

	if (asprintf(&text, "%s%s%s", status, cell->text ? ": " : "", or_empty(cell->text)) < 0) {
		table->out_of_memory = true;
		return 0;
	}
	number = json_integer_value(json_object_get(table->footnotes, text));
	if (!number) {
		number = (long long)json_object_size(table->footnotes) + 1;
		if (json_object_set_new_nocheck(table->footnotes, text, json_integer(number)))
			table->out_of_memory = true;
	}
	free(text);
	return number;
}

#define CELL_SIZE 512

static const char *cell_text(struct table *table, const struct pmulab_heading *column,
			     const struct pmulab_cell *cell, char text[CELL_SIZE])
{
	char number[PMULAB_NUMBER_SIZE], *end;

	if (column_is_text(column))
		return cell->text;

	if (cell_has_number(cell))
		end = stpcpy(text, pmulab_group_digits(cell->value, column->decimals, number));
	else
		end = stpcpy(text, "-");
	if (cell->error &&
	    strpbrk(pmulab_group_digits(cell->error, column->decimals, number), "123456789"))
		end += sprintf(end, " +-%s", number);
	if (cell->status != PMULAB_OK && !cell_is_blank(cell))
		sprintf(end, " (%lld)", footnote(table, cell));
	return text;
}

static const char *title_text(const struct pmulab_heading *column, char text[CELL_SIZE])
{
	const char *title = column->title ? column->title : column->name;
	const char *unit = column->unit && !strstr(title, column->unit) ? column->unit : NULL;

	snprintf(text, CELL_SIZE, "%s%s%s", title, unit ? " " : "", or_empty(unit));
	return text;
}

/* Row 0 holds the titles. */
static const char *text_at(struct table *table, size_t row, size_t i, char text[CELL_SIZE])
{
	const struct pmulab_report *report = table->report;

	if (!row)
		return title_text(&report->columns[i], text);
	return cell_text(table, &report->columns[i], &report->rows[row - 1]->cells[i], text);
}

static void measure_columns(struct table *table)
{
	const struct pmulab_report *report = table->report;
	char text[CELL_SIZE];

	for (size_t row = 0; row <= report->nr_rows; row++) {
		if (row && !is_shown(table, report->rows[row - 1]->flags))
			continue;
		for (size_t i = 0; i < report->nr_columns; i++) {
			size_t width;

			if (!is_shown(table, report->columns[i].flags))
				continue;
			width = pmulab_put_text(NULL, text_at(table, row, i, text), table->format);
			if (width > MAX_COLUMN_WIDTH)
				width = MAX_COLUMN_WIDTH;
			if (width >= table->widths[i])
				table->widths[i] = width ? width : 1;
		}
	}
}

/* Columns that do not fit a line go in further blocks, each of which repeats the keys. */
struct block {
	size_t first;
	size_t end;
};

static bool in_block(const struct table *table, struct block block, size_t i)
{
	return table->widths[i] && (table->report->columns[i].kind == PMULAB_COLUMN_KEY ||
				    (i >= block.first && i < block.end));
}

static struct block block_from(const struct table *table, size_t first)
{
	const struct pmulab_report *report = table->report;
	struct block block = { first, first };
	size_t limit = line_width(table), width = 0;
	bool has_value = false;

	for (size_t i = 0; i < report->nr_columns; i++)
		if (in_block(table, block, i))
			width += table->widths[i] + GAP;

	for (; block.end < report->nr_columns; block.end++) {
		if (!table->widths[block.end] ||
		    report->columns[block.end].kind == PMULAB_COLUMN_KEY)
			continue;
		if (has_value && width + table->widths[block.end] > limit)
			break;
		width += table->widths[block.end] + GAP;
		has_value = true;
	}
	return block;
}

static void put_cell(struct table *table, const char *text, size_t i)
{
	size_t width = pmulab_put_text(NULL, text, table->format);
	size_t padding = width < table->widths[i] ? table->widths[i] - width : 0;
	bool left = column_is_text(&table->report->columns[i]);

	if (is_markdown(table)) {
		fprintf(table->out, "%*s| ", (int)table->owed, "");
		table->owed = 0;
	}
	table->owed += left ? 0 : padding;
	if (*text) {
		fprintf(table->out, "%*s", (int)table->owed, "");
		pmulab_put_text(table->out, text, table->format);
		table->owed = 0;
	}
	table->owed += (left ? padding : 0) + (is_markdown(table) ? 1 : GAP);
}

static void put_row(struct table *table, struct block block, size_t row)
{
	char text[CELL_SIZE];

	table->owed = 0;
	for (size_t i = 0; i < table->report->nr_columns; i++)
		if (in_block(table, block, i))
			put_cell(table, text_at(table, row, i, text), i);
	if (is_markdown(table))
		fprintf(table->out, "%*s|", (int)table->owed, "");
	fputc('\n', table->out);
}

static void put_markdown_rule(struct table *table)
{
	for (size_t i = 0; i < table->report->nr_columns; i++)
		if (table->widths[i])
			fputs(column_is_text(&table->report->columns[i]) ? "|---" : "|--:",
			      table->out);
	fputs("|\n", table->out);
}

static bool says_anything(const struct table *table, struct block block,
			  const struct report_row *row)
{
	for (size_t i = block.first; i < block.end; i++)
		if (table->widths[i] && !cell_is_blank(&row->cells[i]))
			return true;
	return false;
}

static void put_block(struct table *table, struct block block)
{
	const struct pmulab_report *report = table->report;
	bool has_titles = false;

	for (size_t row = 0; row < report->nr_rows; row++) {
		if (!is_shown(table, report->rows[row]->flags) ||
		    !says_anything(table, block, report->rows[row]))
			continue;
		if (!has_titles) {
			fputc('\n', table->out);
			put_row(table, block, 0);
			if (is_markdown(table))
				put_markdown_rule(table);
			has_titles = true;
		}
		put_row(table, block, row + 1);
	}
}

static void put_facts(struct table *table)
{
	size_t limit = line_width(table), width;
	const char *name;
	json_t *fact;

	width = pmulab_put_text(table->out, table->report->kind, table->format);
	fputc(':', table->out);
	json_object_foreach(table->report->facts, name, fact) {
		const char *text = json_string_value(fact);
		size_t more = pmulab_put_text(NULL, name, table->format) +
			      pmulab_put_text(NULL, text, table->format) + strlen("  =");

		if (width + more >= limit) {
			fputc('\n', table->out);
			width = 0;
		}
		width += more;
		fputs("  ", table->out);
		pmulab_put_text(table->out, name, table->format);
		fputc('=', table->out);
		pmulab_put_text(table->out, text, table->format);
	}
	fputc('\n', table->out);
}

static void put_note(struct table *table, long long number, const char *text)
{
	if (is_markdown(table))
		fputs("- ", table->out);
	if (number)
		fprintf(table->out, "(%lld) ", number);
	pmulab_put_text(table->out, text, table->format);
	fputc('\n', table->out);
}

static void put_notes(struct table *table)
{
	const char *text;
	json_t *number;

	if (json_object_size(table->footnotes) || pmulab_report_note(table->report, 0))
		fputc('\n', table->out);
	json_object_foreach(table->footnotes, text, number)
		put_note(table, json_integer_value(number), text);
	for (size_t i = 0; (text = pmulab_report_note(table->report, i)); i++)
		put_note(table, 0, text);
}

int pmulab_report_write_table(const struct pmulab_report *report, FILE *out, unsigned int format)
{
	struct table table = {
		.report = report,
		.out = out,
		.format = format,
		.widths = calloc(report->nr_columns + 1, sizeof(*table.widths)),
		.footnotes = json_object(),
	};

	table.out_of_memory = !table.widths || !table.footnotes;
	if (!table.out_of_memory) {
		measure_columns(&table);
		put_facts(&table);
		for (struct block block = {}; block.end < report->nr_columns;) {
			block = block_from(&table, block.end);
			put_block(&table, block);
		}
		put_notes(&table);
	}
	json_decref(table.footnotes);
	free(table.widths);
	return table.out_of_memory ? pmulab_fail(ENOMEM, "no memory for the table") : 0;
}
