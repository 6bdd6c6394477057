/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_TASK_H
#define PMULAB_TASK_H

#include "context.h"

enum link_role {
	LINK_COUNTS, /* the task is counted */
	LINK_AWAITS_EXEC, /* it will be from its next exec */
	LINK_LAUNCHES, /* the processes that it starts will be */
	LINK_READS, /* it reads a CPU scope's page */
};

struct task_link;

/* @orphaned is called, in a worker, for a context whose last task is gone. */
void pmulab_task_init(void (*orphaned)(struct pmulab_context *ctx));
void pmulab_task_exit(void);

/* What the calling task does. Commands do not follow it into a @secret program. */
void pmulab_task_forks(struct task_struct *child);
void pmulab_task_execs(bool secret);
void pmulab_task_exits(void);

/* Allocating apart from attaching leaves nothing to undo once a context counts. */
struct task_link *pmulab_link_new(void);
void pmulab_link_attach(struct task_link *link, struct pmulab_context *ctx, enum link_role role);
void pmulab_unlink_ended(void);

unsigned int pmulab_task_companions(enum pmulab_scope scope, struct pmulab_context **contexts,
				    unsigned int room);

#endif
