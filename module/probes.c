// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints that we listen to. They are not hooked for each context:
 * hooking patches the kernel's text, and hooking again waits for a grace period.
 */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/suspend.h>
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

enum {
	PROBE_FORK,
	PROBE_EXEC,
	PROBE_EXIT,
	PROBE_MSR,
	NR_PROBES
};

static struct probe {
	const char *name;
	void *function;
	struct tracepoint *point;
	bool hooked; /* under lock_system_sleep() */
} probes[NR_PROBES] = {
	[PROBE_FORK] = { "sched_process_fork", on_fork },
	[PROBE_EXEC] = { "sched_process_exec", on_exec },
	[PROBE_EXIT] = { "sched_process_exit", on_exit },
	[PROBE_MSR] = { "write_msr", on_msr_write },
};

static int hook(struct probe *probe)
{
	int err = -ENOENT;

	if (probe->hooked)
		return 0;
	if (probe->point)
		err = tracepoint_probe_register(probe->point, probe->function, NULL);
	if (err)
		pr_err("cannot listen to the tracepoint %s (%d)\n", probe->name, err);
	probe->hooked = !err;
	return err;
}

static void unhook(struct probe *probe)
{
	if (probe->hooked)
		tracepoint_probe_unregister(probe->point, probe->function, NULL);
	probe->hooked = false;
}

/* Resume writes MSRs before it has per-CPU data again, and dies if that is traced. */
static int sleep_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	switch (action) {
	case PM_SUSPEND_PREPARE:
	case PM_HIBERNATION_PREPARE:
	case PM_RESTORE_PREPARE:
		pmulab_foreign_listen(false);
		unhook(&probes[PROBE_MSR]);
		break;
	case PM_POST_SUSPEND:
	case PM_POST_HIBERNATION:
	case PM_POST_RESTORE:
		pmulab_foreign_listen(!hook(&probes[PROBE_MSR]));
		break;
	}
	return NOTIFY_DONE;
}

static struct notifier_block sleep_notifier = { .notifier_call = sleep_changes };

static void __init match_tracepoint(struct tracepoint *point, void *unused)
{
	unsigned int i;

	for (i = 0; i < NR_PROBES; i++)
		if (!strcmp(point->name, probes[i].name))
			probes[i].point = point;
}

int __init pmulab_probes_init(void)
{
	unsigned int flags = lock_system_sleep(), i;
	int err = register_pm_notifier(&sleep_notifier);

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (i = 0; i < NR_PROBES && !err; i++)
		err = hook(&probes[i]);
	pmulab_foreign_listen(!err);
	unlock_system_sleep(flags);

	if (err)
		pmulab_probes_exit();
	return err;
}

void pmulab_probes_exit(void)
{
	unsigned int flags = lock_system_sleep(), i;

	unregister_pm_notifier(&sleep_notifier);
	for (i = 0; i < NR_PROBES; i++)
		unhook(&probes[i]);
	unlock_system_sleep(flags);
	tracepoint_synchronize_unregister();
}
