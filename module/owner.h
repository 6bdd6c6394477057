/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_OWNER_H
#define PMULAB_OWNER_H

#include "context.h"

/* @end is called, in a worker, for a watched context whose process is gone. */
void pmulab_owner_init(void (*end)(struct pmulab_context *ctx));
void pmulab_owner_exit(void);

void pmulab_owner_watch(struct pmulab_context *ctx);
void pmulab_owner_unwatch(struct pmulab_context *ctx);

/* The calling process has exited, or has called exec. */
void pmulab_owner_leaves(void);

#endif
