// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "tree.h"

#define MAX_TREE_NODES 512
#define ROOT (-1)
#define NOWHERE (-2)

#define FRONTEND_LATENCY "the front end delivered nothing: cache and TLB misses, resteers"
#define FRONTEND_BANDWIDTH "the front end delivered too little: slow decoding"
#define MISPREDICTS "work thrown away after mispredicted branches"
#define CLEARS "work thrown away after pipeline flushes, as for memory ordering"
#define MEMORY "the back end waited for loads or stores"
#define CORE "the back end waited for execution units or for dependencies"

/* In the order in which they are shown */
static const struct common_node common_nodes[] = {
	{ "frontend_bound",
	  "",
	  "the front end did not supply enough operations",
	  { "td-frontend-lat", "tlb" } },
	{ "bad_speculation", "", "slots spent on work that was thrown away", { "branch-mispred" } },
	{ "backend_bound",
	  "",
	  "the back end could not take more operations",
	  { "td-backend-mem", "cache-hierarchy" } },
	{ "retiring", "", "slots that did useful work", { "inst-and-clock" } },
	{ "smt_contention", NULL, "slots that went to the SMT sibling", {} },
	{ "fetch_latency", "frontend_bound", FRONTEND_LATENCY, { "td-frontend-lat", "tlb" } },
	{ "fetch_bandwidth", "frontend_bound", FRONTEND_BANDWIDTH, { "td-frontend-bw-src" } },
	{ "branch_mispredicts", "bad_speculation", MISPREDICTS, {} },
	{ "machine_clears", "bad_speculation", CLEARS, {} },
	{ "memory_bound", "backend_bound", MEMORY, {} },
	{ "core_bound", "backend_bound", CORE, { "td-backend-core", "inst-and-clock" } },
	{ "light_operations", "retiring", "instructions of one operation", {} },
	{ "heavy_operations",
	  "retiring",
	  "instructions of several operations, and microcode",
	  { "td-frontend-bw-src" } },
	{ "ifetch_latency", NULL, FRONTEND_LATENCY, {} },
	{ "ifetch_bandwidth", NULL, FRONTEND_BANDWIDTH, {} },
	{ "resource_bound",
	  NULL,
	  "the back end ran out of buffers, mostly waiting for memory",
	  {} },
	{ "backend_bound_memory", NULL, MEMORY, {} },
	{ "backend_bound_cpu", NULL, CORE, { "inst-and-clock" } },
	{ "backend_bound_by_memory", NULL, MEMORY, {} },
	{ "backend_bound_by_cpu", NULL, CORE, { "inst-and-clock" } },
	{ "l1_bound", NULL, "loads stalled without missing L1", { "load-blocks" } },
	{ "l2_bound", NULL, "loads waited for L2", { "cache-hierarchy" } },
	{ "l3_bound", NULL, "loads waited for L3 or another core", { "cache-hierarchy" } },
	{ "dram_bound", NULL, "loads waited for memory", { "cache-hierarchy" } },
	{ "itlb_misses", NULL, "fetching waited for address translation", { "tlb" } },
	{ "dtlb_load", NULL, "loads waited for address translation", { "tlb" } },
	{ "dtlb_store", NULL, "stores waited for address translation", { "tlb" } },
	{ "branch_resteers", NULL, "fetching restarted after a branch", { "branch-mispred" } },
	{ "fp_arith", NULL, "floating-point arithmetic", { "flops" } },
	{},
};

struct tree_node {
	struct pmulab_metric_info info; /* with no formula if topdown.bundle has it */
	const char *name;
	int parent;
	bool chosen;
	const struct node *root;
};

/* One core type's tree */
struct tree {
	struct pmulab_bundle *bundle;
	const struct source *fallback;
	unsigned int whole;
	int n;
	struct tree_node nodes[MAX_TREE_NODES];
};

const struct common_node *pmulab_common_node(const char *name)
{
	for (const struct common_node *node = common_nodes; node->name; node++) {
		if (!strcmp(node->name, name))
			return node;
	}
	return NULL;
}

unsigned int pmulab_tree_level(const struct pmulab_metric_info *info)
{
	static const char *const prefixes[] = { "TopdownL", "PipelineL" };

	for (int i = 0; i < 2; i++) {
		const char *group = strstr(info->groups, prefixes[i]);
		unsigned int level = group ? group[strlen(prefixes[i])] - '0' : 0;

		if (level >= 1 && level <= PMULAB_TOPDOWN_MAX_LEVEL)
			return level;
	}
	return 0;
}

static const char *short_name(const char *name)
{
	return strncasecmp(name, "tma_", 4) ? name : name + 4;
}

static int find_node(const struct tree *tree, const char *name)
{
	for (int i = 0; name && i < tree->n; i++) {
		if (!strcasecmp(tree->nodes[i].name, short_name(name)))
			return i;
	}
	return NOWHERE;
}

static unsigned int level_of(const struct tree *tree, int node)
{
	return node == ROOT ? 0 : 1 + level_of(tree, tree->nodes[node].parent);
}

static bool is_within(const struct tree *tree, int node, int ancestor)
{
	while (node != ancestor && node >= 0)
		node = tree->nodes[node].parent;
	return node == ancestor;
}

/* A metric is in a group named after its parent. */
static int find_parent(const struct tree *tree, const struct pmulab_metric_info *info)
{
	char group[PMULAB_MAX_NAME + sizeof("_group")];

	for (int i = tree->n - 1; i >= 0; i--) {
		if (!strstr(info->groups, tree->nodes[i].info.name))
			continue;
		snprintf(group, sizeof(group), "%s_group", tree->nodes[i].info.name);
		if (pmulab_metric_in_group(info, group))
			return level_of(tree, i) < PMULAB_TOPDOWN_MAX_LEVEL ? i : NOWHERE;
	}
	return NOWHERE;
}

static void read_catalog(struct tree *tree, unsigned int deepest)
{
	const struct names *names = &tree->bundle->names;
	struct pmulab_metric_info info;

	for (unsigned int level = 1; level <= deepest; level++) {
		for (unsigned int i = 0; pmulab_metric_at(names->cpu, names->core_type, i, &info);
		     i++) {
			struct tree_node node = { .info = info, .name = short_name(info.name) };

			if (pmulab_tree_level(&info) != level)
				continue;
			node.parent = level == 1 ? ROOT : find_parent(tree, &info);
			if (node.parent != NOWHERE && tree->n < MAX_TREE_NODES)
				tree->nodes[tree->n++] = node;
		}
	}
}

/* The catalog has no formulas for older Atoms, nor yet for the newest CPUs. */
static int read_fallback(struct tree *tree)
{
	struct pmulab_bundle *bundle = tree->bundle;

	if (!tree->fallback)
		tree->fallback = pmulab_source_shipped(&bundle->graph.arena, "topdown");
	if (!tree->fallback)
		return -errno;

	for (const struct common_node *common = common_nodes; common->name; common++) {
		struct tree_node node = { .name = common->name, .info.description = "" };

		if (!common->parent)
			continue;
		node.parent = *common->parent ? find_node(tree, common->parent) : ROOT;
		node.root = pmulab_names_resolve(&bundle->names, tree->fallback, common->name);
		if (!node.root)
			return -errno;
		if (node.parent != NOWHERE && !node_absent(node.root))
			tree->nodes[tree->n++] = node;
	}
	return 0;
}

static int compile_node(struct tree *tree, struct tree_node *node)
{
	if (!node->root)
		node->root = pmulab_names_metric(&tree->bundle->names, &node->info);
	return node->root ? 0 : -errno;
}

static void choose_children(struct tree *tree, int parent, bool chosen)
{
	for (int i = 0; i < tree->n; i++) {
		if (tree->nodes[i].parent == parent)
			tree->nodes[i].chosen = chosen;
	}
}

static bool chosen_fit(const struct tree *tree, struct reach *reach, const struct pmulab_pool *pool)
{
	const struct names *names = &tree->bundle->names;
	struct pmulab_encoding events[PMULAB_MAX_EVENTS];

	pmulab_reach_clear(reach);
	for (int i = 0; i < tree->n; i++) {
		if (tree->nodes[i].chosen)
			pmulab_reach_add(reach, tree->nodes[i].root);
	}
	if (reach->nr_inputs > PMULAB_MAX_EVENTS)
		return false;

	for (unsigned int i = 0; i < reach->nr_inputs; i++)
		events[i] = pmulab_encoding_for(&reach->inputs[i]->encoding,
						1U << names->core_type);
	return pmulab_events_fit(events, NULL, reach->nr_inputs, pool);
}

static int choose_one_pass(struct tree *tree)
{
	static const char *const most_telling_first[] = { "backend_bound", "frontend_bound",
							  "bad_speculation", "retiring" };
	struct pmulab_pool pool;
	struct reach reach;

	for (int i = 0; i < tree->n; i++) {
		if (compile_node(tree, &tree->nodes[i]))
			return -errno;
	}
	if (pmulab_reach_init(&reach, &tree->bundle->graph))
		return -ENOMEM;

	pmulab_names_pool(&tree->bundle->names, &pool);
	choose_children(tree, ROOT, true);
	for (int i = 0; i < 4; i++) {
		int parent = find_node(tree, most_telling_first[i]);

		choose_children(tree, parent, true);
		choose_children(tree, parent, chosen_fit(tree, &reach, &pool));
	}
	return 0;
}

static int choose(struct tree *tree, const struct tree_choice *choice, int named)
{
	if (choice->part == TREE_ONE_PASS)
		return choose_one_pass(tree);

	for (int i = 0; i < tree->n; i++) {
		struct tree_node *node = &tree->nodes[i];
		bool high_enough = level_of(tree, i) <= choice->level;

		if (choice->part == TREE_TO_LEVEL)
			node->chosen = high_enough;
		else if (choice->part == TREE_BELOW)
			node->chosen = node->parent == named ||
				       (high_enough && is_within(tree, node->parent, named));
		else
			node->chosen = node->parent == ROOT || is_within(tree, named, node->parent);
	}
	return 0;
}

static int add_children(struct tree *tree, int parent, int parent_column);

static int add_node(struct tree *tree, int index, int parent_column)
{
	struct pmulab_bundle *bundle = tree->bundle;
	struct tree_node *node = &tree->nodes[index];
	const struct common_node *common = pmulab_common_node(node->name);
	struct pmulab_column column = {
		.name = node->name,
		.unit = "%",
		.about = common ? common->about : node->info.description,
		.core_type = column_core_type(bundle, bundle->names.core_type),
		.level = level_of(tree, index),
		.parent = parent_column,
	};
	struct recipe recipe = { .scale = 100, .range = RANGE_SHARE };
	int added;

	if (!node->chosen)
		return add_children(tree, index, -1);
	if (compile_node(tree, node))
		return -errno;

	/* A node that folds to a constant, as for memory that is not fitted, measures nothing. */
	if (node->root->op == OP_NUMBER || node->root->op == OP_NONE)
		return 0;

	recipe.root = node->root;
	recipe.whole = node->parent == ROOT ? tree->whole : 0;
	added = pmulab_columns_add(bundle, column, recipe);
	return added < 0 ? added : add_children(tree, index, added);
}

/* The common nodes first, in their order; then the rest, in the catalog's. */
static int add_children(struct tree *tree, int parent, int parent_column)
{
	int children[MAX_TREE_NODES], n = 0, err = 0;

	for (int i = 0; i < tree->n; i++) {
		if (tree->nodes[i].parent == parent)
			children[n++] = i;
	}
	for (const struct common_node *common = common_nodes; common->name; common++) {
		for (int i = 0; i < n && !err; i++) {
			if (!strcmp(tree->nodes[children[i]].name, common->name))
				err = add_node(tree, children[i], parent_column);
		}
	}
	for (int i = 0; i < n && !err; i++) {
		if (!pmulab_common_node(tree->nodes[children[i]].name))
			err = add_node(tree, children[i], parent_column);
	}
	return err;
}

static unsigned int deepest_level(const struct tree_choice *choice)
{
	if (choice->part == TREE_TO_LEVEL)
		return choice->level;
	return choice->part == TREE_ONE_PASS ? 2 : PMULAB_TOPDOWN_MAX_LEVEL;
}

int pmulab_tree_add(struct pmulab_bundle *bundle, const struct tree_choice *choice)
{
	const char *model = pmulab_cpu_name(bundle->names.cpu), *missing = NULL;
	unsigned int before = bundle->nr_columns;
	bool any_tree = false, found = false;
	struct tree *tree;

	if (choice->level > PMULAB_TOPDOWN_MAX_LEVEL)
		return pmulab_fail(EINVAL, "top-down has levels 1 to %d", PMULAB_TOPDOWN_MAX_LEVEL);
	tree = pmulab_arena_alloc(&bundle->graph.arena, 1, sizeof(*tree));
	if (!tree)
		return -ENOMEM;
	tree->bundle = bundle;

	for_each_core_type(type, bundle->core_types) {
		int named;

		bundle->names.core_type = type;
		tree->whole = ++bundle->nr_wholes;
		tree->n = 0;
		read_catalog(tree, deepest_level(choice));
		if (!tree->n && read_fallback(tree))
			return -errno;

		named = find_node(tree, choice->node[type]);
		if (choose(tree, choice, named) || add_children(tree, ROOT, -1))
			return -errno;
		any_tree |= tree->n > 0;
		found |= named != NOWHERE;
		missing = choice->node[type] ?: missing;
	}

	if (bundle->nr_columns > before)
		return 0;
	if (!any_tree)
		return pmulab_fail(
			EOPNOTSUPP,
			"the tables for %s have no top-down events; try the bundles inst-and-clock and branch-mispred",
			model);
	if (found)
		return pmulab_fail(ENODATA, "top-down has nothing below %s on %s", missing, model);
	return pmulab_fail(ENOENT, "top-down has no node \"%s\" on %s", missing, model);
}
