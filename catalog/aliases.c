// SPDX-License-Identifier: MIT
/* The supplement's other names for events, and PAPI's PNE_ names. */
#include <stdio.h>
#include <string.h>

#include "events/rules.h"
#include "generate.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

struct native_names {
	const char *header;
	const char *model;
	const char *prefix;
	struct draft *draft;
};

static void add_alias(struct draft *draft, struct draft_table *table, const char *name,
		      struct draft_event event)
{
	event.name = pmulab_draft_text(draft, pmulab_word(name));
	event.text = "";
	event.kind = PMULAB_KIND_ALIAS;
	event.needs.flags &= ~NEEDS_COMBINES;
	event.needs.field = 0;
	check(pmulab_draft_put_event(draft, table, &event));
}

/* Give @name to @target in each of the model's tables that has it. */
static bool alias_in_model(struct draft *draft, const struct draft_model *model, const char *name,
			   const char *target)
{
	bool found = false;

	for (unsigned int t = 0; t < NR_TABLES; t++) {
		struct draft_table *table = model->table[t];
		const struct draft_event *event = table ? pmulab_list_find(&table->events, target) :
							  NULL;
		const struct draft_event *old = table ? pmulab_list_find(&table->events, name) :
							NULL;

		if (event && (!old || old->kind == PMULAB_KIND_ALIAS))
			add_alias(draft, table, name, *event);
		found |= !!event;
	}
	return found;
}

/* Every Intel core, unless it lacks the counter or has its own use for the name */
static void alias_in_every_model(struct draft *draft, const char *name, struct draft_event event)
{
	for (unsigned int m = 0; m < draft->models.n; m++) {
		const struct draft_model *model = draft->models.item[m];

		for (unsigned int t = 0; model->layout == LAYOUT_INTEL && t < TABLE_UNCORE; t++) {
			struct draft_table *table = model->table[t];

			if (table && !pmulab_list_find(&table->events, name) &&
			    (event.config & PMULAB_CONFIG_EVENT ||
			     pmulab_pseudo_counter(config_umask(event.config)) &
				     table->hardware.counters))
				add_alias(draft, table, name, event);
		}
	}
}

/* MODEL[/PMU] NAME TARGET, where the target is a name or 0xCONFIG */
static void read_alias(char *line, void *context)
{
	char *pmu = strtok(line, " \t"), *name = strtok(NULL, " \t"), *target = strtok(NULL, " \t");
	const char *model_name = strsep(&pmu, "/");
	struct draft *draft = context;
	const struct draft_model *model = pmulab_list_find(&draft->models, model_name);
	int t = pmulab_table_named(pmulab_word(pmu ?: "cpu"));
	struct draft_event event = {};
	bool is_config;

	if (!target)
		fail_line("the line ends too soon");
	is_config = pmulab_parse_number(pmulab_word(target), 10, &event.config);
	if (is_config && !strcmp(model_name, "*"))
		alias_in_every_model(draft, name, event);
	else if (!model || t < 0 || !model->table[t])
		fail_line("there is no such model or PMU");
	else if (is_config)
		add_alias(draft, model->table[t], name, event);
	else if (!alias_in_model(draft, model, name, target))
		fail_line("%s has no %s", model_name, target);
}

/* Without its prefix, a name is libpfm4's or the supplement's, though the uncore's lack UNC_. */
static void read_native_name(char *line, void *context)
{
	const struct native_names *names = context;
	const struct draft_model *model = pmulab_list_find(&names->draft->models, names->model);
	const char *bare = line + strlen(names->prefix);
	char uncore[PMULAB_MAX_NAME + 1];

	if (strncmp(line, names->prefix, strlen(names->prefix)) || strstr(line, "NATNAME_GUARD"))
		return;
	line[strspn(line, NAME_CHARACTERS)] = '\0';
	snprintf(uncore, sizeof(uncore), "UNC_%s", bare);
	if (!alias_in_model(names->draft, model, line, line) &&
	    !alias_in_model(names->draft, model, line, bare) &&
	    !alias_in_model(names->draft, model, line, uncore))
		fail_line("nothing encodes %s", line);
}

void add_aliases(struct draft *draft, const char *supplement, const char *papi)
{
	struct native_names all[] = {
		{ "src/freebsd/map-i7.h", "nehalemep", "PNE_I7_", draft },
		{ "src/freebsd/map-p6-c.h", "p6", "PNE_P6_C_", draft },
		{ "src/components/perfctr_ppc/power6_events.h", "power6", "PNE_", draft },
	};

	for_each_line(path_in(draft, supplement, "aliases"), read_alias, draft);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		for_each_line(path_in(draft, papi, all[i].header), read_native_name, &all[i]);
}
