// SPDX-License-Identifier: MIT
#include <math.h>
#include <pmulab/events.h>
#include <pmulab/report.h>
#include <stdlib.h>
#include <string.h>

#include "results.h"

/* In percent. Interrupts alone stay far below it. */
#define NOTABLE_DRIFT 1.0

/* Maps each note to whether it has been printed */
static json_t *notes;

char *value_for_people(const struct pmulab_value *value)
{
	char text[PMULAB_NUMBER_SIZE];
	double size = fabs(value->number);

	if (!pmulab_has_number(value))
		return formatted("<%s>", pmulab_status_name(value->status));
	if (value->is_count)
		pmulab_group_digits(value->count, 0, text);
	else
		pmulab_group_digits(value->number, size > 0 && size < 0.1 ? 5 : 2, text);
	return allocated(strdup(text));
}

bool is_suspect(const struct pmulab_bundle *bundle, const struct pmulab_value *values,
		unsigned int event)
{
	unsigned int n;
	const struct pmulab_column *columns = pmulab_bundle_columns(bundle, &n);

	for (unsigned int i = 0; i < n; i++) {
		if (values[i].status != PMULAB_OUT_OF_RANGE)
			continue;
		for (unsigned int j = 0; j < columns[i].nr_inputs; j++)
			if (columns[i].inputs[j] == event)
				return true;
	}
	return false;
}

json_t *json_number_of(const struct pmulab_value *value)
{
	if (!pmulab_has_number(value))
		return json_null();
	if (value->is_count && value->count <= INT64_MAX)
		return json_integer((json_int_t)value->count);
	return json_real(value->number) ?: json_null();
}

json_t *json_value(const struct pmulab_value *value, const char *mode)
{
	json_t *object = json_pack("{s:o, s:o, s:o, s:s*, s:s}", "name", json_text(value->name),
				   "value", json_number_of(value), "unit", json_text(value->unit),
				   "mode", mode, "status", pmulab_status_name(value->status));

	if (value->status != PMULAB_OK)
		json_object_set_new(object, "reason", json_text(value->reason));
	if (value->error > 0)
		json_object_set_new(object, "error", json_real(value->error));
	if (value->spread > 0)
		json_object_set_new(object, "spread", json_real(value->spread));
	return allocated(object);
}

static bool ran_passes(const struct job *job, const struct pmulab_passes_summary *summary)
{
	return job->nr_passes != 1 && summary->runs > 1;
}

json_t *job_document(const struct job *job, const struct pmulab_cpu *cpu,
		     const struct pmulab_passes_summary *summary)
{
	json_t *document = new_document(), *targets = json_array(), *texts;
	const char *text;
	json_t *printed;

	json_object_set_new(document, "command", json_words(job->command));
	json_object_set_new(document, "model", json_text(pmulab_cpu_name(cpu)));
	for (unsigned int i = 0; i < job->where.nr_targets; i++)
		json_array_append_new(targets, json_integer(job->where.targets[i]));
	if (job->where.nr_targets)
		json_object_set(document,
				job->where.scope == PMULAB_SCOPE_CPU ? "cpus" : "packages",
				targets);
	json_decref(targets);
	if (!summary)
		return document;

	texts = json_array();
	json_object_foreach(notes, text, printed)
		json_array_append_new(texts, json_text(text));
	json_object_set_new(document, "exit_status", json_integer(job->exit_status));
	json_object_set_new(document, "runs", json_integer(summary->runs));
	json_object_set_new(document, "seconds", json_number_of(&summary->elapsed));
	if (ran_passes(job, summary))
		json_object_set_new(document, "drift", json_number_of(&summary->drift));
	json_object_set_new(document, "notes", texts);
	return document;
}

void add_note(char *text)
{
	if (!notes)
		notes = allocated(json_object());
	if (!json_object_get(notes, text))
		json_object_set_new_nocheck(notes, text, json_false());
	free(text);
}

void note_value(const struct pmulab_value *value)
{
	if (value->status != PMULAB_OK)
		add_note(formatted("%s: %s", pmulab_status_name(value->status), value->reason));
}

void note_job(const struct job *job, const struct pmulab_passes_summary *summary)
{
	if (job->left_running > 0)
		add_note(
			formatted("the command left %d task%s running, counted only until it ended",
				  job->left_running, job->left_running > 1 ? "s" : ""));
	if (job->ended && job->nr_passes * job->repeat != 1)
		add_note(formatted("a signal ended the runs after %u", summary->runs));
	if (pmulab_has_number(&summary->drift) && summary->drift.number > NOTABLE_DRIFT)
		add_note(formatted(
			"instructions differ by %.1f%% between passes: the runs did different work, so compare only values of one pass",
			summary->drift.number));
}

void print_notes(FILE *out, const char *prefix)
{
	const char *text;
	json_t *printed;

	json_object_foreach(notes, text, printed) {
		if (json_is_true(printed))
			continue;
		fprintf(out, "%s%s", style(out, WARNING), prefix);
		print_text(out, text);
		fprintf(out, "%s\n", style(out, PLAIN));
		json_object_iter_set_new(notes, json_object_key_to_iter(text), json_true());
	}
}

void print_summary(FILE *out, const struct job *job, const struct pmulab_passes_summary *summary)
{
	if (pmulab_has_number(&summary->elapsed))
		fprintf(out, "%18.6f seconds elapsed", summary->elapsed.number);
	if (summary->elapsed.spread > 0)
		fprintf(out, " (+- %.2f%%)",
			100 * summary->elapsed.spread / summary->elapsed.number);
	if (summary->runs > 1)
		fprintf(out, " in each of %u runs", summary->runs);
	fputc('\n', out);
	if (!ran_passes(job, summary))
		return;
	if (pmulab_has_number(&summary->drift))
		fprintf(out, "%17.2f%% drift in instructions between passes\n",
			summary->drift.number);
	else
		fprintf(out, "%18s drift: the passes had no room to count instructions\n",
			"unknown");
}
