// SPDX-License-Identifier: MIT
/* From a draft to an image. */
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "events/draft.h"

#define MAX_IMAGE (1 << 30)

/* The first failure sticks in @err, and pmulab_pack() looks at the end. */
struct packer {
	struct draft *draft;
	FILE *records;
	FILE *strings;
	void *string_tree;
	int err;
};

struct string {
	const char *text;
	uint32_t offset;
};

static int compare_strings(const void *a, const void *b)
{
	return strcmp(((const struct string *)a)->text, ((const struct string *)b)->text);
}

static void *scratch(struct packer *p, const void *data, size_t size)
{
	void *memory = pmulab_draft_copy(p->draft, data, size);

	if (!memory)
		p->err = -ENOMEM;
	return memory;
}

static uint32_t put_string(struct packer *p, const char *text)
{
	struct string key = { text, 0 }, *new,
		      **found = tfind(&key, &p->string_tree, compare_strings);

	if (found)
		return (*found)->offset;
	key.offset = ftell(p->strings);
	fwrite(text, 1, strlen(text) + 1, p->strings);

	/* Without the memory to remember it, a string is merely not shared. */
	new = scratch(p, &key, sizeof(key));
	if (new)
		tsearch(new, &p->string_tree, compare_strings);
	return key.offset;
}

static struct span put_array(struct packer *p, const void *items, size_t count, size_t size)
{
	struct span span = { ftell(p->records), count };
	static const char padding[8];

	if (count)
		fwrite(items, size, count, p->records);
	fwrite(padding, 1, -(count * size) % sizeof(padding), p->records);
	return span;
}

static uint64_t extra_registers(const struct needs *needs)
{
	if (!needs->extra_register)
		return 0;
	return (PMULAB_BIT(needs->nr_extra_choices ?: 1) - 1) << needs->extra_register;
}

static void put_entries(struct packer *p, const struct list *events, struct table *table)
{
	struct name_entry *entries = scratch(p, NULL, events->n * sizeof(*entries));
	uint16_t *slots = scratch(p, NULL, 3 * events->n * sizeof(*slots));
	struct needs *needs = scratch(p, NULL, MAX_NEEDS * sizeof(*needs));
	unsigned int nr_needs = 0, nr_slots = 0;

	for (unsigned int i = 0; !p->err && i < events->n; i++) {
		const struct draft_event *event = events->item[i];
		uint32_t slot = hash_slot(pmulab_hash_name(pmulab_word(event->name)),
					  2 * events->n);
		unsigned int k = 0;

		while (k < nr_needs && memcmp(&needs[k], &event->needs, sizeof(*needs)))
			k++;
		if (k == MAX_NEEDS) {
			p->err = pmulab_fail(E2BIG,
					     "a PMU's events may have at most %d sets of counters",
					     MAX_NEEDS);
			return;
		}
		if (k == nr_needs)
			needs[nr_needs++] = event->needs;
		table->hardware.counters |= extra_registers(&event->needs);

		entries[i] = (struct name_entry){ .extra = event->extra,
						  .config = event->config,
						  .needs = k,
						  .kind = event->kind,
						  .deprecated = event->deprecated };
		entries[i].name = put_string(p, event->name);
		entries[i].text = put_string(p, event->text);
		while (slots[slot])
			slot++;
		slots[slot] = i + 1;
		nr_slots = slot < nr_slots ? nr_slots : slot + 1;
	}
	if (p->err)
		return;
	table->needs = put_array(p, needs, nr_needs, sizeof(*needs));
	table->slots = put_array(p, slots, nr_slots, sizeof(*slots));
	table->entries = put_array(p, entries, events->n, sizeof(*entries));
}

static void note_groups(struct packer *p, struct word rest, struct list *groups)
{
	while (rest.text && !p->err) {
		struct word word = pmulab_next_word(&rest, ';');
		const char *name = pmulab_draft_text(p->draft, word);

		if (!name)
			p->err = -ENOMEM;
		else if (*name && !pmulab_list_find(groups, name))
			p->err = pmulab_list_put(p->draft, groups, scratch(p, &name, sizeof(name)));
	}
}

static struct span put_metrics(struct packer *p, const struct list *from, struct list *groups)
{
	struct metric *metrics = scratch(p, NULL, from->n * sizeof(*metrics));

	for (unsigned int i = 0; !p->err && i < from->n; i++) {
		const struct pmulab_metric_info *metric = from->item[i];

		metrics[i].name = put_string(p, metric->name);
		metrics[i].formula = put_string(p, metric->formula);
		metrics[i].unit = put_string(p, metric->unit);
		metrics[i].groups = put_string(p, metric->groups);
		metrics[i].threshold = put_string(p, metric->threshold);
		metrics[i].description = put_string(p, metric->description);
		note_groups(p, pmulab_word(metric->groups), groups);
	}
	return put_array(p, metrics, p->err ? 0 : from->n, sizeof(*metrics));
}

static uint32_t put_table(struct packer *p, const struct draft_table *from, enum layout layout,
			  struct list *groups)
{
	struct table table = { .hardware = from->hardware };
	struct rule *learned;
	int nr_learned = pmulab_learn_rules(p->draft, from, layout, &learned);

	if (nr_learned < 0) {
		p->err = nr_learned;
		return 0;
	}
	for (unsigned int i = 0; i < from->nr_rules; i++)
		table.hardware.counters |= extra_registers(&from->rules[i].needs);
	table.metrics = put_metrics(p, &from->metrics, groups);
	put_entries(p, &from->events, &table);
	table.driver_rules = put_array(p, from->rules, from->nr_rules, sizeof(struct rule));
	table.learned_rules = put_array(p, learned, nr_learned, sizeof(struct rule));
	return put_array(p, &table, 1, sizeof(table)).offset;
}

static void put_model(struct packer *p, const struct draft_model *from, struct model *model)
{
	struct list groups = {};
	uint32_t *names;

	strcpy(model->name, from->name);
	model->layout = from->layout;
	model->smt = from->smt;
	for (unsigned int t = 0; t < NR_TABLES; t++)
		if (from->table[t])
			model->table[t] = put_table(p, from->table[t], from->layout, &groups);

	names = scratch(p, NULL, groups.n * sizeof(*names));
	for (unsigned int i = 0; names && i < groups.n; i++)
		names[i] = put_string(p, *(const char *const *)groups.item[i]);
	model->metric_groups = put_array(p, names, names ? groups.n : 0, sizeof(*names));

	model->power6_groups.offset = ftell(p->records);
	for (const struct draft_group *group = from->groups; group; group = group->next) {
		struct power6_group packed = { .name = put_string(p, group->name) };

		memcpy(packed.mmcr, group->mmcr, sizeof(packed.mmcr));
		for (unsigned int pmc = 0; pmc < PMULAB_POWER6_PMCS; pmc++)
			packed.event[pmc] = put_string(p, group->event[pmc]);
		model->power6_groups.count += put_array(p, &packed, 1, sizeof(packed)).count;
	}
}

/* The header and the models come first, where start-up finds them, but are known last. */
static void put_records(struct packer *p, struct image *header, struct model *models)
{
	const struct draft *draft = p->draft;
	unsigned int n = 0;

	put_string(p, "");
	put_array(p, header, 1, sizeof(*header));
	header->ids = (struct span){ ftell(p->records), draft->nr_ids };
	for (unsigned int i = 0; i < draft->nr_ids; i++)
		put_array(p, &draft->ids[i].entry, 1, sizeof(struct id_entry));

	for (unsigned int i = 0; i < draft->models.n; i++)
		n += ((const struct draft_model *)draft->models.item[i])->is_kept;
	header->models = put_array(p, models, n, sizeof(*models));
	for (unsigned int i = 0; !p->err && i < draft->models.n; i++) {
		const struct draft_model *model = draft->models.item[i];

		if (model->is_kept)
			put_model(p, model, models++);
		if (ftell(p->records) + ftell(p->strings) > MAX_IMAGE)
			p->err = pmulab_fail(EFBIG, "a catalog may take at most %d MiB",
					     MAX_IMAGE >> 20);
	}
}

static void close_stream(struct packer *p, FILE *stream)
{
	if (!stream || (ferror(stream) | fclose(stream)))
		p->err = pmulab_fail(ENOMEM, "out of memory");
}

/* The tree's nodes belong to the draft. */
static void keep_string(void *string __attribute__((unused)))
{
}

int pmulab_pack(struct draft *draft, struct image **image)
{
	struct image header = { .magic = IMAGE_MAGIC, .version = IMAGE_VERSION };
	char *records = NULL, *strings = NULL;
	size_t size = 0, strings_size = 0;
	struct packer p = {
		.draft = draft,
		.records = open_memstream(&records, &size),
		.strings = open_memstream(&strings, &strings_size),
	};
	struct model *models = scratch(&p, NULL, draft->models.n * sizeof(*models));

	if (p.records && p.strings && models)
		put_records(&p, &header, models);
	tdestroy(p.string_tree, keep_string);
	close_stream(&p, p.strings);
	if (p.records && !p.err)
		header.strings = put_array(&p, strings, strings_size, 1);
	close_stream(&p, p.records);
	free(strings);
	if (p.err || !models) {
		free(records);
		return p.err;
	}
	header.size = size;
	memcpy(records + header.models.offset, models, header.models.count * sizeof(*models));
	*image = memcpy(records, &header, sizeof(header));
	return 0;
}
