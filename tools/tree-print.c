// SPDX-License-Identifier: MIT
/* A top-down tree as text and as JSON. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "results.h"
#include "tree.h"

#define INDENT 2
#define BAR "####################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)

static void print_node(FILE *out, const struct analysis *analysis, const struct tree *tree,
		       int node, int width)
{
	const struct pmulab_value *value = &analysis->values[node];
	int indent = INDENT * (int)analysis->columns[node].level;
	int length = (int)lround(bar_share(value) * BAR_WIDTH);
	bool limiting = is_limiting(analysis, tree, node);

	fprintf(out, "%s%*s%-*s", style(out, limiting ? BAD : PLAIN), indent, "", width - indent,
		value->name);
	if (pmulab_has_number(value))
		fprintf(out, " %7.1f%%", value->number);
	if (length || limiting)
		fprintf(out, "  %-*.*s", limiting ? BAR_WIDTH : 0, length, BAR);
	if (value->status != PMULAB_OK)
		fprintf(out, "  (%s)", pmulab_status_name(value->status));
	if (limiting)
		fputs(node == tree->bottleneck ? "  <== bottleneck" : "  <", out);
	fprintf(out, "%s\n", style(out, PLAIN));
}

static void print_verdict(FILE *out, const struct analysis *analysis, const struct tree *tree)
{
	const struct pmulab_column *column;

	if (tree->bottleneck < 0) {
		fputs(" No bottleneck can be named: level 1 has no sound values.\n", out);
		return;
	}
	column = &analysis->columns[tree->bottleneck];
	fprintf(out, " Bottleneck: %s%s%s, %.1f%%", style(out, BOLD), column->name,
		style(out, PLAIN), analysis->values[tree->bottleneck].number);
	if (*column->about) {
		fputs(": ", out);
		print_text(out, column->about);
	}
	fputc('\n', out);
	if (tree->advice) {
		fprintf(out, " Next:       pmulab stat -b %s --passes", tree->advice);
		print_job_arguments(out, analysis->job);
	}
	if (!analysis->job->may_rerun) {
		fputs(" Deeper:     pmulab topdown --drill", out);
		print_job_arguments(out, analysis->job);
	}
}

static void print_tree(FILE *out, const struct analysis *analysis, const struct tree *tree)
{
	int width = 0;

	if (tree->core)
		fprintf(out, " %s%s%s, %.1f%% of the time:\n", style(out, BOLD), tree->core,
			style(out, PLAIN), tree->time_share);
	for (unsigned int i = 0; i < tree->nr_nodes; i++) {
		const struct pmulab_column *column = &analysis->columns[tree->nodes[i]];

		width = MAX(width, (int)(strlen(column->name) + (size_t)INDENT * column->level));
	}
	for (unsigned int i = 0; i < tree->nr_nodes; i++)
		print_node(out, analysis, tree, tree->nodes[i], width);
	fputc('\n', out);
	print_verdict(out, analysis, tree);
	fputc('\n', out);
}

static void print_suspect_counts(FILE *out, const struct analysis *analysis)
{
	unsigned int n, shown = 0;

	pmulab_bundle_events(analysis->bundle, &n);
	for (unsigned int i = 0; i < n; i++) {
		char *number;

		if (!is_suspect(analysis->bundle, analysis->values, i))
			continue;
		if (!shown++)
			fputs(" The counts behind the values that are out of range:\n", out);
		number = value_for_people(&analysis->counts[i]);
		fprintf(out, "%18s ", number);
		print_text(out, analysis->counts[i].name);
		fputc('\n', out);
		free(number);
	}
	if (shown)
		fputc('\n', out);
}

void print_trees(FILE *out, const struct analysis *analysis)
{
	char *subject = job_subject(analysis->job);

	fputs("\n Top-down for ", out);
	print_text(out, subject);
	fprintf(out, ", in %s mode on %s:\n\n", analysis->mode, pmulab_cpu_name(analysis->cpu));
	for (unsigned int i = 0; i < analysis->nr_trees; i++)
		print_tree(out, analysis, &analysis->trees[i]);
	if (analysis->counts)
		print_suspect_counts(out, analysis);
	print_summary(out, analysis->job, &analysis->summary);
	fputc('\n', out);
	print_notes(out, " ");
	free(subject);
}

static json_t *json_tree(const struct analysis *analysis, const struct tree *tree)
{
	json_t *metrics = json_object(), *nodes = json_array();

	for (unsigned int i = 0; i < tree->nr_nodes; i++) {
		const struct pmulab_column *column = &analysis->columns[tree->nodes[i]];
		const struct pmulab_value *value = &analysis->values[tree->nodes[i]];
		json_t *node = json_value(value, NULL);

		json_object_set_new(node, "level", json_integer(column->level));
		if (column->parent >= 0)
			json_object_set_new(node, "parent",
					    json_text(analysis->columns[column->parent].name));
		json_array_append_new(nodes, node);
		/* A script that reads no status must not take an impossible value for a fact. */
		json_object_set_new(metrics, column->name,
				    value->status == PMULAB_OUT_OF_RANGE ? json_null() :
									   json_number_of(value));
	}
	return allocated(
		json_pack("{s:s, s:f, s:o, s:s?, s:s?, s:o}", "pmu", tree->core ?: "cpu",
			  "time_share", tree->time_share, "metrics", metrics, "bottleneck",
			  tree->bottleneck < 0 ? NULL : analysis->columns[tree->bottleneck].name,
			  "next_bundle", tree->advice, "nodes", nodes));
}

json_t *json_trees(const struct analysis *analysis)
{
	json_t *document = job_document(analysis->job, analysis->cpu, &analysis->summary);
	json_t *cores = json_array(), *counts = json_array(), *first;
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(analysis->bundle, &n);

	for (unsigned int i = 0; i < analysis->nr_trees; i++)
		json_array_append_new(cores, json_tree(analysis, &analysis->trees[i]));
	for (unsigned int i = 0; analysis->counts && i < n; i++)
		json_array_append_new(counts, json_value(&analysis->counts[i],
							 event_mode(analysis->job, &events[i])));
	first = json_array_get(cores, 0);
	json_object_set_new(document, "mode", json_string(analysis->mode));
	json_object_set(document, "metrics", json_object_get(first, "metrics"));
	json_object_set(document, "bottleneck", json_object_get(first, "bottleneck"));
	json_object_set(document, "next_bundle", json_object_get(first, "next_bundle"));
	json_object_set_new(document, "cores", cores);
	json_object_set_new(document, "events", counts);
	return document;
}
