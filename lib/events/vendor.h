/* SPDX-License-Identifier: MIT */
/* The importer: vendors' JSON tables, as Linux and Intel publish them, into a draft. */
#ifndef PMULAB_EVENTS_VENDOR_H
#define PMULAB_EVENTS_VENDOR_H

#include <jansson.h>

#include "events/draft.h"

/* For a file whose events must each name their core type, if the model has several */
#define NO_TABLE (-1)

/*
 * tree.c: a folder with a mapfile, or a Linux tree that holds one. @known, or
 * NULL, names the models of known CPUs. Return 1, 0 for no tree, or -errno.
 */
int pmulab_read_tree(struct draft *draft, const struct image *known, const char *path);

/* tree.c: the model that a lone file or folder is named after, or NULL */
struct draft_model *pmulab_guess_model(struct draft *draft, const char *path);

/* vendor.c: a JSON file, or a folder of them. Events with no Unit go to table @t. */
int pmulab_read_tables(struct draft *draft, struct draft_model *model, int t, const char *path);

/**
 * struct vendor_event - one event of a file
 * @json: its fields
 * @table: its PMU, with what was known before
 * @layout: of that PMU
 * @umask_may_be_lost: the file is Linux's, and the PMU has a second umask
 * @event: in: its name, text and kind; out: the rest. A refusal changes kind and text.
 */
struct vendor_event {
	const json_t *json;
	struct draft_table *table;
	enum layout layout;
	bool umask_may_be_lost;
	struct draft_event event;
};

/* vendor-event.c */
int pmulab_read_encoding(struct vendor_event *v);

/* Get a field as text, trimmed; it is empty if the field is not there. */
int pmulab_vendor_field(const json_t *json, const char *key, struct word *value);

#endif
