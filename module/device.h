/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_DEVICE_H
#define PMULAB_DEVICE_H

int pmulab_device_init(void);
void pmulab_device_exit(void);

#endif
