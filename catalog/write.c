// SPDX-License-Identifier: MIT
/* From a draft to the catalog's text. A PMU is written as its differences from the most like it. */
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "facts.h"

#define HEADER "# Made by \"make catalog\" from the sources in ../NOTICE. Do not edit.\n"

static void write_counters(FILE *out, const char *before, uint64_t mask)
{
	for (const struct named_bits *bank = counter_banks; bank->name; bank++) {
		uint64_t bits = (mask & bank->bits) >> __builtin_ctzll(bank->bits);

		while (bits) {
			int first = __builtin_ctzll(bits), n = __builtin_ctzll(~(bits >> first));

			fprintf(out, "%s%s%d", before, bank->name, first);
			if (n > 1)
				fprintf(out, "-%d", first + n - 1);
			bits &= ~0ULL << (first + n);
			before = ",";
		}
	}
}

/* Descriptions are the vendors' text, and stay with them. */
static const char *fact_text(const struct draft_event *event)
{
	return event->kind >= PMULAB_KIND_PRESET ? event->text : "";
}

static void write_event(FILE *out, const void *item)
{
	const struct draft_event *event = item;
	const struct needs *needs = &event->needs;

	fprintf(out, "%s %s", kind_names[event->kind], event->name);
	if (event->kind < PMULAB_KIND_DERIVED)
		fprintf(out, " %" PRIx64, event->config);
	write_counters(out, " ", needs->counters);
	if (needs->extra_register)
		write_counters(out, " reads=", PMULAB_BIT(needs->extra_register));
	for (unsigned int i = 0; i < needs->nr_extra_choices; i++)
		fprintf(out, "%s%x", i ? "," : " via=", needs->extra_code[i]);
	if (event->extra)
		fprintf(out, " value=%" PRIx64, event->extra);
	if (needs->field)
		fprintf(out, " field=%" PRIx64, needs->field);
	for (const struct named_bits *flag = flag_names; flag->name; flag++)
		if (needs->flags & flag->bits)
			fprintf(out, " %s", flag->name);
	fprintf(out, "%s%s%s\n", event->deprecated ? " deprecated" : "",
		*fact_text(event) ? " | " : "", fact_text(event));
}

static void write_metric(FILE *out, const void *item)
{
	const struct pmulab_metric_info *metric = item;
	const char *const fields[] = { metric->formula, metric->unit, metric->groups,
				       metric->threshold };
	size_t n = ARRAY_SIZE(fields);

	while (!*fields[n - 1])
		n--;
	fprintf(out, "metric %s", metric->name);
	for (size_t i = 0; i < n; i++)
		fprintf(out, "\t%s", fields[i]);
	fputc('\n', out);
}

static bool same_event(const void *first, const void *second)
{
	const struct draft_event *a = first, *b = second;

	return !strcmp(a->name, b->name) && a->kind == b->kind && a->config == b->config &&
	       a->extra == b->extra && a->deprecated == b->deprecated &&
	       !memcmp(&a->needs, &b->needs, sizeof(a->needs)) &&
	       !strcmp(fact_text(a), fact_text(b));
}

static bool same_metric(const void *first, const void *second)
{
	const struct pmulab_metric_info *a = first, *b = second;

	return !strcmp(a->name, b->name) && !strcmp(a->formula, b->formula) &&
	       !strcmp(a->unit, b->unit) && !strcmp(a->groups, b->groups) &&
	       !strcmp(a->threshold, b->threshold);
}

/* Write the lines that turn @base into @list, or with no @out just count them. */
static unsigned int write_changes(FILE *out, const struct list *list, const struct list *base,
				  bool events)
{
	unsigned int n = 0;

	for (unsigned int i = 0; i < base->n + list->n; i++) {
		bool in_base = i < base->n;
		const void *item = in_base ? base->item[i] : list->item[i - base->n];
		const char *name = *(const char *const *)item;
		const void *other = pmulab_list_find(in_base ? list : base, name);

		if (events && ((const struct draft_event *)item)->kind == PMULAB_KIND_GENERIC)
			continue;
		if (other && (in_base || (events ? same_event : same_metric)(item, other)))
			continue;
		n++;
		if (out && in_base)
			fprintf(out, "%s %s\n", events ? "drop" : "drop-metric", name);
		else if (out)
			(events ? write_event : write_metric)(out, item);
	}
	return n;
}

static unsigned int write_table_changes(FILE *out, const struct draft_table *table,
					const struct draft_table *base)
{
	unsigned int n = write_changes(out, &table->events, &base->events, true);

	return n + write_changes(out, &table->metrics, &base->metrics, false);
}

static const char *pmu_name(const struct draft_model *model, unsigned int t)
{
	return t || model->table[PMULAB_CORE_ATOM] ? pmulab_table_name(t) : "cpu";
}

/* The files are read in the order of their names, so only an earlier one can be the base. */
static void write_table(FILE *out, const struct draft *draft, const struct draft_model *model,
			unsigned int t)
{
	static const struct draft_table nothing;
	const struct draft_table *table = model->table[t], *base = &nothing;
	unsigned int least = write_table_changes(NULL, table, base) * 3 / 4;
	char like[128] = "";

	for (unsigned int m = 0; m < draft->models.n; m++) {
		const struct draft_model *other = draft->models.item[m];

		for (unsigned int k = 0; strcmp(other->name, model->name) < 0 && k < NR_TABLES;
		     k++) {
			unsigned int n = other->table[k] ?
						 write_table_changes(NULL, table, other->table[k]) :
						 UINT_MAX;

			if (n >= least)
				continue;
			least = n;
			base = other->table[k];
			snprintf(like, sizeof(like), "like %s %s\n", other->name,
				 pmu_name(other, k));
		}
	}
	fprintf(out, "\npmu %s", pmu_name(model, t));
	write_counters(out, " counters=", table->hardware.counters);
	write_counters(out, " most=", table->hardware.most_counters);
	fprintf(out, "\n%s", like);
	write_table_changes(out, table, base);
}

static FILE *create(const char *folder, const char *name)
{
	char path[PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	out = fopen(path, "w");
	if (!out)
		err(1, "%s", path);
	fputs(HEADER, out);
	return out;
}

static void finish(FILE *out, const char *name)
{
	if (ferror(out) || fclose(out))
		err(1, "%s", name);
}

void write_facts(const struct draft *draft, unsigned int first_id, const char *folder)
{
	FILE *out = create(folder, "ids");

	for (const struct draft_id *id = draft->ids + first_id; id < draft->ids + draft->nr_ids;
	     id++)
		if (id->pattern)
			fprintf(out, "id %s %s\n", id->pattern, id->entry.model);
	finish(out, "ids");

	for (unsigned int m = 0; m < draft->models.n; m++) {
		const struct draft_model *model = draft->models.item[m];

		out = create(folder, model->name);
		fprintf(out, "model %s %s\n", model->name, layout_names[model->layout]);
		for (unsigned int t = 0; t < NR_TABLES; t++)
			if (model->table[t])
				write_table(out, draft, model, t);
		for (const struct draft_group *group = model->groups; group; group = group->next) {
			fprintf(out, "group %s", group->name);
			for (size_t i = 0; i < ARRAY_SIZE(group->event); i++)
				fprintf(out, " %s", group->event[i]);
			fprintf(out, " %" PRIx64 " %" PRIx64 " %" PRIx64 "\n", group->mmcr[0],
				group->mmcr[1], group->mmcr[2]);
		}
		finish(out, model->name);
	}
}
