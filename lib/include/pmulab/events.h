/* SPDX-License-Identifier: MIT */
/*
 * The catalog: events, presets and metric formulas by name. It needs no device.
 *
 * In every name, case is ignored and '.', ':', '_' and '-' are alike. Strings
 * that these calls hand out live until pmulab_cpu_close().
 */
#ifndef PMULAB_EVENTS_H
#define PMULAB_EVENTS_H

#include <pmulab/core.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct pmulab_cpu;

/**
 * pmulab_cpu_open() - get the tables of one CPU
 * @model: a name ("icelakex", "p6", "power6"), a CPU id ("GenuineIntel-6-6A"),
 *	or NULL for this machine
 *
 * An imported catalog comes before the built-in one. A CPU that neither has
 * still gets perf's generic names and raw codes.
 *
 * Return: a handle, which threads may share, or NULL.
 */
struct pmulab_cpu *pmulab_cpu_open(const char *model);
void pmulab_cpu_close(struct pmulab_cpu *cpu);

/* The model's name; "intel" or "amd" for a CPU that the tables lack. */
const char *pmulab_cpu_name(const struct pmulab_cpu *cpu);

/* As "GenuineIntel-6-6A-6"; "" for a CPU that was opened by name. */
const char *pmulab_cpu_id(const struct pmulab_cpu *cpu);

/* Bit t is set if the CPU has cores of &enum pmulab_core_type t. */
unsigned int pmulab_cpu_core_types(const struct pmulab_cpu *cpu);

/* "cpu", or "cpu_core", "cpu_atom" or "cpu_lowpower"; NULL for no such cores. */
const char *pmulab_cpu_pmu_name(const struct pmulab_cpu *cpu, unsigned int core_type);

/* 1 if SMT is on. For another machine's CPU, 1 if the model has SMT. */
int pmulab_cpu_smt(const struct pmulab_cpu *cpu);

/* 1 for POWER6, which can be encoded and planned but not counted. */
int pmulab_cpu_is_power6(const struct pmulab_cpu *cpu);

/**
 * pmulab_cpu_pool() - the counters that the model has, for planning with no device
 * @cpu: the CPU
 * @scope: PMULAB_SCOPE_PACKAGE for the uncore, any other for the cores
 * @pool: out: all zero if there is no such PMU
 */
void pmulab_cpu_pool(const struct pmulab_cpu *cpu, unsigned int scope, struct pmulab_pool *pool);

/* The name of the i-th model, built in or imported, or NULL past the last. */
const char *pmulab_model_at(const struct pmulab_cpu *cpu, unsigned int i);

#define PMULAB_MAX_NAME 255 /* characters in an event, with its modifiers */

/* More flags of an encoding. pmulab_countable() refuses both. */
#define PMULAB_NEEDS_PEBS 0x400 /* silicon counts it only while sampling */
#define PMULAB_POWER6 0x800 /* config is a POWER6 code; counter n is PMC n + 1 */

/* These two say which of a fixed counter and its general twin the name is for. */
#define PMULAB_LISTED_FIXED 0x1000
#define PMULAB_LISTED_GENERAL 0x2000

/**
 * pmulab_encode() - turn a name into an encoding
 * @cpu: the CPU
 * @name: one event in any spelling, with its modifiers
 * @encoding: out: for every core type that has the event, unless @name is as
 *	"cpu_atom/.../". Its name is @name itself, not a copy.
 *
 * An event that only a fixed counter or PERF_METRICS counts has perf's
 * pseudo-encoding, with event code 0.
 *
 * Return: 0; -ENOENT for an unknown name, with suggestions or the CPUs that have
 * it; -EDOM for a derived preset or a metric, with its inputs; or -EINVAL.
 */
int pmulab_encode(const struct pmulab_cpu *cpu, const char *name, struct pmulab_encoding *encoding);

/**
 * pmulab_listed_form() - an event as its vendor lists it, for showing to people
 * @encoding: from pmulab_encode()
 * @core_type: an &enum pmulab_core_type
 *
 * An encoding allows both a fixed counter and the general ones where they count
 * the same, so that more sets fit.
 *
 * Return: the form without that twin: INST_RETIRED.ANY has only fixed counter 0.
 */
struct pmulab_form pmulab_listed_form(const struct pmulab_encoding *encoding,
				      unsigned int core_type);

/* Return 0, or -EOPNOTSUPP with the reason why this module cannot count the event. */
int pmulab_countable(const struct pmulab_encoding *encoding);

#define PMULAB_MAX_NAMES 65536 /* events in a list */

/**
 * struct pmulab_names - a list of events, split
 * @n: how many; at least one
 * @name: each as typed, without the spaces around it
 * @group: 0, or the number, from 1, of the braces that each stood in
 */
struct pmulab_names {
	unsigned int n;
	const char **name;
	unsigned int *group;
};

/**
 * pmulab_split_events() - split a list as -e takes it
 * @list: names between commas or line ends. Commas within "cpu/.../" do not
 *	split, "{a,b}:u" is a group, and "@FILE" stands for the list in that file.
 *
 * Return: one block to give to free(), or NULL.
 */
struct pmulab_names *pmulab_split_events(const char *list);

/**
 * pmulab_likelier() - find what a mistyped name meant, one candidate at a time
 * @typed: the name that was not found
 * @best: the result for the candidates so far; at first NULL
 * @name: the next candidate
 *
 * Return: the nearer of @best and @name, or NULL while none is near.
 */
const char *pmulab_likelier(const char *typed, const char *best, const char *name);

/**
 * enum pmulab_event_kind - where a name comes from
 * @PMULAB_KIND_GENERIC: perf's names for every CPU
 * @PMULAB_KIND_NATIVE: the vendor's tables
 * @PMULAB_KIND_ALIAS: a name that only libpfm4, PAPI or VPP has
 * @PMULAB_KIND_PRESET: a PAPI preset that is one event
 * @PMULAB_KIND_DERIVED: a PAPI preset that is a formula; it does not encode
 */
enum pmulab_event_kind {
	PMULAB_KIND_GENERIC,
	PMULAB_KIND_NATIVE,
	PMULAB_KIND_ALIAS,
	PMULAB_KIND_PRESET,
	PMULAB_KIND_DERIVED,
};

/**
 * struct pmulab_event_info - one name of a CPU
 * @name: what pmulab_encode() takes
 * @description: "" unless the catalog was imported
 * @formula: what a preset stands for on the first of @core_types; otherwise ""
 * @kind: an &enum pmulab_event_kind
 * @core_types: bit t is set if core type t has it
 * @deprecated: 1 if the vendor advises against it
 */
struct pmulab_event_info {
	const char *name;
	const char *description;
	const char *formula;
	unsigned int kind;
	unsigned int core_types;
	unsigned int deprecated;
};

/* Get the i-th name, in order of kind and then name. Return 1, or 0 past the last. */
int pmulab_event_at(const struct pmulab_cpu *cpu, unsigned int i, struct pmulab_event_info *info);

/**
 * struct pmulab_metric_info - a formula, in the language of perf's MetricExpr
 * @name: as the vendor or PAPI spells it
 * @formula: over events and other metrics of the same core type
 * @unit: perf's ScaleUnit, as "100%"; or ""
 * @groups: the groups that it is in, between semicolons; or ""
 * @threshold: a formula that is true when the value deserves a look; or ""
 * @description: "" unless the catalog was imported
 */
struct pmulab_metric_info {
	const char *name;
	const char *formula;
	const char *unit;
	const char *groups;
	const char *threshold;
	const char *description;
};

/*
 * Find a core type's metric or PAPI preset, derived or not, by name; or get its
 * i-th metric in order of name. They return 1, or 0 if there is none, and set
 * no message.
 */
int pmulab_find_metric(const struct pmulab_cpu *cpu, unsigned int core_type, const char *name,
		       struct pmulab_metric_info *info);
int pmulab_metric_at(const struct pmulab_cpu *cpu, unsigned int core_type, unsigned int i,
		     struct pmulab_metric_info *info);

/* 1 if the metric is in the group, such as "TopdownL1". */
int pmulab_metric_in_group(const struct pmulab_metric_info *info, const char *group);

/* The name of the CPU's i-th metric group, or NULL past the last. */
const char *pmulab_metric_group_at(const struct pmulab_cpu *cpu, unsigned int i);

#define PMULAB_POWER6_PMCS 6
#define PMULAB_POWER6_MAX_CODES 8

/**
 * pmulab_power6_codes() - every code that counts the same as one code
 * @code: from an encoding
 * @codes: out: @code first, then its alternatives
 *
 * Return: how many.
 */
unsigned int pmulab_power6_codes(uint32_t code, uint32_t codes[PMULAB_POWER6_MAX_CODES]);

/**
 * struct pmulab_power6_group - one of IBM's ready-made sets of six events
 * @name: as "pm_utilization"
 * @event: the name of the event on each PMC
 * @code: the code that pmulab_encode() gives for that name
 * @mmcr0: IBM's value for the register
 * @mmcr1: likewise
 * @mmcra: likewise
 */
struct pmulab_power6_group {
	const char *name;
	const char *event[PMULAB_POWER6_PMCS];
	uint32_t code[PMULAB_POWER6_PMCS];
	uint64_t mmcr0;
	uint64_t mmcr1;
	uint64_t mmcra;
};

/* Get group number i. Return 1, or 0 past the last. */
int pmulab_power6_group_at(const struct pmulab_cpu *cpu, unsigned int i,
			   struct pmulab_power6_group *group);

/**
 * struct pmulab_import - what pmulab_import() is to do, and what it did
 * @path: a Linux pmu-events directory, a checkout of intel/perfmon or a JSON file
 * @model: the CPU that a lone file or folder describes, by name or id; NULL if
 *	it is named after its model
 * @pmu: for a lone file of Intel's for a hybrid CPU: "cpu_core", "cpu_atom" or
 *	"cpu_lowpower"; otherwise NULL
 * @catalog: out: the file that was replaced
 * @nr_models: out: models that were imported
 * @nr_events: out: their events
 * @nr_metrics: out: their metrics
 * @nr_refused: out: events whose encoding could not be recovered
 */
struct pmulab_import {
	const char *path;
	const char *model;
	const char *pmu;
	char catalog[4096];
	unsigned int nr_models;
	unsigned int nr_events;
	unsigned int nr_metrics;
	unsigned int nr_refused;
};

/* Add published tables to the user's catalog, all or nothing. Return 0 or -errno. */
int pmulab_import(struct pmulab_import *import);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_EVENTS_H */
