// SPDX-License-Identifier: MIT
/* stat's rows, as a table, as separated fields or as JSON. */
#include <inttypes.h>
#include <math.h>
#include <pmulab/events.h>
#include <pmulab/report.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "results.h"
#include "stat.h"

/* What perf users expect beside an event, if the other was counted with it */
static const struct remark {
	const char *event;
	const char *per;
	bool is_part;
	const char *unit;
} remarks[] = {
	{ "instructions", "cycles", false, "insn per cycle" },
	{ "branch-misses", "branches", true, "% of all branches" },
	{ "cache-misses", "cache-references", true, "% of all cache refs" },
};

struct row {
	struct pmulab_value value;
	const char *mode;
	const char *core;
	const struct remark *remark;
	double ratio;
};

/* The rows of one target, or of all together; @time is NULL for totals. */
struct sheet {
	const struct counting *counting;
	const char *time;
	int target;
	uint64_t counted_ns;
	struct row *rows;
	unsigned int nr_rows;
};

static bool is_count_of(const struct row *row, const char *event)
{
	const char *name = row->value.name;

	return row->value.status == PMULAB_OK && !strncmp(name, event, strlen(event)) &&
	       strcspn(name, ":") == strlen(event) && !strchr(name, '=');
}

static void add_remark(const struct sheet *sheet, struct row *row, const struct remark *remark)
{
	for (const struct row *per = sheet->rows; per < sheet->rows + sheet->nr_rows; per++) {
		if (!is_count_of(per, remark->per) || !per->value.count || per->core != row->core ||
		    strcmp(per->mode, row->mode))
			continue;
		if (remark->is_part && row->value.number > per->value.number)
			continue;
		row->remark = remark;
		row->ratio = (remark->is_part ? 100 : 1) * row->value.number / per->value.number;
	}
}

static void fill_rows(struct sheet *sheet, const struct pmulab_value *values,
		      const struct pmulab_value *counts)
{
	const struct counting *counting = sheet->counting;
	unsigned int nr_columns, nr_events;
	const struct pmulab_column *columns = pmulab_bundle_columns(counting->bundle, &nr_columns);
	const struct pmulab_encoding *events = pmulab_bundle_events(counting->bundle, &nr_events);
	bool *shown = zeroed(nr_events, sizeof(*shown));

	sheet->rows = zeroed(nr_columns + nr_events, sizeof(*sheet->rows));
	for (unsigned int i = 0; i < nr_columns; i++) {
		struct row *row = &sheet->rows[sheet->nr_rows];

		if (columns[i].per_call && !counting->separator)
			add_note(formatted(
				"values per item or call need regions, and are left out"));
		if (columns[i].per_call)
			continue;
		row->value = values[i];
		row->mode = column_mode(&counting->job, counting->bundle, &columns[i]);
		if (columns[i].core_type != PMULAB_ALL_CORES)
			row->core = pmulab_cpu_pmu_name(counting->cpu, columns[i].core_type);
		if (columns[i].event >= 0)
			shown[columns[i].event] = true;
		sheet->nr_rows++;
	}
	for (unsigned int i = 0; i < nr_events; i++)
		if (!shown[i] && (counting->show_inputs || is_suspect(counting->bundle, values, i)))
			sheet->rows[sheet->nr_rows++] = (struct row){
				.value = counts[i],
				.mode = event_mode(&counting->job, &events[i]),
			};
	free(shown);

	for (struct row *row = sheet->rows; row < sheet->rows + sheet->nr_rows; row++) {
		note_value(&row->value);
		for (size_t i = 0; counting->job.nr_passes == 1 && i < ARRAY_SIZE(remarks); i++)
			if (is_count_of(row, remarks[i].event))
				add_remark(sheet, row, &remarks[i]);
	}
}

static char *target_name(const struct sheet *sheet)
{
	const struct pmulab_passes_options *where = &sheet->counting->job.where;

	if (sheet->target == PMULAB_ALL_TARGETS)
		return NULL;
	return formatted("%s%u", where->scope == PMULAB_SCOPE_CPU ? "CPU" : "S",
			 where->targets[sheet->target]);
}

/* A value for one core type is named as perf names it. */
static char *row_name(const struct row *row)
{
	if (row->core && !strchr(row->value.name, '/'))
		return formatted("%s/%s/", row->core, row->value.name);
	return formatted("%s", row->value.name);
}

static char *row_label(const struct row *row)
{
	char *name = row_name(row);
	char *text = formatted("%s%s%s", row->value.unit, *row->value.unit ? " " : "", name);
	char *label = allocated(pmulab_escape(text, PMULAB_FORMAT_TABLE));

	free(name);
	free(text);
	return label;
}

static double spread_percent(const struct pmulab_value *value)
{
	return value->spread > 0 ? 100 * value->spread / fabs(value->number) : 0;
}

static void print_table_row(const struct sheet *sheet, const struct row *row, int label_width,
			    int mode_width)
{
	FILE *out = sheet->counting->out;
	char *number = value_for_people(&row->value), *label = row_label(row);
	bool flagged = pmulab_has_number(&row->value) && row->value.status != PMULAB_OK;
	bool repeated = pmulab_has_number(&row->value) && sheet->counting->job.repeat != 1;

	fprintf(out, "%s%18s%s %-*s  %s%-*s%s",
		style(out, row->value.status == PMULAB_OK ? BOLD : WARNING), number,
		style(out, PLAIN), label_width, label, style(out, DIM),
		flagged || repeated || row->remark ? mode_width : 0, row->mode, style(out, PLAIN));
	if (repeated)
		fprintf(out, "  (+- %.2f%%)", spread_percent(&row->value));
	if (flagged)
		fprintf(out, "  (%s)", pmulab_status_name(row->value.status));
	if (row->remark)
		fprintf(out, "  # %.2f %s", row->ratio, row->remark->unit);
	fputc('\n', out);
	free(number);
	free(label);
}

static void print_table(const struct sheet *sheet)
{
	char *target = target_name(sheet);
	FILE *out = sheet->counting->out;
	int label_width = 0, mode_width = 0;

	for (unsigned int i = 0; i < sheet->nr_rows; i++) {
		char *label = row_label(&sheet->rows[i]);

		label_width = MAX(label_width, (int)strlen(label));
		mode_width = MAX(mode_width, (int)strlen(sheet->rows[i].mode));
		free(label);
	}
	for (unsigned int i = 0; i < sheet->nr_rows; i++) {
		if (sheet->time)
			fprintf(out, "%16s ", sheet->time);
		if (target)
			fprintf(out, "%-7s", target);
		print_table_row(sheet, &sheet->rows[i], label_width, mode_width);
	}
	free(target);
}

/* It frees @text, which is ours and no formula, but may hold the separator. NULL is empty. */
static void print_field(const struct counting *counting, char *text)
{
	if (text)
		fprintf(counting->out, strstr(text, counting->separator) ? "\"%s\"" : "%s", text);
	fputs(counting->separator, counting->out);
	free(text);
}

static void print_users_field(const struct counting *counting, const char *text)
{
	pmulab_write_field(counting->out, text, counting->separator);
	fputs(counting->separator, counting->out);
}

/* perf's fields, and then the mode and the status */
static void print_fields(const struct sheet *sheet, const struct row *row)
{
	char *target = target_name(sheet), *name = row_name(row);
	const struct counting *counting = sheet->counting;
	const struct pmulab_value *value = &row->value;
	bool has_number = pmulab_has_number(value);

	if (sheet->time)
		print_field(counting, formatted("%s", sheet->time));
	if (target)
		print_field(counting, formatted("%s", target));
	if (!has_number)
		print_field(counting, formatted("<%s>", pmulab_status_name(value->status)));
	else if (value->is_count)
		print_field(counting, formatted("%" PRIu64, value->count));
	else
		print_field(counting, formatted("%.15g", value->number));
	print_users_field(counting, value->unit);
	print_users_field(counting, name);
	if (counting->job.repeat != 1)
		print_field(counting,
			    has_number ? formatted("%.2f%%", spread_percent(value)) : NULL);
	print_field(counting, has_number ? formatted("%" PRIu64, sheet->counted_ns) : NULL);
	print_field(counting, has_number ? formatted("100.00") : NULL);
	print_field(counting, row->remark ? formatted("%.2f", row->ratio) : NULL);
	print_users_field(counting, row->remark ? row->remark->unit : "");
	print_users_field(counting, row->mode);
	pmulab_write_field(counting->out, pmulab_status_name(value->status), counting->separator);
	fputc('\n', counting->out);
	free(target);
	free(name);
}

static json_t *json_row(const struct sheet *sheet, const struct row *row)
{
	const struct pmulab_passes_options *where = &sheet->counting->job.where;
	json_t *object = json_value(&row->value, row->mode);

	if (sheet->target != PMULAB_ALL_TARGETS)
		json_object_set_new(object, where->scope == PMULAB_SCOPE_CPU ? "cpu" : "package",
				    json_integer(where->targets[sheet->target]));
	if (row->core)
		json_object_set_new(object, "pmu", json_string(row->core));
	return object;
}

static void print_sheet(const struct sheet *sheet, json_t *list)
{
	if (!list && !sheet->counting->separator) {
		print_table(sheet);
		return;
	}
	for (unsigned int i = 0; i < sheet->nr_rows; i++) {
		if (list)
			json_array_append_new(list, json_row(sheet, &sheet->rows[i]));
		else
			print_fields(sheet, &sheet->rows[i]);
	}
}

/* Print the rows of an interval or, with no @time, the totals. For JSON, return them instead. */
static json_t *print_rows(const struct counting *counting, struct pmulab_passes *passes,
			  const char *time, uint64_t counted_ns)
{
	unsigned int nr_sheets = counting->per_target ? counting->job.where.nr_targets : 1;
	json_t *list = counting->json ? allocated(json_array()) : NULL;
	struct pmulab_value *values, *counts;
	unsigned int nr_columns, nr_events;

	pmulab_bundle_columns(counting->bundle, &nr_columns);
	pmulab_bundle_events(counting->bundle, &nr_events);
	values = zeroed(nr_columns + nr_events, sizeof(*values));
	counts = values + nr_columns;
	for (unsigned int i = 0; i < nr_sheets; i++) {
		struct sheet sheet = {
			.counting = counting,
			.time = time,
			.target = counting->per_target ? (int)i : PMULAB_ALL_TARGETS,
			.counted_ns = counted_ns / nr_sheets,
		};

		if (time ? pmulab_passes_interval(passes, sheet.target, values, counts) :
			   pmulab_passes_values(passes, sheet.target, values, counts))
			fail_with_library_error();
		fill_rows(&sheet, values, counts);
		print_sheet(&sheet, list);
		free(sheet.rows);
	}
	free(values);
	return list;
}

/* How long the scope has run since the last call */
static uint64_t interval_counted_ns(const struct job *job, struct pmulab_passes *passes)
{
	static uint64_t before;
	uint64_t total = 0, interval;

	for (unsigned int i = 0; i < MAX(job->where.nr_targets, 1); i++) {
		struct pmulab_count count;

		if (pmulab_read_detail(pmulab_passes_context(passes, i), &count, 1))
			fail_with_library_error();
		for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
			total += count.core[type].time_ns;
	}
	interval = total - before;
	before = total;
	return interval;
}

void print_interval(struct job *job, struct pmulab_passes *passes, uint64_t elapsed_ns)
{
	const struct counting *counting = (const struct counting *)job;
	double seconds = (double)elapsed_ns / NS_PER_SECOND;
	char *time = formatted("%.9f", seconds);
	json_t *list = print_rows(counting, passes, time,
				  counting->separator ? interval_counted_ns(job, passes) : 0);

	if (list) {
		json_t *document = job_document(job, counting->cpu, NULL);

		json_object_set_new(document, "time", json_real(seconds));
		json_object_set_new(document, "events", list);
		print_document_line(counting->out, document);
	} else if (!counting->separator) {
		print_notes(counting->out, " ");
	}
	fflush(counting->out);
	free(time);
}

void print_totals(const struct counting *counting, struct pmulab_passes *passes)
{
	bool table = !counting->json && !counting->separator;
	struct pmulab_passes_summary summary;
	FILE *out = counting->out;
	uint64_t counted_ns = 0;
	json_t *list;

	pmulab_passes_summarize(passes, &summary);
	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
		counted_ns += summary.counted_ns[type];
	if (table) {
		char *subject = job_subject(&counting->job);

		fputs("\n Counts for ", out);
		print_text(out, subject);
		fputs(":\n\n", out);
		free(subject);
	}
	list = print_rows(counting, passes, NULL, counted_ns);
	note_job(&counting->job, &summary);

	if (list) {
		json_t *document = job_document(&counting->job, counting->cpu, &summary);

		json_object_set_new(document, "events", list);
		print_document(out, document);
	} else if (table) {
		fputc('\n', out);
		print_summary(out, &counting->job, &summary);
		fputc('\n', out);
		print_notes(out, " ");
	} else {
		/* Readers of perf's rows skip comments, as it writes some itself. */
		print_notes(out, "# ");
	}
}
