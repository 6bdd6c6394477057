/* SPDX-License-Identifier: MIT */
/* Telling what an encoding counts, however it was spelled. */
#ifndef PMULAB_MEASURE_RECOGNIZE_H
#define PMULAB_MEASURE_RECOGNIZE_H

#include <stdbool.h>

#include <pmulab/events.h>

/* Whether @name stands for @event: in any mode, unless it names one */
bool pmulab_event_is(const struct pmulab_cpu *cpu, const struct pmulab_encoding *event,
		     const char *name);

/* Instructions and branches: the same code always gives the same count. */
bool pmulab_event_is_repeatable(const struct pmulab_cpu *cpu, const struct pmulab_encoding *event);

bool pmulab_event_is_cycles(const struct pmulab_cpu *cpu, const struct pmulab_encoding *event);
bool pmulab_event_is_ref_cycles(const struct pmulab_cpu *cpu, const struct pmulab_encoding *event);

#endif
