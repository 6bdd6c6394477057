// SPDX-License-Identifier: MIT
/* Filling and reading a report. */
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "report/model.h"

#define MAX_DECIMALS 9

int pmulab_report_failure(const struct pmulab_report *report)
{
	if (!report->error)
		return 0;
	return pmulab_fail(report->error, "%s",
			   report->error_text ? report->error_text : "no memory for the report");
}

static const char *intern(struct pmulab_report *report, const char *text)
{
	void *entry;

	if (!text)
		return NULL;
	entry = json_object_iter_at(report->strings, text);
	if (!entry && !json_object_set_new_nocheck(report->strings, text, json_null()))
		entry = json_object_iter_at(report->strings, text);
	if (!entry)
		report->error = ENOMEM;
	return json_object_iter_key(entry);
}

/* Keep the failure that pmulab_fail() has just described. */
static int stick(struct pmulab_report *report, int err)
{
	report->error = -err;
	report->error_text = intern(report, pmulab_error());
	return err;
}

/* Arrays double whenever their length reaches a power of two. */
static void *with_room(void *array, size_t length, size_t size)
{
	if (length & (length - 1))
		return array;
	return reallocarray(array, length ? 2 * length : 1, size);
}

struct pmulab_report *pmulab_report_create(const char *kind)
{
	struct pmulab_report *report = calloc(1, sizeof(*report));

	if (report) {
		report->strings = json_object();
		report->facts = json_object();
		report->notes = json_array();
		report->column_numbers = json_object();
		report->kind = intern(report, kind);
		if (report->kind && report->facts && report->notes && report->column_numbers)
			return report;
	}
	pmulab_report_free(report);
	pmulab_fail(ENOMEM, "no memory for the report");
	return NULL;
}

void pmulab_report_free(struct pmulab_report *report)
{
	if (!report)
		return;
	for (size_t i = 0; i < report->nr_rows; i++)
		free(report->rows[i]);
	free(report->rows);
	free(report->columns);
	json_decref(report->column_numbers);
	json_decref(report->notes);
	json_decref(report->facts);
	json_decref(report->strings);
	free(report);
}

int pmulab_report_set_fact(struct pmulab_report *report, const char *name, const char *text)
{
	if (json_object_set_new_nocheck(report->facts, name, json_string_nocheck(or_empty(text))))
		report->error = ENOMEM;
	return pmulab_report_failure(report);
}

int pmulab_report_add_note(struct pmulab_report *report, const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0) {
		report->error = ENOMEM;
		return pmulab_report_failure(report);
	}

	/* Among the strings, those that are notes have the value true. */
	if (!json_is_true(json_object_get(report->strings, text)) &&
	    (json_object_set_new_nocheck(report->strings, text, json_true()) ||
	     json_array_append_new(report->notes, json_string_nocheck(text))))
		report->error = ENOMEM;
	free(text);
	return pmulab_report_failure(report);
}

long pmulab_report_column_number(const struct pmulab_report *report, const char *name)
{
	json_t *number = json_object_get(report->column_numbers, name);

	return number ? (long)json_integer_value(number) : -1;
}

static int check_column(const struct pmulab_report *report, const struct pmulab_heading *column)
{
	const char *name = column->name;
	long per = pmulab_report_column_number(report, column->per);

	if (!name || !*name)
		return pmulab_fail(EINVAL, "a column has no name");
	if (report->nr_rows)
		return pmulab_fail(EINVAL, "column '%s' comes after the first row", name);
	if (report->nr_columns == PMULAB_REPORT_MAX_COLUMNS)
		return pmulab_fail(E2BIG, "a report holds at most %d columns",
				   PMULAB_REPORT_MAX_COLUMNS);
	if (pmulab_report_column_number(report, name) >= 0)
		return pmulab_fail(EINVAL, "two columns are named '%s'", name);
	if (column->kind > PMULAB_COLUMN_NUMBER)
		return pmulab_fail(EINVAL, "column '%s' is of an unknown kind", name);
	if (column->decimals > MAX_DECIMALS)
		return pmulab_fail(EINVAL, "column '%s' has over %d decimals", name, MAX_DECIMALS);
	if (column->kind == PMULAB_COLUMN_RATIO &&
	    (per < 0 || report->columns[per].kind != PMULAB_COLUMN_SUM))
		return pmulab_fail(EINVAL, "ratio '%s' names no earlier column of sums", name);
	return 0;
}

static const char *intern_filled(struct pmulab_report *report, const char *text)
{
	return text && *text ? intern(report, text) : NULL;
}

int pmulab_report_add_column(struct pmulab_report *report, const struct pmulab_heading *column)
{
	int err = pmulab_report_failure(report);
	struct pmulab_heading *copy;

	if (err)
		return err;
	err = check_column(report, column);
	if (err)
		return stick(report, err);

	copy = with_room(report->columns, report->nr_columns, sizeof(*copy));
	if (copy)
		report->columns = copy;
	if (!copy || json_object_set_new_nocheck(report->column_numbers, column->name,
						 json_integer((json_int_t)report->nr_columns))) {
		report->error = ENOMEM;
		return pmulab_report_failure(report);
	}

	copy += report->nr_columns++;
	*copy = *column;
	copy->name = intern(report, column->name);
	copy->title = intern_filled(report, column->title);
	copy->unit = intern_filled(report, column->unit);
	copy->mode = intern_filled(report, column->mode);
	copy->per = intern_filled(report, column->per);
	return pmulab_report_failure(report);
}

static struct pmulab_cell copy_cell(struct pmulab_report *report,
				    const struct pmulab_heading *column, struct pmulab_cell cell)
{
	if (column_is_text(column))
		return (struct pmulab_cell){ NAN, intern(report, or_empty(cell.text)), PMULAB_OK,
					     0 };

	cell.text = intern_filled(report, cell.text);
	if (cell_has_number(&cell) && !isfinite((double)cell.value))
		cell.status = PMULAB_UNDEFINED;
	if (!cell_has_number(&cell))
		cell.value = NAN;
	if (!cell_has_number(&cell) || !isfinite(cell.error))
		cell.error = 0;
	return cell;
}

int pmulab_report_add_row(struct pmulab_report *report, const struct pmulab_cell *cells,
			  unsigned int flags)
{
	struct report_row **rows, *row;

	if (report->error)
		return pmulab_report_failure(report);

	rows = with_room(report->rows, report->nr_rows, sizeof(struct report_row *));
	if (rows)
		report->rows = rows;
	row = rows ? malloc(sizeof(*row) + report->nr_columns * sizeof(*cells)) : NULL;
	if (!row) {
		report->error = ENOMEM;
		return pmulab_report_failure(report);
	}

	row->flags = flags;
	for (size_t i = 0; i < report->nr_columns; i++)
		row->cells[i] = copy_cell(report, &report->columns[i], cells[i]);
	rows[report->nr_rows++] = row;
	return pmulab_report_failure(report);
}

struct pmulab_cell pmulab_value_cell(const struct pmulab_value *value)
{
	return (struct pmulab_cell){
		.value = value->is_count ? (long double)value->count : value->number,
		.text = value->reason,
		.status = value->status,
		.error = (float)value->error,
	};
}

const char *pmulab_mode_name(unsigned int modes)
{
	if (!(modes & PMULAB_KERNEL))
		return "user";
	return modes & PMULAB_USER ? "user+kernel" : "kernel";
}

const char *pmulab_report_kind(const struct pmulab_report *report)
{
	return report->kind;
}

const char *pmulab_report_fact(const struct pmulab_report *report, const char *name)
{
	return json_string_value(json_object_get(report->facts, name));
}

const char *pmulab_report_note(const struct pmulab_report *report, size_t i)
{
	return json_string_value(json_array_get(report->notes, i));
}

const struct pmulab_heading *pmulab_report_column(const struct pmulab_report *report, size_t i)
{
	return i < report->nr_columns ? &report->columns[i] : NULL;
}

size_t pmulab_report_nr_rows(const struct pmulab_report *report)
{
	return report->nr_rows;
}

const struct pmulab_cell *pmulab_report_cell(const struct pmulab_report *report, size_t row,
					     const char *column)
{
	long number = pmulab_report_column_number(report, column);

	return row < report->nr_rows && number >= 0 ? &report->rows[row]->cells[number] : NULL;
}

static bool row_has_keys(const struct pmulab_report *report, size_t row, va_list keys)
{
	for (size_t i = 0; i < report->nr_columns; i++) {
		const char *key;

		if (report->columns[i].kind != PMULAB_COLUMN_KEY)
			continue;
		key = va_arg(keys, const char *);
		if (!key)
			break;
		if (strcmp(key, report->rows[row]->cells[i].text) != 0)
			return false;
	}
	return true;
}

const struct pmulab_cell *pmulab_report_find(const struct pmulab_report *report, const char *column,
					     ...)
{
	for (size_t row = 0; row < report->nr_rows; row++) {
		va_list keys;
		bool found;

		va_start(keys, column);
		found = row_has_keys(report, row, keys);
		va_end(keys);
		if (found)
			return pmulab_report_cell(report, row, column);
	}
	return NULL;
}
