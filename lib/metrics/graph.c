// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "graph.h"

static int compare_nodes(const void *first, const void *second)
{
	const struct node *a = first, *b = second;

	if (a->op != b->op)
		return a->op < b->op ? -1 : 1;
	if (a->idle_sibling != b->idle_sibling)
		return a->idle_sibling ? 1 : -1;
	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	if (a->input != b->input)
		return (uintptr_t)a->input < (uintptr_t)b->input ? -1 : 1;
	if (a->reason != b->reason)
		return (uintptr_t)a->reason < (uintptr_t)b->reason ? -1 : 1;
	return memcmp(a->arg, b->arg, sizeof(a->arg));
}

static int compare_forms(const struct pmulab_form *a, const struct pmulab_form *b)
{
	uint64_t left[] = { a->config, a->counters, a->extra, a->extra_register };
	uint64_t right[] = { b->config, b->counters, b->extra, b->extra_register };

	return memcmp(left, right, sizeof(left));
}

static int compare_inputs(const void *first, const void *second)
{
	const struct input *a = first, *b = second;
	int order = (int)(a->encoding.flags | PMULAB_NOTES) -
		    (int)(b->encoding.flags | PMULAB_NOTES);

	for (int type = 0; type < PMULAB_MAX_CORE_TYPES && !order; type++)
		order = compare_forms(&a->encoding.form[type], &b->encoding.form[type]);
	return order;
}

static bool keeps_whole(const struct node *node)
{
	switch (node->op) {
	case OP_NUMBER:
		return node->number == floor(node->number);
	case OP_EVENT:
	case OP_ADD:
	case OP_SUBTRACT:
	case OP_MULTIPLY:
	case OP_MIN:
	case OP_MAX:
		return true;
	default:
		return false;
	}
}

const struct node *pmulab_graph_add(struct graph *graph, struct node node)
{
	const struct node *shared;

	node.id = graph->nr_nodes;
	node.height = 0;
	node.per_call = node.op == OP_CALLS || node.op == OP_ITEMS;
	node.whole = keeps_whole(&node);
	for (int i = 0; i < 3 && node.arg[i]; i++) {
		const struct node *arg = node.arg[i];

		if (node_absent(arg))
			return arg;
		if (node.height <= arg->height)
			node.height = arg->height + 1;
		node.idle_sibling |= arg->idle_sibling;
		node.per_call |= arg->per_call;
		node.whole &= arg->whole;
	}
	if (node.height > MAX_CHAIN) {
		pmulab_fail(E2BIG, "the formula is a chain of more than %d operations", MAX_CHAIN);
		return NULL;
	}

	shared = pmulab_arena_intern(&graph->arena, &graph->nodes, &node, sizeof(node),
				     compare_nodes);
	if (shared && shared->id == graph->nr_nodes)
		graph->nr_nodes++;
	return shared;
}

const struct node *pmulab_graph_number(struct graph *graph, double number)
{
	return pmulab_graph_add(graph, (struct node){ .op = OP_NUMBER, .number = number });
}

const struct node *pmulab_graph_event(struct graph *graph, const struct pmulab_encoding *encoding)
{
	struct input key = { .encoding = *encoding }, *input;

	key.encoding.name = NULL;
	input = pmulab_arena_intern(&graph->arena, &graph->inputs, &key, sizeof(key),
				    compare_inputs);
	if (input && !input->encoding.name)
		input->encoding.name = pmulab_arena_printf(&graph->arena, "%s", encoding->name);
	if (!input || !input->encoding.name)
		return NULL;
	return pmulab_graph_add(graph, (struct node){ .op = OP_EVENT, .input = input });
}

const struct node *pmulab_graph_missing(struct graph *graph, const char *reason)
{
	reason = pmulab_arena_printf(&graph->arena, "%s", reason);
	if (!reason)
		return NULL;
	return pmulab_graph_add(graph, (struct node){ .op = OP_MISSING, .reason = reason });
}

long double pmulab_apply(enum op op, long double left, long double right)
{
	if (isnan(left) || isnan(right))
		return NAN;

	switch (op) {
	case OP_OR:
		return left != 0 || right != 0;
	case OP_XOR:
		return (left != 0) != (right != 0);
	case OP_AND:
		return left != 0 && right != 0;
	case OP_LESS:
		return left < right;
	case OP_GREATER:
		return left > right;
	case OP_ADD:
		return left + right;
	case OP_SUBTRACT:
		return left - right;
	case OP_MULTIPLY:
		return left * right;
	case OP_DIVIDE:
		return right != 0 ? left / right : NAN;
	case OP_MODULO:
		return fmodl(truncl(left), truncl(right));
	case OP_MIN:
		return left < right ? left : right;
	case OP_MAX:
		return left > right ? left : right;
	default:
		return NAN;
	}
}

const struct node *pmulab_graph_binary(struct graph *graph, enum op op, const struct node *left,
				       const struct node *right)
{
	if (!left || !right)
		return NULL;

	if (left->op == OP_NUMBER && right->op == OP_NUMBER) {
		struct node folded = {
			.op = OP_NUMBER,
			.number = (double)pmulab_apply(op, left->number, right->number),
			.idle_sibling = left->idle_sibling || right->idle_sibling,
		};

		if (isfinite(folded.number))
			return pmulab_graph_add(graph, folded);
	}
	return pmulab_graph_add(graph, (struct node){ .op = op, .arg = { left, right } });
}

const struct node *pmulab_graph_if(struct graph *graph, const struct node *condition,
				   const struct node *then, const struct node *otherwise)
{
	struct node node = { .op = OP_IF, .arg = { condition, then, otherwise } };

	if (!condition || !then || !otherwise)
		return NULL;

	if (condition->op == OP_NUMBER) {
		node = condition->number != 0 ? *then : *otherwise;
		node.idle_sibling |= condition->idle_sibling;
	}
	return pmulab_graph_add(graph, node);
}

void pmulab_graph_free(struct graph *graph)
{
	pmulab_arena_forget(&graph->nodes);
	pmulab_arena_forget(&graph->inputs);
	pmulab_arena_free(&graph->arena);
}

int pmulab_reach_init(struct reach *reach, struct graph *graph)
{
	*reach = (struct reach){
		.inputs = pmulab_arena_alloc(&graph->arena, graph->nr_nodes, sizeof(void *)),
		.seen = pmulab_arena_alloc(&graph->arena, graph->nr_nodes, sizeof(*reach->seen)),
		.graph = graph,
		.stamp = ++graph->nr_walks,
	};
	return reach->inputs && reach->seen ? 0 : -ENOMEM;
}

void pmulab_reach_add(struct reach *reach, const struct node *node)
{
	if (reach->seen[node->id] == reach->stamp)
		return;
	reach->seen[node->id] = reach->stamp;

	/* An event has a second node where it assumes an idle sibling. */
	if (node->op == OP_EVENT && node->input->seen != reach->stamp) {
		node->input->seen = reach->stamp;
		reach->inputs[reach->nr_inputs++] = node->input;
	}
	for (int i = 0; i < 3 && node->arg[i]; i++)
		pmulab_reach_add(reach, node->arg[i]);
}

void pmulab_reach_clear(struct reach *reach)
{
	reach->nr_inputs = 0;
	reach->stamp = ++reach->graph->nr_walks;
}

struct pmulab_encoding pmulab_encoding_for(const struct pmulab_encoding *encoding,
					   unsigned int core_types)
{
	struct pmulab_encoding narrow = *encoding;

	for_each_core_type(type, ~core_types)
		narrow.form[type] = (struct pmulab_form){};
	return narrow;
}
