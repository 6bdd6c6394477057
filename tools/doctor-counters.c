// SPDX-License-Identifier: MIT
/*
 * Each counter counts a loop of known length, and then system calls. User mode
 * must see the first, kernel mode the second, and neither what is the other's.
 */
#include <errno.h>
#include <pmulab/report.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "doctor.h"
#include "machine.h"

#define LOOP_ROUNDS 200000
#define LOOP_INSTRUCTIONS (UINT64_C(2) * LOOP_ROUNDS)
#define SYSTEM_CALLS 100
/* Interrupts add to a count, so a wrong one is tried again. */
#define ATTEMPTS 5

#define ALL_COUNTERS (PMULAB_GENERAL_MASK | PMULAB_FIXED_MASK)

/* What the first fixed counters count. Later ones count kinds of slots. */
static const char *const fixed_events[] = { "instructions", "cycles", "ref-cycles", "slots" };

struct probe {
	unsigned int core_type;
	unsigned int counter;
	unsigned int modes;
	uint64_t loop;
	uint64_t calls;
};

static bool counts_instructions(unsigned int counter)
{
	return counter <= PMULAB_FIXED(0);
}

static const char *event_of(unsigned int counter)
{
	if (counts_instructions(counter))
		return fixed_events[0];
	counter -= PMULAB_FIXED(0);
	return counter < ARRAY_SIZE(fixed_events) ? fixed_events[counter] : "top-down slots";
}

static struct pmulab *open_probe(const struct probe *probe)
{
	struct pmulab_encoding event = { 0 };

	/* A fixed counter takes no event code, and Intel and AMD agree on this one. */
	event.name = event_of(probe->counter);
	event.flags = probe->modes;
	event.form[probe->core_type].counters = PMULAB_BIT(probe->counter);
	event.form[probe->core_type].config = probe->counter < PMULAB_FIXED(0) ? 0xc0 : 0;
	return pmulab_open_raw(&event, 1, NULL);
}

static bool count_work(struct pmulab *context, struct probe *probe)
{
	unsigned long rounds = LOOP_ROUNDS;
	uint64_t totals[3];

	if (pmulab_read(context, &totals[0], 1))
		return false;
	pmulab_fence();
	__asm__ __volatile__("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
	pmulab_fence();
	if (pmulab_read(context, &totals[1], 1))
		return false;
	for (int i = 0; i < SYSTEM_CALLS; i++)
		syscall(SYS_getppid);
	if (pmulab_read(context, &totals[2], 1))
		return false;
	probe->loop = totals[1] - totals[0];
	probe->calls = totals[2] - totals[1];
	return true;
}

/* A system call takes fewer than 40 instructions outside the kernel, and more inside. */
static bool is_right(const struct probe *probe)
{
	uint64_t due = probe->modes & PMULAB_USER ? LOOP_INSTRUCTIONS : 0;
	uint64_t slack = LOOP_INSTRUCTIONS / (probe->modes & PMULAB_KERNEL ? 10 : 200);

	if (probe->counter > PMULAB_SLOTS)
		return probe->loop + probe->calls > 0;
	if (!counts_instructions(probe->counter))
		return probe->loop >= due / 32 && probe->calls >= SYSTEM_CALLS;
	return probe->loop >= due && probe->loop <= due + slack && probe->calls >= SYSTEM_CALLS &&
	       (probe->calls > UINT64_C(40) * SYSTEM_CALLS) == !!(probe->modes & PMULAB_KERNEL);
}

static json_t *run_probe(struct probe *probe)
{
	struct pmulab *context = open_probe(probe);
	bool counted = false, right = false;
	json_t *result;

	if (!context) {
		const char *status = errno == EACCES || errno == EBUSY ? "skipped" : "wrong";

		return json_pack("{s:s, s:o}", "status", status, "reason",
				 json_text(pmulab_error()));
	}
	for (int attempt = 0; attempt < ATTEMPTS && !right; attempt++) {
		counted = count_work(context, probe);
		right = counted && is_right(probe);
	}
	if (counted)
		result = json_pack("{s:s, s:I, s:I, s:b}", "status", right ? "ok" : "wrong", "loop",
				   (json_int_t)probe->loop, "system_calls",
				   (json_int_t)probe->calls, "rdpmc", pmulab_direct(context));
	else
		result = json_pack("{s:s, s:o}", "status", "wrong", "reason",
				   json_text(pmulab_error()));
	pmulab_close(context);
	return result;
}

static bool pin(unsigned int cpu)
{
	cpu_set_t only[MAX_CPUS / CPU_SETSIZE] = {};

	CPU_SET_S(cpu, sizeof(only), only);
	return !sched_setaffinity(0, sizeof(only), only);
}

/* Move to a core of this type, which shows in where the module books our time. */
static bool move_to(unsigned int core_type, uint64_t counters)
{
	struct probe probe = { .core_type = core_type, .modes = PMULAB_USER };
	struct cpu_list online = online_cpus();
	struct pmulab *context = NULL;
	bool found = false;

	for (uint64_t left = counters; left && !context; left &= left - 1) {
		probe.counter = __builtin_ctzll(left);
		context = open_probe(&probe);
	}
	for (unsigned int i = 0; context && !found && i < online.n; i++) {
		struct pmulab_count count;

		found = pin(online.cpus[i]) && !pmulab_reset(context) &&
			!pmulab_read_detail(context, &count, 1) && count.core[core_type].time_ns;
	}
	pmulab_close(context);
	free(online.cpus);
	return found;
}

static void test_core_type(json_t *results, unsigned int core_type, uint64_t counters, bool here)
{
	static const unsigned int modes[] = { PMULAB_USER, PMULAB_KERNEL, PMULAB_MODES };

	for (; counters; counters &= counters - 1) {
		for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
			struct probe probe = { .core_type = core_type,
					       .counter = __builtin_ctzll(counters),
					       .modes = modes[i] };
			char name[16];
			json_t *result = allocated(
				json_pack("{s:s, s:s, s:s, s:s}", "pmu",
					  pmulab_cpu_pmu_name(this_cpu(), core_type) ?: "cpu",
					  "counter", pmulab_counter_name(probe.counter, name),
					  "event", event_of(probe.counter), "mode",
					  pmulab_mode_name(modes[i])));

			json_object_update_new(
				result,
				here ? run_probe(&probe) :
				       json_pack("{s:s, s:s}", "status", "skipped", "reason",
						 "this process may not run on such a core"));
			json_array_append_new(results, result);
		}
	}
}

json_t *test_counters(const struct pmulab_caps *caps)
{
	json_t *results = allocated(json_array());
	unsigned int nr_types = 0;

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
		nr_types += !!caps->core[type].counters;
	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		uint64_t counters = caps->core[type].counters & ALL_COUNTERS;

		if (counters)
			test_core_type(results, type, counters,
				       nr_types == 1 || move_to(type, counters));
	}
	return results;
}
