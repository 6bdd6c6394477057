/* SPDX-License-Identifier: MIT */
/* A bundle's file, split into statements; see docs/bundles.md. */
#ifndef PMULAB_METRICS_SOURCE_H
#define PMULAB_METRICS_SOURCE_H

#include <stdbool.h>

#include "arena.h"

#define MAX_SOURCE_SIZE 65536
#define MAX_STATEMENTS 1024

enum keyword {
	KEY_END,
	KEY_VERSION,
	KEY_ABOUT,
	KEY_EVENT,
	KEY_TOPDOWN,
	KEY_LET,
	KEY_METRIC,
	KEY_SHARE,
	KEY_OR,
};

struct statement {
	enum keyword keyword;
	unsigned int line;
	const char *name; /* NULL unless it defines one */
	const char *heading;
	const char *unit;
	const char *text; /* the formula or the argument */
};

struct source {
	const char *path;
	const char *about;
	bool shipped; /* so it is known to have no mistakes */
	struct statement *statements; /* up to a KEY_END */
};

/* Find a bundle as &struct pmulab_request says, and split it. */
const struct source *pmulab_source_load(struct arena *arena, const char *name);
const struct source *pmulab_source_shipped(struct arena *arena, const char *name);

/* Split UTF-8 text, in place. */
struct source *pmulab_source_parse(struct arena *arena, const char *path, char *text);

const struct statement *pmulab_source_find(const struct source *source, const char *name);

/* The line of a place in a statement's text */
unsigned int pmulab_source_line(const struct statement *statement, const char *at);

/* Put a file and line before the message, and return -errno. */
int pmulab_source_blame(const struct source *source, unsigned int line);

#endif
