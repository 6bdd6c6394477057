/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_PROGRAM_H
#define PMULAB_PROGRAM_H

#include "context.h"

int pmulab_get_caps(struct pmulab_caps *caps);
int pmulab_program(struct pmulab_context *ctx, struct pmulab_program *program,
		   const struct pmulab_event *events);
void pmulab_end(struct pmulab_context *ctx);

#endif
