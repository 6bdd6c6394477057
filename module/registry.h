/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_REGISTRY_H
#define PMULAB_REGISTRY_H

#include "context.h"

/* It sets ctx->granted if @wants_grant and privacy allows. */
int pmulab_register(struct pmulab_context *ctx, bool wants_grant, struct pmulab_refusal *why);
void pmulab_unregister(struct pmulab_context *ctx);

/* What other contexts hold against a new one of this scope, in the calling thread */
u64 pmulab_registry_busy(enum pmulab_scope scope, unsigned int target);

#endif
