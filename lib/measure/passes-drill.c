// SPDX-License-Identifier: MIT
/* Top-down one level at a time, down the limiting branch only. */
#include <errno.h>
#include <math.h>
#include <pmulab/topdown.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "metrics/request.h"

struct level {
	struct pmulab_bundle *bundle;
	struct pmulab_value *values;
};

struct drill {
	struct arena arena;
	struct level levels[PMULAB_TOPDOWN_MAX_LEVEL];
	unsigned int nr_levels;
	struct tree_choice branch; /* the last node of each core type whose children were run */
	struct pmulab_passes_summary summary;
};

/* The drift of the whole is that of its worst level. */
static void add_summary(struct pmulab_passes_summary *all, const struct pmulab_passes *passes)
{
	struct pmulab_passes_summary level;

	pmulab_passes_summarize(passes, &level);
	if (!all->runs) {
		*all = level;
		return;
	}
	all->runs += level.runs;
	all->witnessed += level.witnessed;
	if (level.runs &&
	    (!pmulab_has_number(&level.drift) || level.drift.number > all->drift.number))
		all->drift = level.drift;
}

/* Return 0 to go deeper, 1 to stop, or -errno. */
static int measure_level(struct drill *drill, struct level *level,
			 const struct pmulab_passes_options *options, pmulab_work_fn *work,
			 void *arg)
{
	struct pmulab_passes *passes;
	int verdict, err;

	level->values = pmulab_arena_alloc(&drill->arena, level->bundle->nr_columns,
					   sizeof(*level->values));
	passes = level->values ? pmulab_passes_open(level->bundle, options) : NULL;
	if (!passes)
		return -errno;

	verdict = pmulab_passes_run(passes, work, arg);
	if (verdict == -ECANCELED)
		verdict = 1;
	err = verdict < 0 ? verdict :
			    pmulab_passes_values(passes, PMULAB_ALL_TARGETS, level->values, NULL);
	add_summary(&drill->summary, passes);
	pmulab_passes_close(passes);
	return err ?: verdict > 0;
}

static bool find_limits(const struct level *level, struct tree_choice *below)
{
	bool found = false;

	*below = (struct tree_choice){ .part = TREE_BELOW };
	for_each_core_type(type, level->bundle->core_types) {
		int column = pmulab_topdown_bottleneck(level->bundle, level->values, type);

		if (column >= 0) {
			below->node[type] = level->bundle->columns[column].name;
			found = true;
		}
	}
	return found;
}

static int descend(struct drill *drill, const struct pmulab_request *request,
		   const struct pmulab_passes_options *options, pmulab_work_fn *work, void *arg)
{
	unsigned int deepest = request->topdown_level ?: PMULAB_TOPDOWN_MAX_LEVEL;
	struct tree_choice choice = { .part = TREE_TO_LEVEL, .level = 1 };

	if (deepest > PMULAB_TOPDOWN_MAX_LEVEL)
		return pmulab_fail(EINVAL, "top-down has levels 1 to %d", PMULAB_TOPDOWN_MAX_LEVEL);

	for (;;) {
		struct level *level = &drill->levels[drill->nr_levels];
		int verdict;

		/* Below level 1, it is the end of the tree or of what this CPU can count. */
		level->bundle = pmulab_bundle_open_tree(request, &choice);
		if (!level->bundle)
			return drill->nr_levels && errno != ENOMEM ? 0 : -errno;
		drill->nr_levels++;
		for_each_core_type(type, ~0U)
			drill->branch.node[type] = choice.node[type] ?: drill->branch.node[type];

		verdict = measure_level(drill, level, options, work, arg);
		if (verdict < 0)
			return verdict;
		if (verdict || drill->nr_levels == deepest || !find_limits(level, &choice))
			return 0;
	}
}

static struct pmulab_value value_of(const struct drill *drill, const struct pmulab_column *column,
				    const struct node *root)
{
	const struct level *level = &drill->levels[column->level - 1];
	struct pmulab_value value = {
		.status = PMULAB_NOT_COUNTED,
		.reason = "its pass did not run",
		.number = NAN,
	};

	for (unsigned int i = 0; level->bundle && i < level->bundle->nr_columns; i++) {
		const struct pmulab_column *measured = &level->bundle->columns[i];

		if (measured->core_type == column->core_type &&
		    !strcmp(measured->name, column->name))
			value = level->values[i];
	}

	/* No string may point into a level's bundle. */
	value.name = column->name;
	value.unit = column->unit;
	if (root->op == OP_MISSING)
		value.reason = root->reason;
	return value;
}

static struct pmulab_bundle *gather(const struct drill *drill, const struct pmulab_request *request,
				    struct pmulab_value **values)
{
	struct pmulab_bundle *bundle = pmulab_bundle_open_tree(request, &drill->branch);

	if (!bundle)
		return NULL;
	*values = calloc(bundle->nr_columns, sizeof(**values));
	if (!*values) {
		pmulab_bundle_close(bundle);
		pmulab_fail(ENOMEM, "out of memory");
		return NULL;
	}
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		(*values)[i] = value_of(drill, &bundle->columns[i], bundle->recipes[i].root);
	return bundle;
}

struct pmulab_bundle *pmulab_topdown_drill(const struct pmulab_request *request,
					   const struct pmulab_passes_options *options,
					   pmulab_work_fn *work, void *arg,
					   struct pmulab_value **values,
					   struct pmulab_passes_summary *summary)
{
	struct pmulab_options claim_options = { .scope = PMULAB_SCOPE_CLAIM };
	struct pmulab *claim = pmulab_open_raw(NULL, 0, &claim_options);
	struct drill drill = { .branch.part = TREE_BRANCH };
	struct pmulab_bundle *bundle = NULL;
	int err = claim ? descend(&drill, request, options, work, arg) : -errno;

	if (!err) {
		bundle = gather(&drill, request, values);
		err = bundle ? 0 : -errno;
	}
	if (summary)
		*summary = drill.summary;

	for (unsigned int i = 0; i < drill.nr_levels; i++)
		pmulab_bundle_close(drill.levels[i].bundle);
	pmulab_arena_free(&drill.arena);
	pmulab_close(claim);
	if (err)
		errno = -err;
	return bundle;
}
