/* SPDX-License-Identifier: MIT */
/* What formulas and passes need to know of this machine. */
#ifndef PMULAB_METRICS_MACHINE_H
#define PMULAB_METRICS_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_PACKAGES 64

/* Get the value of one of perf's literals, such as "#num_cores"; false for no such name. */
bool pmulab_machine_literal(const char *name, double *value);

/* Get the ids of the packages that are online, and return how many there are. */
unsigned int pmulab_machine_packages(unsigned int ids[MAX_PACKAGES]);

/* The first call takes two milliseconds. */
double pmulab_machine_tsc_hz(void);

uint64_t pmulab_machine_now_ns(void);

#endif
