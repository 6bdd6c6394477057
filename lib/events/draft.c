// SPDX-License-Identifier: MIT
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "events/draft.h"

#define MAX_PATTERN 128

/* Every Intel core that the tables may lack has these. Its events will tell the rest. */
#define LEAST_INTEL_COUNTERS (0xfULL | 7ULL << PMULAB_FIXED(0))

struct block {
	struct block *next;
	uint64_t data[];
};

void *pmulab_draft_copy(struct draft *draft, const void *data, size_t size)
{
	struct block *block = calloc(1, sizeof(*block) + size);

	if (!block) {
		pmulab_fail(ENOMEM, "out of memory");
		return NULL;
	}
	block->next = draft->blocks;
	draft->blocks = block;
	return data ? memcpy(block->data, data, size) : block->data;
}

char *pmulab_draft_text(struct draft *draft, struct word text)
{
	char *copy = pmulab_draft_copy(draft, NULL, text.length + 1);

	return copy ? memcpy(copy, text.text, text.length) : NULL;
}

void pmulab_draft_free(struct draft *draft)
{
	for (struct block *block = draft->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	*draft = (struct draft){};
}

/* Find where @name is, or belongs. */
static bool locate(const struct list *list, const char *name, unsigned int *place)
{
	unsigned int low = 0, high = list->n;

	while (low < high) {
		/* Most lists arrive in order, so try the end first. */
		unsigned int middle = !low && high == list->n ? high - 1 : (low + high) / 2;
		int order = pmulab_compare_names(name, *(const char *const *)list->item[middle]);

		if (!order) {
			*place = middle;
			return true;
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*place = low;
	return false;
}

void *pmulab_list_find(const struct list *list, const char *name)
{
	unsigned int i;

	return locate(list, name, &i) ? (void *)list->item[i] : NULL;
}

void pmulab_list_remove(struct list *list, const char *name)
{
	unsigned int i;

	if (locate(list, name, &i))
		memmove(list->item + i, list->item + i + 1, (--list->n - i) * sizeof(*list->item));
}

int pmulab_list_put(struct draft *draft, struct list *list, const void *item)
{
	unsigned int i;

	if (!item)
		return -ENOMEM;
	if (locate(list, *(const char *const *)item, &i)) {
		list->item[i] = item;
		return 0;
	}
	if (list->n == MAX_ENTRIES)
		return pmulab_fail(E2BIG, "a PMU may have at most %d events or metrics",
				   MAX_ENTRIES);
	if (list->n == list->room) {
		unsigned int room = 2 * list->room + 64;
		const void **larger = pmulab_draft_copy(draft, NULL, room * sizeof(*larger));

		if (!larger)
			return -ENOMEM;
		if (list->n)
			memcpy(larger, list->item, list->n * sizeof(*larger));
		list->item = larger;
		list->room = room;
	}
	memmove(list->item + i + 1, list->item + i, (list->n++ - i) * sizeof(*list->item));
	list->item[i] = item;
	return 0;
}

int pmulab_draft_put_event(struct draft *draft, struct draft_table *table,
			   const struct draft_event *event)
{
	if (!event->name || !event->text)
		return -ENOMEM;
	return pmulab_list_put(draft, &table->events,
			       pmulab_draft_copy(draft, event, sizeof(*event)));
}

static int check_model_name(const char *name)
{
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-");

	if (length && !name[length] && length < sizeof(((struct model *)0)->name))
		return 0;
	return pmulab_fail(
		EINVAL,
		"'%.60s' is no name for a model: it takes up to 39 small letters, digits and dashes",
		name);
}

struct draft_model *pmulab_draft_model(struct draft *draft, const char *name, enum layout layout)
{
	struct draft_model *model = pmulab_list_find(&draft->models, name);
	struct draft_model new = { .layout = layout, .smt = true };

	if (model)
		return model;
	if (check_model_name(name))
		return NULL;
	if (draft->models.n == MAX_MODELS) {
		pmulab_fail(E2BIG, "a catalog holds at most %d models", MAX_MODELS);
		return NULL;
	}
	new.name = pmulab_draft_text(draft, pmulab_word(name));
	model = new.name ? pmulab_draft_copy(draft, &new, sizeof(new)) : NULL;
	return pmulab_list_put(draft, &draft->models, model) ? NULL : model;
}

int pmulab_draft_inherit(struct draft *draft, struct draft_table *table,
			 const struct draft_table *from)
{
	int err = 0;

	if (table->nr_rules + from->nr_rules > MAX_DRIVER_RULES)
		return pmulab_fail(E2BIG, "a PMU may have at most %d rules", MAX_DRIVER_RULES);
	memcpy(table->rules + table->nr_rules, from->rules, from->nr_rules * sizeof(*from->rules));
	table->nr_rules += from->nr_rules;

	for (unsigned int i = 0; i < NR_FIXED; i++)
		if (!table->hardware.twin[i])
			table->hardware.twin[i] = from->hardware.twin[i];
	if (!table->hardware.counters) {
		table->hardware.counters = from->hardware.counters;
		table->hardware.most_counters = from->hardware.most_counters;
	}
	for (unsigned int i = 0; !err && i < from->events.n; i++) {
		const struct draft_event *event = from->events.item[i];

		if (!pmulab_list_find(&table->events, event->name))
			err = pmulab_list_put(draft, &table->events, event);
	}
	return err;
}

struct draft_table *pmulab_draft_table(struct draft *draft, struct draft_model *model,
				       unsigned int t)
{
	const struct draft_model *unknown =
		pmulab_list_find(&draft->models, model->layout == LAYOUT_AMD ? "amd" : "intel");
	const struct draft_table *from = unknown ? unknown->table[t ? PMULAB_CORE_ATOM : 0] : NULL;
	struct draft_table *table = model->table[t];

	if (table)
		return table;
	table = pmulab_draft_copy(draft, NULL, sizeof(*table));
	if (!table || (from && pmulab_draft_inherit(draft, table, from)))
		return NULL;
	if (model->layout == LAYOUT_INTEL) {
		table->hardware.most_counters |= table->hardware.counters;
		table->hardware.counters = LEAST_INTEL_COUNTERS;
	}
	model->table[t] = table;
	return table;
}

int pmulab_draft_add_id(struct draft *draft, const struct id_entry *entry)
{
	if (!draft->ids)
		draft->ids = pmulab_draft_copy(draft, NULL, MAX_IDS * sizeof(*draft->ids));
	if (!draft->ids)
		return -ENOMEM;
	if (draft->nr_ids == MAX_IDS)
		return pmulab_fail(E2BIG, "a catalog holds at most %d ranges of CPU ids", MAX_IDS);
	draft->ids[draft->nr_ids++] = (struct draft_id){ .entry = *entry };
	return 0;
}

static bool matches(const regex_t *regex, const char *text)
{
	regmatch_t match;

	return !regexec(regex, text, 1, &match, 0) && !match.rm_so && !text[match.rm_eo];
}

static uint32_t matching_steppings(const regex_t *regex, unsigned int model, bool try_each)
{
	uint32_t steppings = 0;
	char text[16];

	snprintf(text, sizeof(text), "%X", model);
	if (matches(regex, text))
		return ALL_STEPPINGS;
	for (unsigned int i = 0; try_each && i < 16; i++) {
		snprintf(text, sizeof(text), "%X-%X", model, i);
		steppings |= matches(regex, text) << i;
	}
	return steppings;
}

/* Try every CPU of the family now, so that no program has to compile a pattern as it starts. */
static int add_ranges(struct draft *draft, const regex_t *regex, struct id_entry *entry,
		      bool has_stepping)
{
	struct cpu_id *last = NULL;

	for (unsigned int model = 0; model <= 0xff; model++) {
		uint32_t steppings = matching_steppings(regex, model, has_stepping);
		int err;

		if (last && last->steppings == steppings) {
			last->last_model = model;
			continue;
		}
		last = NULL;
		if (!steppings)
			continue;
		entry->id.first_model = model;
		entry->id.last_model = model;
		entry->id.steppings = steppings;
		err = pmulab_draft_add_id(draft, entry);
		if (err)
			return err;
		last = &draft->ids[draft->nr_ids - 1].entry.id;
	}
	return 0;
}

/* Nested repeats and back-references can make a short pattern take for ever. */
static bool is_tame(const char *pattern)
{
	const char *repeat = strpbrk(pattern, "+*");

	return strlen(pattern) <= MAX_PATTERN && !strpbrk(pattern, "{\\^$") &&
	       !strstr(pattern, ")*") && !strstr(pattern, ")+") &&
	       (!repeat || !strpbrk(repeat + 1, "+*"));
}

int pmulab_draft_add_pattern(struct draft *draft, const char *pattern, const char *model)
{
	struct word rest = pmulab_word(pattern);
	unsigned int first = draft->nr_ids;
	struct id_entry entry = {};
	char any_cpu[32];
	regex_t regex;
	int err = check_model_name(model);

	if (err)
		return err;
	pmulab_next_word(&rest, '-');
	if (rest.text)
		pmulab_next_word(&rest, '-');
	if (rest.text)
		snprintf(any_cpu, sizeof(any_cpu), "%.*s0", (int)(rest.text - pattern), pattern);
	if (rest.text && pmulab_parse_cpu_id(any_cpu, &entry.id) && is_tame(rest.text) &&
	    !regcomp(&regex, rest.text, REG_EXTENDED | REG_ICASE)) {
		stpncpy(entry.model, model, sizeof(entry.model) - 1);
		err = add_ranges(draft, &regex, &entry, strchr(rest.text, '-'));
		regfree(&regex);
	}
	if (err)
		return err;
	if (draft->nr_ids == first)
		return pmulab_fail(
			EINVAL,
			"'%.*s' matches no CPU; an id is as GenuineIntel-6-6A or GenuineIntel-6-(97|9A)",
			MAX_PATTERN, pattern);
	draft->ids[first].pattern = pmulab_draft_text(draft, pmulab_word(pattern));
	return draft->ids[first].pattern ? 0 : -ENOMEM;
}
