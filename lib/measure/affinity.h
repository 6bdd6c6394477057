/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_MEASURE_AFFINITY_H
#define PMULAB_MEASURE_AFFINITY_H

#include <sched.h>

#include <pmulab/events.h>

/*
 * On a hybrid, keep of @cpus only those of the first core type that it has, and
 * return that type. Otherwise, or if Linux does not tell, return -1.
 */
int pmulab_keep_one_core_type(const struct pmulab_cpu *cpu, cpu_set_t *cpus);

#endif
