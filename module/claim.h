/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_CLAIM_H
#define PMULAB_CLAIM_H

#include "uapi/pmulab.h"

int pmulab_claim_get(struct pmulab_refusal *why);
void pmulab_claim_put(void);

/* Counters that the last claim found in use on some CPU */
u64 pmulab_claim_foreign(void);

/* In the CPU's hotplug thread */
void pmulab_claim_cpu_online(void);
void pmulab_claim_cpu_offline(u32 gap);

/* On the one CPU that is left, with interrupts off */
void pmulab_claim_suspend(void);
void pmulab_claim_resume(void);

#endif
