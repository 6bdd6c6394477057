/* SPDX-License-Identifier: MIT */
/*
 * Compiled formulas. Equal formulas are one node, and what is known before
 * counting is folded away, so a node reaches only the events that it needs.
 */
#ifndef PMULAB_METRICS_GRAPH_H
#define PMULAB_METRICS_GRAPH_H

#include <pmulab/core.h>
#include <stdbool.h>

#include "arena.h"

/* It bounds the stack of everything that walks a formula. */
#define MAX_CHAIN 1000

enum op {
	OP_NUMBER,
	OP_EVENT,
	OP_CALLS,
	OP_ITEMS,
	OP_ELAPSED,
	OP_RUNNING,
	OP_TSC_HZ,
	OP_MISSING, /* this CPU lacks an input */
	OP_NONE, /* the formula says that it does not apply */
	OP_IF,
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_LESS,
	OP_GREATER,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_MODULO,
	OP_MIN,
	OP_MAX,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @type */
#define for_each_core_type(type, mask)                                    \
	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) \
		if ((mask) >> type & 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An encoding without the core types that are not in @core_types */
struct pmulab_encoding pmulab_encoding_for(const struct pmulab_encoding *encoding,
					   unsigned int core_types);

/* An event that some formula names. The bundle counts those that a column reaches. */
struct input {
	struct pmulab_encoding encoding;
	unsigned int core_types; /* where a column needs it */
	unsigned int index; /* among the bundle's events, if it is needed */
	unsigned int seen; /* the last walk that reached it */
};

struct node {
	enum op op;
	bool idle_sibling; /* it assumes that the SMT sibling is idle */
	bool located; /* @reason begins with a file and line */
	double number;
	struct input *input;
	const char *reason; /* of OP_MISSING */
	const struct node *arg[3];

	/* These follow from the fields above. */
	unsigned int id;
	unsigned int height;
	bool per_call;
	bool whole;
};

struct graph {
	struct arena arena;
	void *nodes;
	void *inputs;
	unsigned int nr_nodes;
	unsigned int nr_walks;
};

/* These return NULL after setting the message, and pass on a NULL operand. */
const struct node *pmulab_graph_add(struct graph *graph, struct node node);
const struct node *pmulab_graph_number(struct graph *graph, double number);
const struct node *pmulab_graph_event(struct graph *graph, const struct pmulab_encoding *encoding);
const struct node *pmulab_graph_missing(struct graph *graph, const char *reason);
const struct node *pmulab_graph_binary(struct graph *graph, enum op op, const struct node *left,
				       const struct node *right);
const struct node *pmulab_graph_if(struct graph *graph, const struct node *condition,
				   const struct node *then, const struct node *otherwise);

void pmulab_graph_free(struct graph *graph);

static inline bool node_absent(const struct node *node)
{
	return node->op == OP_MISSING || node->op == OP_NONE;
}

/* A binary operator. NaN stands for undefined, and spreads. */
long double pmulab_apply(enum op op, long double left, long double right);

/* The events that some nodes reach, each once, from left to right */
struct reach {
	struct graph *graph;
	struct input **inputs;
	unsigned int nr_inputs;
	unsigned int *seen;
	unsigned int stamp;
};

/* It serves the nodes that the graph has now. */
int pmulab_reach_init(struct reach *reach, struct graph *graph);
void pmulab_reach_add(struct reach *reach, const struct node *node);
void pmulab_reach_clear(struct reach *reach);

#endif
