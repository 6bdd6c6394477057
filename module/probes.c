// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints that we listen to. They stay hooked from load to unload:
 * hooking patches the kernel's text, and hooking again waits for a grace period.
 */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>

#include "foreign.h"
#include "grant.h"
#include "owner.h"
#include "probes.h"
#include "task.h"

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	if (child->mm && child->mm != parent->mm)
		pmulab_grant_forget(child->mm);
	pmulab_task_forks(child);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	/* Counts tell what a program does, so they stop where ptrace would. */
	pmulab_task_execs(bprm->secureexec || bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP);
	pmulab_owner_leaves();
}

static void on_exit(void *data, PROCESS_EXIT_PARAMETERS)
{
	pmulab_task_exits();
	if (!atomic_read(&current->signal->live))
		pmulab_owner_leaves();
}

static void on_msr_write(void *data, u32 msr, u64 value, int failed)
{
	if (!failed)
		pmulab_foreign_write(msr);
}

static struct probe {
	const char *name;
	void *function;
	struct tracepoint *point;
} probes[] __ro_after_init = {
	{ "sched_process_fork", on_fork },
	{ "sched_process_exec", on_exec },
	{ "sched_process_exit", on_exit },
	{ "write_msr", on_msr_write },
};

static void __init match_tracepoint(struct tracepoint *point, void *unused)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(probes); i++)
		if (!strcmp(point->name, probes[i].name))
			probes[i].point = point;
}

static void unhook_first(unsigned int n)
{
	while (n--)
		tracepoint_probe_unregister(probes[n].point, probes[n].function, NULL);
	tracepoint_synchronize_unregister();
}

int __init pmulab_probes_init(void)
{
	unsigned int i;

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		int err = -ENOENT;

		if (probes[i].point)
			err = tracepoint_probe_register(probes[i].point, probes[i].function, NULL);
		if (err) {
			pr_err("cannot hook the tracepoint %s (%d)\n", probes[i].name, err);
			unhook_first(i);
			return err;
		}
	}
	return 0;
}

void pmulab_probes_exit(void)
{
	unhook_first(ARRAY_SIZE(probes));
}
