// SPDX-License-Identifier: MIT
/* Loading a report from JSON. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "report/json.h"
#include "report/model.h"

#define MAX_FILE_MIB 1024

static int malformed(const json_error_t *error)
{
	return pmulab_fail(EINVAL, "%s", error->text);
}

static unsigned int flags_of(json_t *object)
{
	return (json_is_true(json_object_get(object, "detail")) ? PMULAB_DETAIL : 0) |
	       (json_is_true(json_object_get(object, "unmerged")) ? PMULAB_UNMERGED : 0);
}

static int load_column(struct pmulab_report *report, json_t *object)
{
	struct pmulab_heading column = { .flags = flags_of(object) };
	json_error_t error;
	double decimals = 0;
	const char *kind;

	if (json_unpack_ex(object, &error, 0, "{ss ss s?F s?s s?s s?s s?s}", "name", &column.name,
			   "kind", &kind, "decimals", &decimals, "title", &column.title, "unit",
			   &column.unit, "mode", &column.mode, "per", &column.per))
		return malformed(&error);
	column.decimals = (unsigned int)fmin(fabs(decimals), UINT_MAX);
	while (column.kind <= PMULAB_COLUMN_NUMBER &&
	       strcmp(kind, column_kind_names[column.kind]) != 0)
		column.kind++;
	return pmulab_report_add_column(report, &column);
}

static int load_number(json_t *value, struct pmulab_cell *cell)
{
	if (!json_is_number(value))
		return pmulab_fail(EINVAL, "expected a number");
	cell->value = json_is_integer(value) ? (long double)json_integer_value(value) :
					       json_real_value(value);
	return 0;
}

static int load_cell(const struct pmulab_heading *column, json_t *value, struct pmulab_cell *cell)
{
	json_t *number = NULL;
	json_error_t error;
	const char *status;
	double bound = 0;

	*cell = (struct pmulab_cell){ .text = json_string_value(value) };
	if (!value)
		return pmulab_fail(EINVAL, "it is missing");
	if (column_is_text(column))
		return cell->text ? 0 : pmulab_fail(EINVAL, "expected text");
	if (json_is_null(value)) {
		cell->status = PMULAB_UNDEFINED;
		return 0;
	}
	if (!json_is_object(value))
		return load_number(value, cell);

	if (json_unpack_ex(value, &error, 0, "{ss s?s s?o s?F}", "status", &status, "reason",
			   &cell->text, "value", &number, "error", &bound))
		return malformed(&error);
	cell->error = (float)bound;
	while (strcmp(status, pmulab_status_name(cell->status)) != 0)
		if (cell->status++ == PMULAB_NOT_SUPPORTED)
			return pmulab_fail(EINVAL, "unknown status '%s'", status);
	return cell_has_number(cell) ? load_number(number, cell) : 0;
}

static int load_row(struct pmulab_report *report, json_t *object)
{
	struct pmulab_cell *cells = calloc(report->nr_columns + 1, sizeof(*cells));
	json_t *values = json_object_get(object, "values");
	int err = 0;

	if (!cells)
		return pmulab_fail(ENOMEM, "no memory");
	for (size_t i = 0; i < report->nr_columns && !err; i++) {
		const struct pmulab_heading *column = &report->columns[i];

		err = load_cell(column, json_object_get(values, column->name), &cells[i]);
		if (err)
			pmulab_fail(-err, "'%s': %s", column->name, pmulab_error());
	}
	if (!err)
		err = pmulab_report_add_row(report, cells, flags_of(object));
	free(cells);
	return err;
}

static int load_note(struct pmulab_report *report, json_t *note)
{
	if (!json_is_string(note))
		return pmulab_fail(EINVAL, "expected text");
	return pmulab_report_add_note(report, "%s", json_string_value(note));
}

static int load_list(struct pmulab_report *report, json_t *document, const char *name,
		     int (*load)(struct pmulab_report *, json_t *))
{
	json_t *list = json_object_get(document, name);

	if (!json_is_array(list))
		return pmulab_fail(EINVAL, "it has no list of %s", name);
	for (size_t i = 0; i < json_array_size(list); i++) {
		int err = load(report, json_array_get(list, i));

		if (err)
			return pmulab_fail(-err, "%s[%zu]: %s", name, i, pmulab_error());
	}
	return 0;
}

static int load_facts(struct pmulab_report *report, json_t *facts)
{
	const char *name;
	json_t *fact;

	if (!json_is_object(facts))
		return pmulab_fail(EINVAL, "it has no facts");
	json_object_foreach(facts, name, fact) {
		if (!json_is_string(fact))
			return pmulab_fail(EINVAL, "fact '%s' is not text", name);
		pmulab_report_set_fact(report, name, json_string_value(fact));
	}
	return pmulab_report_failure(report);
}

static struct pmulab_report *load_document(json_t *document)
{
	const char *kind = json_string_value(json_object_get(document, "report"));
	json_t *version = json_object_get(document, "version");
	struct pmulab_report *report;

	if (!kind || !json_is_number(version)) {
		pmulab_fail(EINVAL, "not a saved report: %s",
			    kind ? "\"version\" must be a number" : "it lacks \"report\"");
		return NULL;
	}
	if (json_number_value(version) != PMULAB_REPORT_VERSION) {
		pmulab_fail(EINVAL, "its format is version %g, and this pmulab reads version %d",
			    json_number_value(version), PMULAB_REPORT_VERSION);
		return NULL;
	}

	report = pmulab_report_create(kind);
	if (report && (load_facts(report, json_object_get(document, "facts")) ||
		       load_list(report, document, "notes", load_note) ||
		       load_list(report, document, "columns", load_column) ||
		       load_list(report, document, "rows", load_row))) {
		pmulab_report_free(report);
		return NULL;
	}
	return report;
}

struct source {
	FILE *file;
	size_t size;
	int error;
	bool is_utf16;
};

static size_t read_source(void *buffer, size_t size, void *data)
{
	struct source *source = data;
	size_t got = fread(buffer, 1, size, source->file);

	if (!source->size && got >= 3) {
		source->is_utf16 = !memcmp(buffer, "\xff\xfe", 2) || !memcmp(buffer, "\xfe\xff", 2);
		if (!memcmp(buffer, "\xef\xbb\xbf", 3))
			memset(buffer, ' ', 3);
	}
	source->size += got;
	if (ferror(source->file))
		source->error = errno;
	else if (source->size >> 20 >= MAX_FILE_MIB)
		source->error = EFBIG;
	return source->error ? (size_t)-1 : got;
}

static json_t *parse(const char *path)
{
	struct source source = { .file = fopen(path, "re") };
	json_error_t error;
	json_t *document;

	if (!source.file) {
		pmulab_fail(errno, "%s", strerror(errno));
		return NULL;
	}
	document = json_load_callback(read_source, &source, JSON_REJECT_DUPLICATES, &error);
	fclose(source.file);
	if (document)
		return document;

	if (source.error)
		pmulab_fail(source.error, "%s", strerror(source.error));
	else if (!source.size)
		pmulab_fail(EINVAL, "the file is empty");
	else if (source.is_utf16)
		pmulab_fail(EINVAL, "the file is UTF-16; save it as UTF-8");
	else
		pmulab_fail(EINVAL, "line %d: %s; only a whole report in JSON can be loaded",
			    error.line, error.text);
	return NULL;
}

struct pmulab_report *pmulab_report_load(const char *path)
{
	json_t *document = parse(path);
	struct pmulab_report *report = document ? load_document(document) : NULL;

	json_decref(document);
	if (!report)
		pmulab_fail(errno, "%s: %s", path, pmulab_error());
	return report;
}
