/* SPDX-License-Identifier: MIT */
/* Measuring what a command and its regions cost, for a baseline. */
#ifndef TOOLS_COSTS_H
#define TOOLS_COSTS_H

#include "baseline.h"

struct trial {
	char **command;
	struct pmulab_encoding *events;
	unsigned int nr_events;
	unsigned int runs;
	bool wait;
};

/* An event's name as baselines and reports spell it, to be freed */
char *key_of(const struct pmulab_encoding *event);

/*
 * They give those parts of a &struct baseline. A run that fails, or a count
 * that is incomplete, is fatal.
 */
json_t *measure_whole(const struct trial *trial);
json_t *measure_regions(const struct trial *trial);

#endif
