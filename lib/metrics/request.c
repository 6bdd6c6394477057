// SPDX-License-Identifier: MIT
/* From a request to a bundle: event lists, bundle files, perf's metrics and top-down. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "formula.h"
#include "request.h"

#define ALL_FLAGS                                                                     \
	(PMULAB_BUNDLE_SHORT | PMULAB_BUNDLE_ANY_THREAD | PMULAB_BUNDLE_WHOLE_CORES | \
	 PMULAB_BUNDLE_SMT_ON | PMULAB_BUNDLE_SMT_OFF)

/* Add one column if all core types have the same formula, otherwise one for each. */
static int add_for_core_types(struct pmulab_bundle *bundle, struct pmulab_column column,
			      struct recipe recipe, const struct node *const *roots)
{
	const struct node *first = roots[__builtin_ctz(bundle->core_types)];
	bool same = true;

	for_each_core_type(type, bundle->core_types)
		same &= roots[type] == first;

	for_each_core_type(type, bundle->core_types) {
		if (!roots[type] || roots[type]->op == OP_NONE)
			continue;
		column.core_type = same ? PMULAB_ALL_CORES : (int)type;
		recipe.root = roots[type];
		if (pmulab_columns_add(bundle, column, recipe) < 0)
			return -errno;
		if (same)
			break;
	}
	return 0;
}

/* The reason why no core type can count a formula, or NULL if one can */
static const struct node *missing_everywhere(const struct node *const *roots)
{
	const struct node *missing = NULL;

	for (int type = PMULAB_MAX_CORE_TYPES - 1; type >= 0; type--) {
		if (roots[type] && !node_absent(roots[type]))
			return NULL;
		if (roots[type] && roots[type]->op == OP_MISSING)
			missing = roots[type];
	}
	return missing;
}

/* Add a preset or a metric of the catalog. Return 0 if there is no such name, else 1 or -errno. */
static int add_from_catalog(struct pmulab_bundle *bundle, const char *name, const char *shown,
			    struct recipe recipe)
{
	const struct node *roots[PMULAB_MAX_CORE_TYPES] = {};
	struct pmulab_column column = {};
	struct pmulab_metric_info info;

	for_each_core_type(type, bundle->core_types) {
		if (!pmulab_find_metric(bundle->names.cpu, type, name, &info))
			continue;
		bundle->names.core_type = type;
		roots[type] = pmulab_names_metric(&bundle->names, &info);
		if (!roots[type])
			return -errno;

		column.name = shown ?: info.name;
		column.about = info.description;
		recipe.scale = pmulab_parse_real(info.unit, &column.unit);
		if (column.unit == info.unit)
			recipe.scale = 1;
		recipe.range = pmulab_tree_level(&info) && recipe.scale == 100 ? RANGE_SHARE :
										 RANGE_NOT_NEGATIVE;
	}
	if (!column.name)
		return 0;
	return add_for_core_types(bundle, column, recipe, roots) ?: 1;
}

/* Cut ":u", ":k" or ":uk" off a name, and return those modes or 0. */
static unsigned int cut_modes(char *name)
{
	char *colon = strrchr(name, ':');

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "uk")])
		return 0;
	*colon++ = '\0';
	return (strchr(colon, 'u') ? PMULAB_USER : 0) | (strchr(colon, 'k') ? PMULAB_KERNEL : 0);
}

static int add_derived(struct pmulab_bundle *bundle, const char *typed, struct recipe recipe)
{
	char *name = pmulab_arena_printf(&bundle->graph.arena, "%s", typed);
	unsigned int modes = bundle->names.modes;
	int found;

	if (!name)
		return -ENOMEM;
	bundle->names.modes = cut_modes(name) ?: modes;
	found = add_from_catalog(bundle, name, typed, recipe);
	bundle->names.modes = modes;
	if (!found)
		return pmulab_fail(EINVAL, "%s is a formula, which takes only :u, :k or :uk",
				   typed);
	return found < 0 ? found : 0;
}

static int add_event(struct pmulab_bundle *bundle, const char *name, unsigned int group)
{
	struct pmulab_column column = { .name = name, .core_type = PMULAB_ALL_CORES };
	struct recipe recipe = { .scale = 1, .group = group };
	struct pmulab_encoding encoding;
	unsigned int types = 0;
	int err = pmulab_names_encode(&bundle->names, name, bundle->core_types, &encoding);

	if (err)
		return err == -EDOM ? add_derived(bundle, name, recipe) : err;

	for_each_core_type(type, bundle->core_types) {
		const char *pmu = pmulab_cpu_pmu_name(bundle->names.cpu, type);

		if (encoding.form[type].counters)
			types |= 1U << type;
		if (!strncasecmp(name, pmu, strlen(pmu)) && strspn(name + strlen(pmu), "/@"))
			column.core_type = column_core_type(bundle, type);
	}
	if (!types)
		return pmulab_fail(ENOENT, "%s has no %s",
				   pmulab_cpu_pmu_name(bundle->names.cpu,
						       __builtin_ctz(bundle->core_types)),
				   name);

	recipe.root = pmulab_graph_event(&bundle->graph, &encoding);
	return !recipe.root || pmulab_columns_add(bundle, column, recipe) < 0 ? -errno : 0;
}

static int add_events(struct pmulab_bundle *bundle, const char *list)
{
	struct pmulab_names *names = pmulab_split_events(list);
	unsigned int earlier_groups = bundle->nr_groups;
	int err = 0;

	if (!names)
		return -errno;
	for (unsigned int i = 0; i < names->n && !err; i++) {
		unsigned int group = names->group[i] ? earlier_groups + names->group[i] : 0;

		if (group > bundle->nr_groups)
			bundle->nr_groups = group;
		err = add_event(bundle, names->name[i], group);
	}
	free(names);
	return err;
}

static bool has_column(const struct pmulab_bundle *bundle, const char *name)
{
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		if (!strcasecmp(bundle->columns[i].name, name))
			return true;
	}
	return false;
}

/* Level 1 has to add up even where it is asked for as a metric group. */
static void mark_level_1(struct pmulab_bundle *bundle, const char *group)
{
	struct pmulab_metric_info info;

	for_each_core_type(type, bundle->core_types) {
		bundle->nr_wholes++;
		for (unsigned int i = 0; i < bundle->nr_columns; i++) {
			const struct pmulab_column *column = &bundle->columns[i];

			if (column->core_type == column_core_type(bundle, type) && !column->level &&
			    pmulab_find_metric(bundle->names.cpu, type, column->name, &info) &&
			    pmulab_metric_in_group(&info, group))
				bundle->recipes[i].whole = bundle->nr_wholes;
		}
	}
}

static int fail_unknown_metric(const struct pmulab_bundle *bundle, const char *name)
{
	const struct pmulab_cpu *cpu = bundle->names.cpu;
	const char *best = NULL, *group;
	struct pmulab_metric_info info;

	for_each_core_type(type, bundle->core_types)
		for (unsigned int i = 0; pmulab_metric_at(cpu, type, i, &info); i++)
			best = pmulab_likelier(name, best, info.name);
	for (unsigned int i = 0; (group = pmulab_metric_group_at(cpu, i)); i++)
		best = pmulab_likelier(name, best, group);
	return pmulab_fail(ENOENT,
			   "%s has no metric or metric group \"%s\"; try %s%s\"pmulab list %s\"",
			   pmulab_cpu_name(cpu), name, best ?: "", best ? ", or " : "", name);
}

static int add_metric_or_group(struct pmulab_bundle *bundle, const char *name)
{
	const struct pmulab_cpu *cpu = bundle->names.cpu;
	struct pmulab_metric_info info;
	int found;

	if (has_column(bundle, name))
		return 0;
	found = add_from_catalog(bundle, name, NULL, (struct recipe){});
	if (found)
		return found < 0 ? found : 0;

	for_each_core_type(type, bundle->core_types) {
		for (unsigned int i = 0; pmulab_metric_at(cpu, type, i, &info); i++) {
			if (!pmulab_metric_in_group(&info, name))
				continue;
			found = 1;
			if (!has_column(bundle, info.name) &&
			    add_from_catalog(bundle, info.name, NULL, (struct recipe){}) < 0)
				return -errno;
		}
	}
	if (!found)
		return fail_unknown_metric(bundle, name);
	if (!strcasecmp(name, "TopdownL1") || !strcasecmp(name, "PipelineL1"))
		mark_level_1(bundle, name);
	return 0;
}

static int add_metrics(struct pmulab_bundle *bundle, const char *list)
{
	struct pmulab_names *names = pmulab_split_events(list);
	int err = names ? 0 : -errno;

	for (unsigned int i = 0; names && i < names->n && !err; i++)
		err = add_metric_or_group(bundle, names->name[i]);
	free(names);
	return err;
}

static int add_definition(struct pmulab_bundle *bundle, const struct source *source,
			  const struct statement *statement)
{
	const struct node *roots[PMULAB_MAX_CORE_TYPES] = {}, *missing;
	bool share = statement->keyword == KEY_SHARE;
	struct pmulab_column column = {
		.name = statement->name,
		.heading = statement->heading,
		.unit = share ? "%" : statement->unit,
	};
	struct recipe recipe = {
		.scale = share ? 100 : 1,
		.range = share ? RANGE_SHARE : RANGE_ANY,
	};

	if (statement->keyword == KEY_LET && source->shipped)
		return 0;
	for_each_core_type(type, bundle->core_types) {
		bundle->names.core_type = type;
		roots[type] = pmulab_names_resolve(&bundle->names, source, statement->name);
		if (!roots[type])
			return -errno;
	}
	if (statement->keyword == KEY_LET)
		return 0;

	missing = missing_everywhere(roots);
	if (missing && !pmulab_names_optional(statement)) {
		bundle->names.blamed = missing->located;
		return pmulab_fail(ENOENT, "%s", missing->reason);
	}
	return add_for_core_types(bundle, column, recipe, roots);
}

static int add_topdown_statement(struct pmulab_bundle *bundle, const struct source *source,
				 const char *level)
{
	struct tree_choice choice = { .part = TREE_ONE_PASS };
	unsigned int first = bundle->nr_columns;
	int err;

	if (bundle->nr_wholes)
		return pmulab_fail(EINVAL, "a bundle has one topdown line at most");
	if (*level) {
		if (*level < '1' || *level > '9' || level[1])
			return pmulab_fail(EINVAL, "expected a level after topdown, or nothing");
		choice = (struct tree_choice){ .part = TREE_TO_LEVEL, .level = *level - '0' };
	}
	err = pmulab_tree_add(bundle, &choice);

	for (unsigned int i = first; i < bundle->nr_columns && !err; i++) {
		int type = bundle->columns[i].core_type;

		bundle->names.core_type = type < 0 ? __builtin_ctz(bundle->core_types) : type;
		err = pmulab_names_offer(&bundle->names, source, bundle->columns[i].name,
					 bundle->recipes[i].root);
	}
	return err;
}

static int add_file(struct pmulab_bundle *bundle, const char *name)
{
	const struct source *source = pmulab_source_load(&bundle->graph.arena, name);

	if (!source)
		return -errno;
	bundle->about = source->about;

	for (const struct statement *statement = source->statements; statement->keyword;
	     statement++) {
		int err = 0;

		if (statement->keyword == KEY_EVENT)
			err = add_events(bundle, statement->text);
		else if (statement->keyword == KEY_TOPDOWN)
			err = add_topdown_statement(bundle, source, statement->text);
		else if (statement->name)
			err = add_definition(bundle, source, statement);

		if (!err)
			continue;
		if (bundle->names.blamed)
			return err;
		if (source->shipped)
			return pmulab_fail(-err, "bundle %s: %s", name, pmulab_error());
		errno = -err;
		return pmulab_source_blame(source, statement->line);
	}
	return 0;
}

static int add_request(struct pmulab_bundle *bundle, const struct pmulab_request *request)
{
	struct tree_choice choice = {
		.part = request->topdown_under ? TREE_BELOW : TREE_TO_LEVEL,
		.level = request->topdown_level,
	};
	int err = 0;

	for_each_core_type(type, bundle->core_types)
		choice.node[type] = request->topdown_under;

	if (request->events)
		err = add_events(bundle, request->events);
	if (!err && request->bundle)
		err = add_file(bundle, request->bundle);
	if (!err && request->metrics)
		err = add_metrics(bundle, request->metrics);
	if (!err && (request->topdown_level || request->topdown_under))
		err = pmulab_tree_add(bundle, &choice);
	return err;
}

static int prepare(struct pmulab_bundle *bundle, const struct pmulab_request *request)
{
	if (request->flags & ~ALL_FLAGS || request->modes & ~PMULAB_MODES)
		return pmulab_fail(EINVAL, "the request has unknown flags or modes");

	if (!request->cpu) {
		bundle->own_cpu = pmulab_cpu_open(NULL);
		if (!bundle->own_cpu)
			return -errno;
	}
	bundle->about = "";
	bundle->names = (struct names){
		.graph = &bundle->graph,
		.cpu = request->cpu ?: bundle->own_cpu,
		.flags = request->flags,
		.modes = request->modes,
	};
	bundle->core_types = pmulab_cpu_core_types(bundle->names.cpu) &
			     (request->core_types ?: ~0U);
	if (!bundle->core_types)
		return pmulab_fail(ENODEV, "%s has no cores of the requested type",
				   pmulab_cpu_name(bundle->names.cpu));
	return 0;
}

struct pmulab_bundle *pmulab_bundle_open_tree(const struct pmulab_request *request,
					      const struct tree_choice *choice)
{
	struct pmulab_bundle *bundle = calloc(1, sizeof(*bundle));
	int err;

	if (!bundle) {
		pmulab_fail(ENOMEM, "out of memory");
		return NULL;
	}

	err = prepare(bundle, request);
	if (!err)
		err = choice ? pmulab_tree_add(bundle, choice) : add_request(bundle, request);
	if (!err)
		err = pmulab_columns_finish(bundle);
	pmulab_arena_forget(&bundle->names.known);
	if (!err)
		return bundle;

	pmulab_bundle_close(bundle);
	errno = -err;
	return NULL;
}

struct pmulab_bundle *pmulab_bundle_open(const struct pmulab_request *request)
{
	return pmulab_bundle_open_tree(request, NULL);
}

void pmulab_bundle_close(struct pmulab_bundle *bundle)
{
	if (!bundle)
		return;
	if (bundle->own_cpu)
		pmulab_cpu_close(bundle->own_cpu);
	pmulab_graph_free(&bundle->graph);
	free(bundle->columns);
	free(bundle->recipes);
	free(bundle);
}

const char *pmulab_bundle_about(const struct pmulab_bundle *bundle)
{
	return bundle->about;
}
