/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_RESIDENT_H
#define PMULAB_RESIDENT_H

#include "context.h"

bool pmulab_target_online(enum pmulab_scope scope, unsigned int target);
int pmulab_resident_attach(struct pmulab_context *ctx, struct pmulab_refusal *why);
void pmulab_resident_detach(struct pmulab_context *ctx);

/* In the CPU's hotplug thread */
void pmulab_package_cpu_online(unsigned int cpu);
void pmulab_package_cpu_offline(unsigned int cpu, u32 gap);

/* On the one CPU that is left, with interrupts off */
void pmulab_package_suspend(void);
void pmulab_package_resume(void);

#endif
