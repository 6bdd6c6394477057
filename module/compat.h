/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. Kbuild includes this first in each file. */
#ifndef PMULAB_COMPAT_H
#define PMULAB_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/syscore_ops.h>
#include <linux/workqueue.h>
#include <asm/msr.h>
#ifdef COMPAT_HAS_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifndef CONFIG_PREEMPT_NOTIFIERS
#error "pmulab needs CONFIG_PREEMPT_NOTIFIERS, which comes with KVM"
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

#ifndef native_wrmsrq
#define native_wrmsrq native_wrmsrl
#define native_rdmsrq __rdmsr
#define rdmsrq_safe rdmsrl_safe
#endif

#ifndef COMPAT_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef COMPAT_HAS_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

#ifndef COMPAT_HAS_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef COMPAT_HAS_LEAVE_MM_VOID
#undef leave_mm
#define leave_mm() leave_mm(smp_processor_id())
#endif

#ifdef COMPAT_HAS_EXIT_GROUP_DEAD
#define PROCESS_EXIT_PARAMETERS struct task_struct *task, bool group_dead
#else
#define PROCESS_EXIT_PARAMETERS struct task_struct *task
#endif

#ifdef COMPAT_HAS_SYSCORE
#define SYSCORE_PARAMETERS void *unused
#else
#define SYSCORE_PARAMETERS void

struct syscore {
	const struct syscore_ops *ops;
	struct syscore_ops linked;
};

static inline void register_syscore(struct syscore *syscore)
{
	syscore->linked = *syscore->ops;
	register_syscore_ops(&syscore->linked);
}

static inline void unregister_syscore(struct syscore *syscore)
{
	unregister_syscore_ops(&syscore->linked);
}
#endif

#endif
