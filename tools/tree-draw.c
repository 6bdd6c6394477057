// SPDX-License-Identifier: MIT
/* A top-down tree as SVG: a row for each node, joined to its parent, with a bar to scale. */
#include <pmulab/report.h>
#include <stdlib.h>
#include <string.h>

#include "tree.h"

/* In pixels */
#define WIDTH 920
#define MARGIN 24
#define ROW 24
#define INDENT 20
#define BAR_LEFT 400
#define BAR_WIDTH 360
#define BAR_HEIGHT 14

#define TITLE_ROWS 3
#define MAX_SUBJECT 72

#define INK "#1f2328"
#define FAINT "#59636e"
#define RULE "#d1d9e0"
#define ALARM "#b3261e"

/* Okabe and Ito's colours, which the colour-blind can tell apart */
static const char *branch_colour(const struct analysis *analysis, int node)
{
	static const char *const colours[][2] = {
		{ "retiring", "#009e73" },
		{ "bad_speculation", "#cc79a7" },
		{ "frontend_bound", "#e69f00" },
		{ "backend_bound", "#0072b2" },
	};

	while (analysis->columns[node].parent >= 0)
		node = analysis->columns[node].parent;
	for (size_t i = 0; i < ARRAY_SIZE(colours); i++)
		if (!strcmp(analysis->columns[node].name, colours[i][0]))
			return colours[i][1];
	return FAINT;
}

/* Draw @text, and free it. @y is the middle of its row. */
static void draw_text(FILE *out, int x, int y, const char *attributes, char *text)
{
	fprintf(out, "<text x='%d' y='%d' %s>", x, y + 5, attributes);
	pmulab_write_text(out, text, PMULAB_FORMAT_MARKDOWN);
	fputs("</text>\n", out);
	free(text);
}

static int name_left(const struct pmulab_column *column)
{
	return MARGIN + INDENT * ((int)column->level - 1);
}

static void draw_node(FILE *out, const struct analysis *analysis, const struct tree *tree, int node,
		      const int *rows)
{
	const struct pmulab_column *column = &analysis->columns[node];
	const struct pmulab_value *value = &analysis->values[node];
	bool limiting = is_limiting(analysis, tree, node);
	const char *emphasis = limiting ? "font-weight='bold' fill='" ALARM "'" : "";
	int x = name_left(column), y = rows[node], end = BAR_LEFT;

	if (column->parent >= 0)
		fprintf(out, "<path d='M%d %dV%dH%d' fill='none' stroke='%s'/>\n", x - INDENT + 6,
			rows[column->parent] + ROW / 2 - 2, y, x - 4, FAINT);
	draw_text(out, x, y, emphasis, formatted("%s", column->name));
	if (pmulab_has_number(value)) {
		double length = bar_share(value) * BAR_WIDTH;

		draw_text(out, BAR_LEFT - 10, y,
			  limiting ? "text-anchor='end' font-weight='bold'" : "text-anchor='end'",
			  formatted("%.1f%%", value->number));
		fprintf(out,
			"<rect x='%d' y='%d' width='%.1f' height='%d' fill='%s' opacity='%s'/>\n",
			BAR_LEFT, y - BAR_HEIGHT / 2, length, BAR_HEIGHT,
			branch_colour(analysis, node),
			column->level == 1 || limiting ? "1" : "0.55");
		end += (int)length;
	}
	if (node == tree->bottleneck || value->status != PMULAB_OK)
		draw_text(out, end + 8, y, limiting ? emphasis : "fill='" FAINT "'",
			  formatted("%s%s%s", node == tree->bottleneck ? "bottleneck" : "",
				    node == tree->bottleneck && value->status ? ", " : "",
				    value->status ? pmulab_status_name(value->status) : ""));
}

/* A row for the scale, one for each node, one for the advice and an empty one */
static int tree_height(const struct tree *tree)
{
	return ROW * ((int)tree->nr_nodes + 3);
}

static void draw_tree(FILE *out, const struct analysis *analysis, const struct tree *tree, int y)
{
	int bottom = y + ROW * (int)tree->nr_nodes + ROW / 2;
	unsigned int nr_columns;
	int *rows;

	pmulab_bundle_columns(analysis->bundle, &nr_columns);
	rows = zeroed(nr_columns, sizeof(*rows));
	if (tree->core)
		draw_text(out, MARGIN, y, "font-weight='bold'",
			  formatted("%s, %.1f%% of the time", tree->core, tree->time_share));
	for (int percent = 0; percent <= 100; percent += 25) {
		int x = BAR_LEFT + BAR_WIDTH * percent / 100;

		fprintf(out, "<path d='M%d %dV%d' stroke='%s'/>\n", x, y + ROW / 2, bottom, RULE);
		draw_text(out, x, y, "text-anchor='middle' font-size='12' fill='" FAINT "'",
			  formatted("%d%%", percent));
	}
	for (unsigned int i = 0; i < tree->nr_nodes; i++) {
		y += ROW;
		rows[tree->nodes[i]] = y;
		draw_node(out, analysis, tree, tree->nodes[i], rows);
	}
	if (tree->advice)
		draw_text(out, MARGIN, y + ROW + ROW / 4, "fill='" FAINT "'",
			  formatted("Next: pmulab stat -b %s --passes", tree->advice));
	free(rows);
}

void draw_trees(FILE *out, const struct analysis *analysis)
{
	char *subject = job_subject(analysis->job);
	int y = MARGIN + ROW * TITLE_ROWS, height = y - ROW / 2;

	for (unsigned int i = 0; i < analysis->nr_trees; i++)
		height += tree_height(&analysis->trees[i]);
	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' font-family='sans-serif' font-size='14' fill='%s'>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n",
		WIDTH, height, WIDTH, height, INK);
	draw_text(out, MARGIN, MARGIN + ROW / 4, "font-size='16' font-weight='bold'",
		  formatted("Top-down for %.*s%s", MAX_SUBJECT, subject,
			    strlen(subject) > MAX_SUBJECT ? "..." : ""));
	draw_text(out, MARGIN, MARGIN + ROW + ROW / 4, "fill='" FAINT "'",
		  formatted("%s mode on %s, %u run%s", analysis->mode,
			    pmulab_cpu_name(analysis->cpu), analysis->summary.runs,
			    analysis->summary.runs == 1 ? "" : "s"));
	for (unsigned int i = 0; i < analysis->nr_trees; i++) {
		draw_tree(out, analysis, &analysis->trees[i], y);
		y += tree_height(&analysis->trees[i]);
	}
	fputs("</svg>\n", out);
	free(subject);
}
