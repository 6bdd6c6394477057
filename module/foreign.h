/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_FOREIGN_H
#define PMULAB_FOREIGN_H

#include <linux/types.h>

void pmulab_foreign_init(void);
void pmulab_foreign_exit(void);

/* Someone else has written an MSR of this CPU. Any context will do, even an NMI. */
void pmulab_foreign_write(u32 msr);

#endif
