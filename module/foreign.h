/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_FOREIGN_H
#define PMULAB_FOREIGN_H

#include <linux/types.h>

void pmulab_foreign_init(void);
void pmulab_foreign_exit(void);

/* Someone else has written an MSR of this CPU. Any context will do, even an NMI. */
void pmulab_foreign_write(u32 msr);

/* Whether such writes are reported from now on */
void pmulab_foreign_listen(bool on);

/* A CPU that is set quiet stays so until someone else may have written to its PMU. */
void pmulab_foreign_set_quiet(int cpu, bool is_quiet);
bool pmulab_foreign_quiet(int cpu);

#endif
