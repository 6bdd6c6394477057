// SPDX-License-Identifier: GPL-2.0
/*
 * Other writers of our registers, such as /dev/cpu/N/msr and perf's late wipe.
 *
 * A reader that uses rdpmc never enters the kernel, so its page must be blocked
 * before it runs again; and a counter's value alone does not show a write.
 */
#include <linux/irq_work.h>

#include "foreign.h"
#include "tally.h"

static bool listening;
static DEFINE_PER_CPU(bool, quiet);
static DEFINE_PER_CPU(atomic64_t, overwritten);
static DEFINE_PER_CPU(struct irq_work, audit_work);

static void audit_this_cpu(struct irq_work *work)
{
	pmulab_station_audit(this_cpu_ptr(&pmulab_cpu_station),
			     atomic64_xchg(this_cpu_ptr(&overwritten), 0));
}

/* The audit waits for interrupts to be on: perf may be about to undo its write. */
void pmulab_foreign_write(u32 msr)
{
	u64 counter;

	if (!pmu_decode_msr(msr, &counter))
		return;

	preempt_disable();
	this_cpu_write(quiet, false);
	if (!list_empty(&this_cpu_ptr(&pmulab_cpu_station)->tallies)) {
		atomic64_or(counter, this_cpu_ptr(&overwritten));
		irq_work_queue(this_cpu_ptr(&audit_work));
	}
	preempt_enable();
}

void pmulab_foreign_listen(bool on)
{
	int cpu;

	for_each_possible_cpu(cpu)
		pmulab_foreign_set_quiet(cpu, false);
	smp_store_release(&listening, on); /* pairs with pmulab_foreign_quiet() */
}

void pmulab_foreign_set_quiet(int cpu, bool is_quiet)
{
	WRITE_ONCE(per_cpu(quiet, cpu), is_quiet);
}

bool pmulab_foreign_quiet(int cpu)
{
	/* Pairs with pmulab_foreign_listen(). */
	return smp_load_acquire(&listening) && READ_ONCE(per_cpu(quiet, cpu));
}

void __init pmulab_foreign_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(audit_work, cpu) = IRQ_WORK_INIT_HARD(audit_this_cpu);
}

void pmulab_foreign_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&audit_work, cpu));
}
