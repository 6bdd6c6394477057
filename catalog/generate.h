/* SPDX-License-Identifier: MIT */
/* What "make catalog" adds to Linux's tables. */
#ifndef CATALOG_GENERATE_H
#define CATALOG_GENERATE_H

#include "facts.h"

const char *path_in(struct draft *draft, const char *folder, const char *name);

/* libpfm4.c: add the names that only it has, and list where it disagrees. */
void add_libpfm4(struct draft *draft, const char *differences_path);

/* libpfm4.c: fill in an event's config and extra value. Return NULL, or why not. */
const char *libpfm4_encode(const char *pmu, const char *name, struct draft_event *event);

/* libpfm4-amd.c: set the field and flags of a unit mask of the table's i-th event. */
void describe_amd_umask(const void *table, int i, const char *name, struct draft_event *event);

/* power6.c and power6-groups.c */
void add_power6(struct draft *draft);
void add_power6_groups(struct draft *draft, struct draft_model *model);

/* aliases.c and presets.c: PAPI's, and the supplement's */
void add_aliases(struct draft *draft, const char *supplement, const char *papi);
void add_presets(struct draft *draft, const char *supplement, const char *papi);

#endif
