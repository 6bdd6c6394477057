/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_CONTROL_H
#define PMULAB_CONTROL_H

#include "context.h"

int pmulab_set_running(struct pmulab_context *ctx, bool running);
int pmulab_select(struct pmulab_context *ctx, unsigned long set);
int pmulab_reset(struct pmulab_context *ctx);
int pmulab_read(struct pmulab_context *ctx, u64 *totals, unsigned int n);
int pmulab_read_detail(struct pmulab_context *ctx, struct pmulab_detail *detail);

#endif
