/* SPDX-License-Identifier: MIT */
/* How list, encode and plan show an event and its counters. */
#ifndef TOOLS_ENCODING_H
#define TOOLS_ENCODING_H

#include <pmulab.h>

#include "command.h"

#define CPU_OPTION_HELP "a name from 'list --kind cpus' or a CPU id; default: this machine"

/* NULL is this machine. The program ends if there is no such model. */
struct pmulab_cpu *open_cpu(const char *model);

/* The program ends on a malformed list. The result is for free(). */
struct pmulab_names *split_events(const char *text);

/* A document with the CPU's name */
json_t *new_cpu_document(const struct pmulab_cpu *cpu);

/* Say so if the CPU is one that the module cannot count. */
void warn_if_uncountable(const struct pmulab_cpu *cpu);

/* As a string, because many readers of JSON keep only 53 bits of a number */
json_t *json_hex(uint64_t value);

/* POWER6's counters go by IBM's numbers, from 1. */
const char *counter_label(const struct pmulab_cpu *cpu, unsigned int counter, char label[16]);

/* The scope whose counters the event uses */
unsigned int scope_of(const struct pmulab_encoding *encoding);

/* The fields of "pmulab encode --json" */
json_t *describe_encoding(const struct pmulab_cpu *cpu, const struct pmulab_encoding *encoding);

/* The raw spelling and the counters: a line for each core type, later ones indented. */
void print_encoding(const struct pmulab_cpu *cpu, const struct pmulab_encoding *encoding,
		    int indent);

/* Print a name in a column of this width. */
void print_padded(const char *name, int width);

#endif
