/* SPDX-License-Identifier: MIT */
/*
 * A catalog while it is being put together. All its memory goes with
 * pmulab_draft_free(), and it may point into an image until then.
 */
#ifndef PMULAB_EVENTS_DRAFT_H
#define PMULAB_EVENTS_DRAFT_H

#include "events/image.h"

#define MAX_MODELS 1024
#define MAX_IDS 8192
#define MAX_ENTRIES 30000 /* names in a table, and likewise metrics */
#define MAX_DRIVER_RULES 64

/* Pointers to structures that begin with their name, sorted by it. They never change. */
struct list {
	const void **item;
	unsigned int n;
	unsigned int room;
};

/* As &struct name_entry. @is_new marks those that this run has read from a vendor's file. */
struct draft_event {
	const char *name;
	const char *text;
	uint64_t config;
	uint64_t extra;
	struct needs needs;
	unsigned int kind;
	bool deprecated;
	bool is_new;
};

struct draft_metric {
	struct pmulab_metric_info info;
	bool is_new;
};

struct draft_table {
	struct hardware hardware;
	struct list events;
	struct list metrics;
	struct rule rules[MAX_DRIVER_RULES];
	unsigned int nr_rules;
};

struct draft_group {
	const char *name;
	const char *event[PMULAB_POWER6_PMCS];
	uint64_t mmcr[3];
	struct draft_group *next;
};

/* Only models with @is_kept are packed. The others are there to be built on. */
struct draft_model {
	const char *name;
	enum layout layout;
	bool smt;
	bool is_kept;
	bool is_new;
	struct draft_table *table[NR_TABLES];
	struct draft_group *groups;
};

/* @pattern stands in the first of the ranges that it came to. */
struct draft_id {
	struct id_entry entry;
	const char *pattern;
};

struct draft {
	struct list models;
	struct draft_id *ids;
	unsigned int nr_ids;
	struct block *blocks;
};

/* What returns a pointer returns NULL on failure, and the rest -errno, with a message. */
void *pmulab_draft_copy(struct draft *draft, const void *data, size_t size);
char *pmulab_draft_text(struct draft *draft, struct word text);
void pmulab_draft_free(struct draft *draft);

void *pmulab_list_find(const struct list *list, const char *name);
void pmulab_list_remove(struct list *list, const char *name);

/* Add @item, in place of any with the same name. */
int pmulab_list_put(struct draft *draft, struct list *list, const void *item);

/* The same with a copy of @event, whose strings must last */
int pmulab_draft_put_event(struct draft *draft, struct draft_table *table,
			   const struct draft_event *event);

/* Find a model or a table, or add it. A new table starts as its vendor's unknown CPU's. */
struct draft_model *pmulab_draft_model(struct draft *draft, const char *name, enum layout layout);
struct draft_table *pmulab_draft_table(struct draft *draft, struct draft_model *model,
				       unsigned int t);

/* Add @from's rules after @table's own, its twins, and its names that are still missing. */
int pmulab_draft_inherit(struct draft *draft, struct draft_table *table,
			 const struct draft_table *from);

/* Say which model has a range of CPUs, or those that a mapfile's pattern matches. */
int pmulab_draft_add_id(struct draft *draft, const struct id_entry *entry);
int pmulab_draft_add_pattern(struct draft *draft, const char *pattern, const char *model);

/* pack.c: the caller frees the image. */
int pmulab_pack(struct draft *draft, struct image **image);

/* unpack.c: its models replace those of the same name; ids are left to the caller. */
int pmulab_unpack(struct draft *draft, const struct image *image, bool keep);

/*
 * learn.c: what each code needs, by the driver's rules and the named events, in
 * the order of &struct code. Return how many there are.
 */
int pmulab_learn_codes(struct draft *draft, const struct draft_table *table, enum layout layout,
		       struct rule **codes);

#endif
