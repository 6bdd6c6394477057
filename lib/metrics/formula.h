/* SPDX-License-Identifier: MIT */
/* The language of perf's MetricExpr; see docs/bundles.md. */
#ifndef PMULAB_METRICS_FORMULA_H
#define PMULAB_METRICS_FORMULA_H

#include "graph.h"

#define MAX_NESTING 100

struct parser {
	struct graph *graph;
	/* What a name or a "#literal" stands for: a node, perhaps OP_MISSING, or NULL */
	const struct node *(*resolve)(struct parser *parser, const char *name);
	const char *at; /* the text; after a failure, where it went wrong */
	unsigned int nesting; /* of parentheses, and of formulas that name this one */
};

const struct node *pmulab_parse_formula(struct parser *parser);

/* strtod() in any locale */
double pmulab_parse_real(const char *text, const char **end);

#endif
