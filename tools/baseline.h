/* SPDX-License-Identifier: MIT */
/*
 * A baseline: what a command cost, and on what. The result to compare with one
 * is a baseline too. docs/command.md describes the file.
 */
#ifndef TOOLS_BASELINE_H
#define TOOLS_BASELINE_H

#include <pmulab/core.h>

#include "command.h"

/* The quartiles of one event's runs */
struct cost {
	double low;
	double median;
	double high;
};

/**
 * struct baseline - its parts, as in the file
 * @command: a list of words
 * @machine: from describe_machine()
 * @events: maps each name to its mode and encoding
 * @limits: a list of texts, as --limit takes them
 * @whole: maps each event to its cost in one run; empty for regions only
 * @regions: maps each region to the same, per item
 */
struct baseline {
	json_t *command;
	json_t *machine;
	json_t *events;
	json_t *limits;
	json_t *whole;
	json_t *regions;
};

/* It sorts @runs. */
json_t *json_cost(double *runs, size_t n);
/* Return false unless @costs has a sound cost of @event. */
bool find_cost(const json_t *costs, const char *event, struct cost *cost);

/* What a baseline records of an event */
json_t *json_encoding(const struct pmulab_encoding *encoding);

/* A damaged file is fatal. */
struct baseline load_baseline(const char *path);

/* Fail now if saving would, before time is spent on measuring. */
void require_writable(const char *path);
/* Whatever happens, the file is afterwards the old baseline or the new. */
void save_baseline(const struct baseline *baseline, const char *path);

#endif
