// SPDX-License-Identifier: MIT
/* Going through a CPU's events, metrics and groups. */
#include <stdlib.h>
#include <string.h>

#include "events/cpu.h"
#include "events/rules.h"

struct listing {
	unsigned int n;
	struct pmulab_event_info event[];
};

static int by_name(const void *first, const void *second)
{
	const struct pmulab_event_info *a = first, *b = second;

	return pmulab_compare_names(a->name, b->name) ?: (int)a->core_types - (int)b->core_types;
}

static int by_kind(const void *first, const void *second)
{
	const struct pmulab_event_info *a = first, *b = second;

	return (int)a->kind - (int)b->kind ?: by_name(a, b);
}

static bool is_listed(const struct pmulab_cpu *cpu, unsigned int t, const struct name_entry *entry)
{
	if (entry->kind == PMULAB_KIND_GENERIC && cpu->model->layout == LAYOUT_INTEL &&
	    !(entry->config & PMULAB_CONFIG_EVENT))
		return pmulab_pseudo_counter(config_umask(entry->config)) & cpu->counters[t];
	return entry->kind < KIND_REFUSED;
}

static void list_table(const struct pmulab_cpu *cpu, unsigned int t, struct listing *listing)
{
	const struct name_entry *entry = image_at(cpu->image, cpu->table[t]->entries.offset);

	for (unsigned int i = 0; i < cpu->table[t]->entries.count; i++, entry++) {
		const char *text = image_string(cpu->image, entry->text);
		bool preset = entry->kind >= PMULAB_KIND_PRESET;

		if (!is_listed(cpu, t, entry))
			continue;
		listing->event[listing->n++] = (struct pmulab_event_info){
			.name = image_string(cpu->image, entry->name),
			.description = preset ? "" : text,
			.formula = preset ? text : "",
			.kind = entry->kind,
			.core_types = 1U << (t == TABLE_UNCORE ? 0 : t),
			.deprecated = entry->deprecated,
		};
	}
}

/* A name that several core types have is listed once. */
static void merge_core_types(struct listing *listing)
{
	struct pmulab_event_info *last = NULL;
	unsigned int n = 0;

	qsort(listing->event, listing->n, sizeof(*last), by_name);
	for (unsigned int i = 0; i < listing->n; i++) {
		const struct pmulab_event_info *event = &listing->event[i];

		if (!last || pmulab_compare_names(last->name, event->name)) {
			last = &listing->event[n++];
			*last = *event;
			continue;
		}
		last->core_types |= event->core_types;
		last->deprecated &= event->deprecated;
		if (event->kind == PMULAB_KIND_DERIVED || event->kind == PMULAB_KIND_NATIVE)
			last->kind = event->kind;
		if (!*last->description)
			last->description = event->description;
	}
	listing->n = n;
}

static const struct listing *get_listing(const struct pmulab_cpu *cpu)
{
	struct listing **shared = (struct listing **)&cpu->listing;
	struct listing *listing = __atomic_load_n(shared, __ATOMIC_ACQUIRE), *other = NULL;
	size_t n = 0;

	if (listing)
		return listing;
	for (unsigned int t = 0; t < NR_TABLES; t++)
		n += cpu->table[t] ? cpu->table[t]->entries.count : 0;
	listing = calloc(1, sizeof(*listing) + n * sizeof(listing->event[0]));
	if (!listing)
		return NULL;
	for (unsigned int t = 0; t < NR_TABLES; t++)
		if (cpu->table[t])
			list_table(cpu, t, listing);
	merge_core_types(listing);
	qsort(listing->event, listing->n, sizeof(listing->event[0]), by_kind);

	if (__atomic_compare_exchange_n(shared, &other, listing, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return listing;
	free(listing);
	return other;
}

int pmulab_event_at(const struct pmulab_cpu *cpu, unsigned int i, struct pmulab_event_info *info)
{
	const struct listing *listing = get_listing(cpu);

	if (!listing || i >= listing->n)
		return 0;
	*info = listing->event[i];
	return 1;
}

static const struct table *core_table(const struct pmulab_cpu *cpu, unsigned int core_type)
{
	return core_type < PMULAB_MAX_CORE_TYPES ? cpu->table[core_type] : NULL;
}

int pmulab_metric_at(const struct pmulab_cpu *cpu, unsigned int core_type, unsigned int i,
		     struct pmulab_metric_info *info)
{
	const struct table *table = core_table(cpu, core_type);
	const struct metric *metrics;

	if (!table || i >= table->metrics.count)
		return 0;
	metrics = image_at(cpu->image, table->metrics.offset);
	pmulab_image_metric(cpu->image, &metrics[i], info);
	return 1;
}

struct metric_key {
	const struct image *image;
	const char *name;
};

static int compare_metric(const void *wanted, const void *candidate)
{
	const struct metric_key *key = wanted;
	const struct metric *metric = candidate;

	return pmulab_compare_names(key->name, image_string(key->image, metric->name));
}

int pmulab_find_metric(const struct pmulab_cpu *cpu, unsigned int core_type, const char *name,
		       struct pmulab_metric_info *info)
{
	const struct table *table = core_table(cpu, core_type);
	struct metric_key key = { cpu->image, name };
	struct word word = pmulab_word(name);
	const struct metric *metric;
	const struct name_entry *entry;
	struct metric preset;

	if (!table)
		return 0;
	entry = pmulab_image_entry(cpu->image, table, word, pmulab_hash_name(word));
	if (entry && (entry->kind == PMULAB_KIND_PRESET || entry->kind == PMULAB_KIND_DERIVED)) {
		preset = (struct metric){ .name = entry->name, .formula = entry->text };
		metric = &preset;
	} else {
		metric = bsearch(&key, image_at(cpu->image, table->metrics.offset),
				 table->metrics.count, sizeof(*metric), compare_metric);
	}
	if (metric)
		pmulab_image_metric(cpu->image, metric, info);
	return !!metric;
}

int pmulab_metric_in_group(const struct pmulab_metric_info *info, const char *group)
{
	for (struct word rest = pmulab_word(info->groups); rest.text && *group;)
		if (pmulab_same_name(pmulab_next_word(&rest, ';'), group))
			return 1;
	return 0;
}

const char *pmulab_metric_group_at(const struct pmulab_cpu *cpu, unsigned int i)
{
	const uint32_t *names = image_at(cpu->image, cpu->model->metric_groups.offset);

	return i < cpu->model->metric_groups.count ? image_string(cpu->image, names[i]) : NULL;
}

int pmulab_power6_group_at(const struct pmulab_cpu *cpu, unsigned int i,
			   struct pmulab_power6_group *group)
{
	const struct power6_group *stored = image_at(cpu->image, cpu->model->power6_groups.offset);

	if (i >= cpu->model->power6_groups.count)
		return 0;
	stored += i;
	group->name = image_string(cpu->image, stored->name);
	for (unsigned int pmc = 0; pmc < PMULAB_POWER6_PMCS; pmc++) {
		struct word name = pmulab_word(image_string(cpu->image, stored->event[pmc]));
		const struct name_entry *entry = pmulab_image_entry(cpu->image, cpu->table[0], name,
								    pmulab_hash_name(name));

		group->event[pmc] = name.text;
		group->code[pmc] = entry ? entry->config : 0;
	}
	group->mmcr0 = stored->mmcr[0];
	group->mmcr1 = stored->mmcr[1];
	group->mmcra = stored->mmcr[2];
	return 1;
}
