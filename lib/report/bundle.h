/* SPDX-License-Identifier: MIT */
/* A bundle's events and formulas as columns of a report. */
#ifndef PMULAB_REPORT_BUNDLE_H
#define PMULAB_REPORT_BUNDLE_H

#include <stdbool.h>

#include <pmulab/bundle.h>
#include <pmulab/events.h>
#include <pmulab/report.h>

#define BLANK_CELL ((struct pmulab_cell){ .status = PMULAB_UNDEFINED })

/* Set the fact "mode". */
void pmulab_report_set_modes(struct pmulab_report *report, const struct pmulab_bundle *bundle);

/* Whether event @i is asked for itself, and not just as the input of a formula */
bool pmulab_event_is_column(const struct pmulab_bundle *bundle, unsigned int i);

/* Add a column for event @i, named as the event and then @suffix. */
void pmulab_report_add_event(struct pmulab_report *report, const struct pmulab_bundle *bundle,
			     unsigned int i, const char *suffix, struct pmulab_heading heading);

/*
 * Add a column for the bundle's column @i. Returns false if it adds none: for a
 * plain event, or what the report shows already.
 */
bool pmulab_report_add_formula(struct pmulab_report *report, const struct pmulab_cpu *cpu,
			       const struct pmulab_bundle *bundle, unsigned int i);

#endif
