/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_PROBES_H
#define PMULAB_PROBES_H

int pmulab_probes_init(void);
void pmulab_probes_exit(void);

#endif
