// SPDX-License-Identifier: MIT
#include <errno.h>
#include <pmulab/bundle.h>
#include <string.h>

#include "core/error.h"
#include "events/cpu.h"
#include "formula.h"
#include "machine.h"
#include "names.h"

/* A name is compiled once, so formulas that name each other twice cannot blow up. */
struct known {
	const struct source *source;
	unsigned int core_type;
	unsigned int modes;
	const char *name;
	bool started;
	const struct node *node;
};

/* One formula that is being parsed */
struct frame {
	struct parser parser;
	struct names *names;
	const struct source *source;
	const struct statement *statement;
};

#define SLOTS_COUNTER PMULAB_BIT(PMULAB_SLOTS)

/* The bytes of PERF_METRICS as general counters count them */
#define GENERAL_RETIRING "UOPS_RETIRED.SLOTS"
#define GENERAL_BACKEND "TOPDOWN.BACKEND_BOUND_SLOTS"
#define GENERAL_FRONTEND \
	"(IDQ_BUBBLES.CORE if has_event(IDQ_BUBBLES.CORE) else IDQ_UOPS_NOT_DELIVERED.CORE)"
#define GENERAL_LATENCY \
	"IDQ_BUBBLES.FETCH_LATENCY if has_event(IDQ_BUBBLES.FETCH_LATENCY) else 6 * IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE"

static const char *const general_metrics[8] = {
	GENERAL_RETIRING,
	"TOPDOWN.SLOTS - " GENERAL_RETIRING " - " GENERAL_FRONTEND " - " GENERAL_BACKEND,
	GENERAL_FRONTEND,
	GENERAL_BACKEND,
	"UOPS_RETIRED.HEAVY",
	"TOPDOWN.BR_MISPREDICT_SLOTS",
	GENERAL_LATENCY,
	"TOPDOWN.MEMORY_BOUND_SLOTS",
};

static const struct node *resolve(struct names *names, const struct source *source,
				  const char *name, unsigned int nesting);

static const struct node *leaf(struct names *names, enum op op)
{
	return pmulab_graph_add(names->graph, (struct node){ .op = op });
}

static const struct node *resolve_in_frame(struct parser *parser, const char *name)
{
	struct frame *frame = (struct frame *)parser;
	const struct node *node = resolve(frame->names, frame->source, name, parser->nesting);
	struct node located = { .op = OP_MISSING, .located = true };

	if (!node || node->op != OP_MISSING || node->located || !frame->source ||
	    frame->source->shipped)
		return node;

	located.reason =
		pmulab_arena_printf(&parser->graph->arena, "%s:%u: %s", frame->source->path,
				    pmulab_source_line(frame->statement, parser->at), node->reason);
	return located.reason ? pmulab_graph_add(parser->graph, located) : NULL;
}

static const struct node *compile(struct names *names, const struct source *source,
				  const struct statement *statement, unsigned int nesting)
{
	struct frame frame = {
		.parser = { names->graph, resolve_in_frame, statement->text, nesting },
		.names = names,
		.source = source,
		.statement = statement,
	};
	const struct node *node = pmulab_parse_formula(&frame.parser);

	if (node || names->blamed)
		return node;
	if (source)
		pmulab_source_blame(source, pmulab_source_line(statement, frame.parser.at));
	else
		pmulab_fail(errno, "in the catalog's %s: %s", statement->name, pmulab_error());
	names->blamed = source;
	return NULL;
}

static const struct node *compile_metric(struct names *names, const char *name, const char *formula,
					 unsigned int nesting)
{
	struct statement statement = { .name = name, .text = formula };

	return compile(names, NULL, &statement, nesting);
}

bool pmulab_names_optional(const struct statement *definition)
{
	while (definition[1].keyword == KEY_OR)
		definition++;
	return definition->keyword == KEY_OR && !strcasecmp(definition->text, "none");
}

/* The first alternative that this CPU can count; a user's others are checked too. */
static const struct node *compile_definition(struct names *names, const struct source *source,
					     const struct statement *statement,
					     unsigned int nesting)
{
	const struct node *chosen = compile(names, source, statement, nesting);

	while (chosen && (++statement)->keyword == KEY_OR &&
	       (node_absent(chosen) || !source->shipped)) {
		const struct node *other = compile(names, source, statement, nesting);

		if (!other || (node_absent(chosen) && !node_absent(other)))
			chosen = other;
	}
	return chosen;
}

void pmulab_names_pool(const struct names *names, struct pmulab_pool *pool)
{
	if (!names->cpu->is_here || pmulab_query(NULL, NULL, pool))
		pmulab_cpu_pool(names->cpu, PMULAB_SCOPE_THREAD, pool);
}

/* rdpmc can read only the counters that all core types have. */
static uint64_t readable_counters(const struct pmulab_cpu *cpu)
{
	struct pmulab_pool pool;
	uint64_t common = ~0ULL;

	pmulab_cpu_pool(cpu, PMULAB_SCOPE_THREAD, &pool);
	for_each_core_type(type, pmulab_cpu_core_types(cpu))
		common &= pool.counters[type];
	return common;
}

static void keep_readable(const struct pmulab_cpu *cpu, struct pmulab_encoding *encoding)
{
	for_each_core_type(type, ~0U) {
		uint64_t *counters = &encoding->form[type].counters;

		*counters = (*counters & readable_counters(cpu)) ?: *counters;
	}
}

int pmulab_names_encode(const struct names *names, const char *name, unsigned int core_types,
			struct pmulab_encoding *encoding)
{
	int err = pmulab_encode(names->cpu, name, encoding);

	if (err)
		return err;
	if (!(encoding->flags & (PMULAB_MODES | PMULAB_UNCORE)))
		encoding->flags |= names->modes;
	if (names->flags & PMULAB_BUNDLE_SHORT && !(encoding->flags & PMULAB_UNCORE))
		keep_readable(names->cpu, encoding);
	if (!pmulab_countable(encoding))
		return 0;

	/* It may be another core type that stands in the way. */
	*encoding = pmulab_encoding_for(encoding, core_types);
	return pmulab_countable(encoding);
}

/*
 * Sandy Bridge to Cascade Lake account for SMT with AnyThread events. Without
 * them, the formulas for a core of one thread are the best there is.
 */
static const struct node *resolve_smt(struct names *names, bool core_wide)
{
	bool smt = names->flags & PMULAB_BUNDLE_SMT_ON ||
		   (!(names->flags & PMULAB_BUNDLE_SMT_OFF) && pmulab_cpu_smt(names->cpu));
	bool whole_cores = names->flags & PMULAB_BUNDLE_WHOLE_CORES;
	struct node node = { .op = OP_NUMBER };
	struct pmulab_encoding any_thread;

	if (smt && !whole_cores && !(names->flags & PMULAB_BUNDLE_ANY_THREAD) &&
	    pmulab_try_encode(names->cpu, "CPU_CLK_UNHALTED.THREAD_ANY", &any_thread)) {
		node.idle_sibling = true;
		smt = false;
	}
	node.number = core_wide ? !smt || whole_cores : smt;
	return pmulab_graph_add(names->graph, node);
}

static const struct node *resolve_literal(struct names *names, const char *name)
{
	double value;

	if (!strcasecmp(name, "#items"))
		return leaf(names, OP_ITEMS);
	if (!strcasecmp(name, "#calls"))
		return leaf(names, OP_CALLS);
	if (!strcasecmp(name, "#SYSTEM_TSC_FREQ"))
		return leaf(names, OP_TSC_HZ);
	if (!strcasecmp(name, "#SMT_on"))
		return resolve_smt(names, false);
	if (!strcasecmp(name, "#core_wide"))
		return resolve_smt(names, true);
	if (pmulab_machine_literal(name, &value))
		return pmulab_graph_number(names->graph, value);

	pmulab_fail(
		ENOENT,
		"no literal %s; there are #items, #calls and perf's, and a comment begins with \"# \"",
		name);
	return pmulab_graph_missing(names->graph, pmulab_error());
}

/* The formula on general counters that stands in for an event in short regions, or NULL */
static const char *stand_in(const struct names *names, const struct pmulab_encoding *event)
{
	uint64_t counters = event->form[names->core_type].counters;

	if (!(names->flags & PMULAB_BUNDLE_SHORT))
		return NULL;
	if (counters & PMULAB_METRIC_MASK)
		return general_metrics[__builtin_ctzll(counters & PMULAB_METRIC_MASK) -
				       PMULAB_METRIC(0)];
	if (counters == (SLOTS_COUNTER & ~readable_counters(names->cpu)))
		return "TOPDOWN.SLOTS_P";
	return NULL;
}

static const struct node *resolve_event(struct names *names, const struct pmulab_encoding *event,
					unsigned int nesting)
{
	const char *formula = stand_in(names, event);
	unsigned int modes = names->modes;
	const struct node *general;

	if (!formula)
		return pmulab_graph_event(names->graph, event);

	names->modes = event->flags & PMULAB_MODES;
	general = compile_metric(names, event->name, formula, nesting);
	names->modes = modes;
	return general && node_absent(general) ? pmulab_graph_event(names->graph, event) : general;
}

/* perf also takes EVENT@TERMS@ for cpu@EVENT,TERMS@. */
static const char *with_pmu(struct names *names, const char *name)
{
	const char *terms = strchr(name, '@');

	if (!terms || !memchr(name, '.', terms - name))
		return name;
	return pmulab_arena_printf(&names->graph->arena, "%s@%.*s,%s",
				   pmulab_cpu_pmu_name(names->cpu, names->core_type),
				   (int)(terms - name), name, terms + 1);
}

static const struct node *resolve_in_catalog(struct names *names, const char *name,
					     unsigned int nesting)
{
	struct pmulab_encoding encoding;
	struct pmulab_metric_info info;
	int err;

	if (*name == '#')
		return resolve_literal(names, name);
	if (!strcasecmp(name, "none"))
		return leaf(names, OP_NONE);
	if (!strcasecmp(name, "duration_time"))
		return leaf(names, OP_ELAPSED);
	if (!strcmp(name, "msr@tsc@") || !strncmp(name, "msr@tsc,", 8))
		return pmulab_graph_binary(names->graph, OP_MULTIPLY, leaf(names, OP_RUNNING),
					   leaf(names, OP_TSC_HZ));

	name = with_pmu(names, name);
	if (!name)
		return NULL;
	err = pmulab_names_encode(names, name, 1U << names->core_type, &encoding);
	if (!err && encoding.form[names->core_type].counters)
		return resolve_event(names, &encoding, nesting);
	if (pmulab_find_metric(names->cpu, names->core_type, name, &info))
		return compile_metric(names, info.name, info.formula, nesting);

	if (!err || err == -EDOM)
		pmulab_fail(ENOENT, "%s has no %s",
			    pmulab_cpu_pmu_name(names->cpu, names->core_type), name);
	return pmulab_graph_missing(names->graph, pmulab_error());
}

static int compare_known(const void *first, const void *second)
{
	const struct known *a = first, *b = second;

	if (a->source != b->source)
		return (uintptr_t)a->source < (uintptr_t)b->source ? -1 : 1;
	if (a->core_type != b->core_type)
		return a->core_type < b->core_type ? -1 : 1;
	if (a->modes != b->modes)
		return a->modes < b->modes ? -1 : 1;
	return strcasecmp(a->name, b->name);
}

static struct known *look_up(struct names *names, const struct source *source, const char *name)
{
	struct known key = { source, names->core_type, names->modes, name, false, NULL };
	struct known *known = pmulab_arena_intern(&names->graph->arena, &names->known, &key,
						  sizeof(key), compare_known);

	if (!known || known->started)
		return known;
	if (++names->nr_known > MAX_NAMES) {
		pmulab_fail(E2BIG, "the formulas use too many different names");
		return NULL;
	}
	known->name = pmulab_arena_printf(&names->graph->arena, "%s", name);
	return known->name ? known : NULL;
}

static const struct node *resolve(struct names *names, const struct source *source,
				  const char *name, unsigned int nesting)
{
	struct known *known = look_up(names, source, name);
	const struct statement *definition;

	if (!known)
		return NULL;
	if (known->started) {
		if (!known->node)
			pmulab_fail(ELOOP, "%s is defined in terms of itself", name);
		return known->node;
	}

	known->started = true;
	definition = source ? pmulab_source_find(source, name) : NULL;
	if (definition)
		known->node = compile_definition(names, source, definition, nesting);
	else if (source)
		known->node = resolve(names, NULL, name, nesting);
	else
		known->node = resolve_in_catalog(names, known->name, nesting);
	return known->node;
}

const struct node *pmulab_names_resolve(struct names *names, const struct source *source,
					const char *name)
{
	return resolve(names, source, name, 0);
}

const struct node *pmulab_names_metric(struct names *names, const struct pmulab_metric_info *info)
{
	return compile_metric(names, info->name, info->formula, 0);
}

int pmulab_names_offer(struct names *names, const struct source *source, const char *name,
		       const struct node *node)
{
	struct known *known;

	if (pmulab_source_find(source, name))
		return 0;
	known = look_up(names, source, name);
	if (!known)
		return -errno;
	known->started = true;
	known->node = node;
	return 0;
}
