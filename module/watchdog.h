/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_WATCHDOG_H
#define PMULAB_WATCHDOG_H

#include <linux/types.h>

int pmulab_watchdog_init(void);
void pmulab_watchdog_exit(void);

/* Both may wait for the CPU hotplug lock. The caller serializes. */
bool pmulab_watchdog_pause(void);
void pmulab_watchdog_resume(void);

#endif
