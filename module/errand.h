/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_ERRAND_H
#define PMULAB_ERRAND_H

#include <linux/cpumask.h>

int pmulab_errand_init(void);
void pmulab_errand_exit(void);

/* Returns the first error. The caller holds the hotplug lock, and keeps other callers out. */
int pmulab_run_on_cpus(const struct cpumask *cpus, int (*function)(void));

#endif
