// SPDX-License-Identifier: MIT
/* From the catalog's text to a draft. */
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/file.h"
#include "facts.h"

#define MAX_FILE (64 << 20)

const char *const kind_names[NR_KINDS] = { "generic", "event",	 "alias",
					   "preset",  "derived", "refused" };
const char *const layout_names[NR_LAYOUTS] = { "intel", "p6", "amd", "power6" };

const struct named_bits flag_names[] = {
	{ "alone", PMULAB_ALONE },	{ "paired", PMULAB_PAIRED },
	{ "pebs", PMULAB_NEEDS_PEBS },	{ "fixed", PMULAB_LISTED_FIXED },
	{ "combines", NEEDS_COMBINES }, {},
};

const struct named_bits counter_banks[] = {
	{ "", PMULAB_GENERAL_MASK },
	{ "fixed", PMULAB_FIXED_MASK },
	{ "metric", PMULAB_METRIC_MASK },
	{ "offcore", 3ULL << PMULAB_OFFCORE(0) },
	{ "latency", PMULAB_BIT(PMULAB_LOAD_LATENCY) },
	{ "frontend", PMULAB_BIT(PMULAB_FRONTEND) },
	{ "offmodule", 15ULL << PMULAB_OFFMODULE(0) },
	{},
};

struct design {
	const char *name;
	struct draft_table table;
};

struct reader {
	struct draft *draft;
	struct list designs;
	struct draft_model *model;
	struct draft_table *table;
	char *rest; /* of the line */
};

static const char *current_path;
static unsigned int current_line;

void fail_line(const char *format, ...)
{
	va_list args;

	if (current_path)
		fprintf(stderr, "%s:%u: ", current_path, current_line);
	va_start(args, format);
	verrx(1, format, args);
}

int check(int result)
{
	if (result < 0)
		fail_line("%s", pmulab_error());
	return result;
}

void *checked(void *pointer)
{
	check(pointer ? 0 : -1);
	return pointer;
}

void for_each_line(const char *path, void (*take)(char *line, void *context), void *context)
{
	char *text;

	check(pmulab_read_text(path, MAX_FILE, &text));
	current_path = path;
	current_line = 0;
	for (struct word rest = pmulab_word(text); rest.text;) {
		struct word line = pmulab_next_line(&rest);
		char *start = text + (line.text - text);

		current_line++;
		start[line.length] = '\0';
		if (*start && *start != '#')
			take(start, context);
	}
	current_path = NULL;
	free(text);
}

static char *next_or_null(struct reader *r)
{
	return strtok_r(NULL, " \t", &r->rest);
}

static char *keep(struct reader *r, const char *text)
{
	return checked(pmulab_draft_text(r->draft, pmulab_word(text ?: "")));
}

static char *next(struct reader *r)
{
	const char *word = next_or_null(r);

	if (!word)
		fail_line("the line ends too soon");
	return keep(r, word);
}

static uint64_t number(const char *text, unsigned int base)
{
	uint64_t value;

	if (!text || !pmulab_parse_number(pmulab_word(text), base, &value))
		fail_line("'%s' is not numeric", text ?: "");
	return value;
}

static int index_of(const char *word, const char *const *names, int n)
{
	while (n-- && strcmp(word, names[n]))
		;
	return n;
}

static uint64_t bits_named(const struct named_bits *table, struct word name)
{
	for (; table->name; table++)
		if (pmulab_same_name(name, table->name))
			return table->bits;
	fail_line("'%.*s' means nothing here", WORD(name));
}

/* As "0-3,fixed1" */
static uint64_t counters(char *list)
{
	uint64_t mask = 0;

	for (char *item; (item = strsep(&list, ","));) {
		size_t length = strcspn(item, "0123456789");
		unsigned int base =
			__builtin_ctzll(bits_named(counter_banks, (struct word){ item, length }));
		char *last = item + length, *first = strsep(&last, "-");

		mask |= ((2ULL << number(last ?: first, 10)) - PMULAB_BIT(number(first, 10)))
			<< base;
	}
	return mask;
}

/* Read what an event or a rule needs, up to the end of the line or a bar. */
static void read_needs(struct reader *r, struct draft_event *event)
{
	struct needs *needs = &event->needs;

	for (char *value; (value = next_or_null(r)) && strcmp(value, "|");) {
		char *key = strsep(&value, "=");

		if (*key >= '0' && *key <= '9') {
			needs->counters = counters(key);
		} else if (!strcmp(key, "deprecated")) {
			event->deprecated = true;
		} else if (!value) {
			needs->flags |= bits_named(flag_names, pmulab_word(key));
		} else if (!strcmp(key, "value")) {
			event->extra = number(value, 16);
		} else if (!strcmp(key, "field")) {
			needs->field = number(value, 16);
		} else if (!strcmp(key, "via")) {
			while (value && needs->nr_extra_choices < PMULAB_MAX_EXTRA_CHOICES)
				needs->extra_code[needs->nr_extra_choices++] =
					number(strsep(&value, ","), 16);
		} else if (!strcmp(key, "reads")) {
			needs->extra_register = __builtin_ctzll(counters(value));
		} else {
			fail_line("'%s' means nothing here", key);
		}
	}
}

static void read_event(struct reader *r, unsigned int kind)
{
	struct draft_event event = { .name = next(r), .kind = kind };

	if (kind < PMULAB_KIND_DERIVED)
		event.config = number(next_or_null(r), 16);
	read_needs(r, &event);
	event.text = keep(r, r->rest);
	check(pmulab_draft_put_event(r->draft, r->table, &event));
}

/* A rule is for one event code, a range "d0-d3", or one umask "a3/04". */
static void read_rule(struct reader *r)
{
	char *list = next(r);
	struct draft_event event = {};

	read_needs(r, &event);
	for (char *umask; (umask = strsep(&list, ","));) {
		char *last = strsep(&umask, "/"), *first = strsep(&last, "-");

		if (r->table->nr_rules == MAX_DRIVER_RULES)
			fail_line("too many rules");
		r->table->rules[r->table->nr_rules++] =
			(struct rule){ number(first, 16), number(last ?: first, 16),
				       umask ? (int)number(umask, 16) : ANY_UMASK, event.needs };
	}
}

/* perf's six names for one cache, each as CONFIG, CONFIG:VALUE or - */
static void read_cache(struct reader *r)
{
	static const char *const accesses[] = { "loads",	"load-misses", "stores",
						"store-misses", "prefetches",  "prefetch-misses" };
	const char *cache = next(r);

	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		struct draft_event event = { .text = "", .kind = PMULAB_KIND_GENERIC };
		char *value = next_or_null(r), *config = strsep(&value, ":"), name[64];

		snprintf(name, sizeof(name), "%s-%s", cache, accesses[i]);
		pmulab_list_remove(&r->table->events, name);
		if (!config || *config == '-')
			continue;
		event.name = keep(r, name);
		event.config = number(config, 16);
		event.extra = value ? number(value, 16) : 0;
		check(pmulab_draft_put_event(r->draft, r->table, &event));
	}
}

static void read_metric(struct reader *r)
{
	struct draft_metric metric = { .info.description = "" };

	metric.info.name = keep(r, strsep(&r->rest, "\t"));
	metric.info.formula = keep(r, strsep(&r->rest, "\t"));
	metric.info.unit = keep(r, strsep(&r->rest, "\t"));
	metric.info.groups = keep(r, strsep(&r->rest, "\t"));
	metric.info.threshold = keep(r, r->rest);
	check(pmulab_list_put(r->draft, &r->table->metrics,
			      pmulab_draft_copy(r->draft, &metric, sizeof(metric))));
}

static void read_hardware(struct reader *r)
{
	struct hardware *hardware = &r->table->hardware;

	for (char *value; (value = next_or_null(r));) {
		const char *key = strsep(&value, "=");
		const struct design *design = pmulab_list_find(&r->designs, key);

		if (!value && design)
			check(pmulab_draft_inherit(r->draft, r->table, &design->table));
		else if (!value)
			fail_line("there is no design '%s'", key);
		else if (!strcmp(key, "counters"))
			hardware->counters = counters(value);
		else if (!strcmp(key, "most"))
			hardware->most_counters = counters(value);
		else if (!strcmp(key, "only"))
			hardware->only_model = number(value, 16);
		else if (!strcmp(key, "libpfm4"))
			snprintf(hardware->libpfm4_name, sizeof(hardware->libpfm4_name), "%s",
				 value);
		else if (!strncmp(key, "twin", 4))
			hardware->twin[number(key + 4, 10) % NR_FIXED] = number(value, 16);
		else
			fail_line("'%s' means nothing here", key);
	}
}

static void read_design(struct reader *r)
{
	struct design *design = checked(pmulab_draft_copy(r->draft, NULL, sizeof(*design)));

	design->name = next(r);
	r->table = &design->table;
	read_hardware(r);
	check(pmulab_list_put(r->draft, &r->designs, design));
}

static void read_model(struct reader *r)
{
	const char *name = next(r);
	int layout = index_of(next(r), layout_names, NR_LAYOUTS);

	if (layout < 0)
		fail_line("there is no such layout");
	r->model = checked(pmulab_draft_model(r->draft, name, layout));
	r->model->is_kept = true;
	r->table = NULL;
	for (const char *word; (word = next_or_null(r));) {
		if (!strcmp(word, "no-smt"))
			r->model->smt = false;
		else
			check(pmulab_draft_add_pattern(r->draft, word, name));
	}
}

static unsigned int next_table(struct reader *r)
{
	int t = pmulab_table_named(pmulab_word(next(r)));

	if (t < 0)
		fail_line("there is no such PMU");
	return t;
}

/* In a file with designs, a PMU has what they give it and nothing else. */
static void read_pmu(struct reader *r)
{
	unsigned int t = next_table(r);

	if (r->designs.n)
		r->model->table[t] = checked(pmulab_draft_copy(r->draft, NULL, sizeof(*r->table)));
	r->table = checked(pmulab_draft_table(r->draft, r->model, t));
	read_hardware(r);
}

static void read_like(struct reader *r)
{
	const struct draft_model *model = pmulab_list_find(&r->draft->models, next(r));
	const struct draft_table *from = model ? model->table[next_table(r)] : NULL;

	if (!from)
		fail_line("there is no such model or PMU");
	for (unsigned int i = 0; i < from->events.n; i++) {
		const struct draft_event *event = from->events.item[i];

		if (event->kind != PMULAB_KIND_GENERIC)
			check(pmulab_list_put(r->draft, &r->table->events, event));
	}
	for (unsigned int i = 0; i < from->metrics.n; i++)
		check(pmulab_list_put(r->draft, &r->table->metrics, from->metrics.item[i]));
}

static void read_drop(struct reader *r)
{
	pmulab_list_remove(&r->table->events, next(r));
}

static void read_drop_metric(struct reader *r)
{
	pmulab_list_remove(&r->table->metrics, next(r));
}

static void read_group(struct reader *r)
{
	struct draft_group *group = checked(pmulab_draft_copy(r->draft, NULL, sizeof(*group)));
	struct draft_group **last = &r->model->groups;

	group->name = next(r);
	for (size_t i = 0; i < ARRAY_SIZE(group->event); i++)
		group->event[i] = next(r);
	for (size_t i = 0; i < ARRAY_SIZE(group->mmcr); i++)
		group->mmcr[i] = number(next_or_null(r), 16);
	while (*last)
		last = &(*last)->next;
	*last = group;
}

static void read_id(struct reader *r)
{
	const char *pattern = next(r);

	check(pmulab_draft_add_pattern(r->draft, pattern, next(r)));
}

static void read_line(char *line, void *context)
{
	static const struct {
		const char *word;
		void (*read)(struct reader *r);
		bool needs_model, needs_table;
	} statements[] = {
		{ "design", read_design, false, false },
		{ "model", read_model, false, false },
		{ "id", read_id, false, false },
		{ "pmu", read_pmu, true, false },
		{ "group", read_group, true, false },
		{ "rule", read_rule, false, true },
		{ "cache", read_cache, false, true },
		{ "metric", read_metric, false, true },
		{ "like", read_like, false, true },
		{ "drop", read_drop, false, true },
		{ "drop-metric", read_drop_metric, false, true },
	};
	struct reader *r = context;
	const char *word = strtok_r(line, " \t", &r->rest);
	int kind = index_of(word, kind_names, NR_KINDS);

	if (kind >= 0 && r->table) {
		read_event(r, kind);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(statements); i++) {
		if (!strcmp(word, statements[i].word) && (r->model || !statements[i].needs_model) &&
		    (r->table || !statements[i].needs_table)) {
			statements[i].read(r);
			return;
		}
	}
	fail_line("'%s' means nothing here", word);
}

void read_facts(struct draft *draft, const char *path)
{
	struct reader r = { .draft = draft };

	for_each_line(path, read_line, &r);
}
