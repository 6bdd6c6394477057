// SPDX-License-Identifier: MIT
/* A report as JSON: one row a line, made one at a time to spare memory. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "report/formats.h"
#include "report/json.h"
#include "report/text.h"

/* NULL stays NULL, which json_pack()'s "o*" leaves out. */
static json_t *text_value(const char *text)
{
	json_t *value = json_string(text);
	char *escaped;

	if (value || !text)
		return value;
	escaped = pmulab_escape(text, PMULAB_FORMAT_JSON);
	value = json_string(escaped);
	free(escaped);
	return value;
}

/* These take over their arguments, and free them all if one is missing. */
static json_t *with_member(json_t *object, const char *name, json_t *value)
{
	int failed = json_object_set(object, name, value);

	if (failed) {
		json_t *escaped = text_value(name);

		failed = json_object_set(object, json_string_value(escaped), value);
		json_decref(escaped);
	}
	json_decref(value);
	if (!failed)
		return object;
	json_decref(object);
	return NULL;
}

static json_t *with_flags(json_t *object, unsigned int flags)
{
	if (flags & PMULAB_DETAIL)
		object = with_member(object, "detail", json_true());
	if (flags & PMULAB_UNMERGED)
		object = with_member(object, "unmerged", json_true());
	return object;
}

static json_t *facts_value(const struct pmulab_report *report)
{
	json_t *facts = json_object(), *fact;
	const char *name;

	json_object_foreach(report->facts, name, fact)
		facts = with_member(facts, name, text_value(json_string_value(fact)));
	return facts;
}

static json_t *note_value(const struct pmulab_report *report, size_t i)
{
	return text_value(pmulab_report_note(report, i));
}

static json_t *column_value(const struct pmulab_report *report, size_t i)
{
	const struct pmulab_heading *column = &report->columns[i];

	return with_flags(json_pack("{so ss si so* so* so* so*}", "name", text_value(column->name),
				    "kind", column_kind_names[column->kind], "decimals",
				    column->decimals, "title", text_value(column->title), "unit",
				    text_value(column->unit), "mode", text_value(column->mode),
				    "per", text_value(column->per)),
			  column->flags);
}

static json_t *number_value(long double value)
{
	return is_whole(value) ? json_integer((json_int_t)value) : json_real((double)value);
}

/* Only a value beyond doubt is a bare number, so a script cannot overlook a status. */
static json_t *cell_value(const struct pmulab_cell *cell)
{
	if (cell_is_blank(cell))
		return json_null();
	if (cell->status == PMULAB_OK && !cell->error)
		return number_value(cell->value);
	return json_pack("{ss so* so* so*}", "status", pmulab_status_name(cell->status), "reason",
			 text_value(cell->text), "value",
			 cell_has_number(cell) ? number_value(cell->value) : NULL, "error",
			 cell->error ? json_real(cell->error) : NULL);
}

static json_t *row_value(const struct pmulab_report *report, size_t row)
{
	json_t *values = json_object();

	for (size_t i = 0; i < report->nr_columns; i++) {
		const struct pmulab_heading *column = &report->columns[i];
		const struct pmulab_cell *cell = &report->rows[row]->cells[i];

		values = with_member(values, column->name,
				     column_is_text(column) ? text_value(cell->text) :
							      cell_value(cell));
	}
	return with_flags(json_pack("{so}", "values", values), report->rows[row]->flags);
}

/* ASCII alone, so that no control character beyond ASCII reaches a terminal either */
static bool put(FILE *out, const char *before, json_t *value)
{
	char *text = json_dumps(value,
				JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	bool made = text;

	if (made) {
		fputs(before, out);
		fputs(text, out);
	}
	free(text);
	json_decref(value);
	return made;
}

static bool put_list(const struct pmulab_report *report, FILE *out, const char *name, size_t n,
		     json_t *(*element)(const struct pmulab_report *, size_t))
{
	fprintf(out, ",\n  \"%s\": [", name);
	for (size_t i = 0; i < n; i++)
		if (!put(out, i ? ",\n    " : "\n    ", element(report, i)))
			return false;
	fputs(n ? "\n  ]" : "]", out);
	return true;
}

int pmulab_report_write_json(const struct pmulab_report *report, FILE *out)
{
	if (!put(out, "{\n  \"version\": ", json_integer(PMULAB_REPORT_VERSION)) ||
	    !put(out, ",\n  \"report\": ", text_value(report->kind)) ||
	    !put(out, ",\n  \"facts\": ", facts_value(report)) ||
	    !put_list(report, out, "notes", json_array_size(report->notes), note_value) ||
	    !put_list(report, out, "columns", report->nr_columns, column_value) ||
	    !put_list(report, out, "rows", report->nr_rows, row_value))
		return pmulab_fail(ENOMEM, "no memory for the JSON");
	fputs("\n}\n", out);
	return 0;
}
