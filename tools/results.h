/* SPDX-License-Identifier: MIT */
/* The parts of their output that stat and topdown share. */
#ifndef TOOLS_RESULTS_H
#define TOOLS_RESULTS_H

#include "job.h"

/* The number for people, or its status as "<not counted>". It is to be freed. */
char *value_for_people(const struct pmulab_value *value);

/* Whether an event is an input of one of the bundle's @values that is impossible */
bool is_suspect(const struct pmulab_bundle *bundle, const struct pmulab_value *values,
		unsigned int event);

/* The number, or null */
json_t *json_number_of(const struct pmulab_value *value);
/* An object of name, value, unit, mode and status; and reason, error and spread if it has them */
json_t *json_value(const struct pmulab_value *value, const char *mode);

/* A document that says what ran, on which CPU model and, given @summary, how that went */
json_t *job_document(const struct job *job, const struct pmulab_cpu *cpu,
		     const struct pmulab_passes_summary *summary);

/* Keep a note for print_notes(), once, and free it. */
void add_note(char *text);
/* The reason, if the value is flagged */
void note_value(const struct pmulab_value *value);
void note_job(const struct job *job, const struct pmulab_passes_summary *summary);
/* Print, each after @prefix, the notes that have not been printed yet. */
void print_notes(FILE *out, const char *prefix);

/* Elapsed time, runs and drift */
void print_summary(FILE *out, const struct job *job, const struct pmulab_passes_summary *summary);

#endif
