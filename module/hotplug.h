/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_HOTPLUG_H
#define PMULAB_HOTPLUG_H

int pmulab_hotplug_init(void);
void pmulab_hotplug_exit(void);

#endif
