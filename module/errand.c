// SPDX-License-Identifier: GPL-2.0
/*
 * Running a function that may sleep in a kernel thread of each CPU.
 *
 * A workqueue would do, but for the real-time thread that spins on a data
 * plane's CPU: it can keep a worker waiting for ever. Our threads outrank it.
 */
#include <linux/completion.h>
#include <linux/cpu.h>
#include <linux/smpboot.h>
#include <uapi/linux/sched/types.h>

#include "errand.h"

struct errand {
	int (*function)(void);
	int err;
	struct completion done;
};

static DEFINE_PER_CPU(struct errand, errands);
static DEFINE_PER_CPU(struct task_struct *, runners);

static void prepare_runner(unsigned int cpu)
{
	struct sched_attr attr = { .sched_policy = SCHED_FIFO, .sched_priority = MAX_RT_PRIO - 1 };

	init_completion(&per_cpu(errands, cpu).done);
	sched_setattr_nocheck(per_cpu(runners, cpu), &attr);
}

static int has_errand(unsigned int cpu)
{
	return !!READ_ONCE(per_cpu(errands, cpu).function);
}

static void run_errand(unsigned int cpu)
{
	struct errand *errand = per_cpu_ptr(&errands, cpu);

	errand->err = xchg(&errand->function, NULL)();
	complete(&errand->done);
}

static struct smp_hotplug_thread runner_threads = {
	.store = &runners,
	.create = prepare_runner,
	.thread_should_run = has_errand,
	.thread_fn = run_errand,
	.thread_comm = "pmulab/%u",
};

int pmulab_run_on_cpus(const struct cpumask *cpus, int (*function)(void))
{
	int cpu, err = 0;

	for_each_cpu(cpu, cpus) {
		xchg(&per_cpu(errands, cpu).function, function);
		wake_up_process(per_cpu(runners, cpu));
	}
	for_each_cpu(cpu, cpus) {
		wait_for_completion(&per_cpu(errands, cpu).done);
		err = err ?: per_cpu(errands, cpu).err;
	}
	return err;
}

int __init pmulab_errand_init(void)
{
	return smpboot_register_percpu_thread(&runner_threads);
}

void pmulab_errand_exit(void)
{
	smpboot_unregister_percpu_thread(&runner_threads);
}
