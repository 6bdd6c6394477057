// SPDX-License-Identifier: MIT
#include <pmulab/report.h>

#include "events/cpu.h"
#include "measure/recognize.h"

bool pmulab_event_is(const struct pmulab_cpu *cpu, const struct pmulab_encoding *event,
		     const char *name)
{
	struct pmulab_encoding named;
	bool shared = false;

	if (!pmulab_try_encode(cpu, name, &named))
		return false;
	if (named.flags & PMULAB_MODES &&
	    pmulab_mode_name(named.flags) != pmulab_mode_name(event->flags))
		return false;
	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		const struct pmulab_form *a = &event->form[type], *b = &named.form[type];

		if (!a->counters || !b->counters)
			continue;
		if (a->config != b->config || a->extra != b->extra)
			return false;
		shared = true;
	}
	return shared;
}

/* The name that a fixed counter has for each of these has an encoding of its own. */
bool pmulab_event_is_repeatable(const struct pmulab_cpu *cpu, const struct pmulab_encoding *event)
{
	return pmulab_event_is(cpu, event, "instructions") ||
	       pmulab_event_is(cpu, event, "branches") ||
	       pmulab_event_is(cpu, event, "inst_retired.any");
}

bool pmulab_event_is_cycles(const struct pmulab_cpu *cpu, const struct pmulab_encoding *event)
{
	return pmulab_event_is(cpu, event, "cycles") ||
	       pmulab_event_is(cpu, event, "cpu_clk_unhalted.thread") ||
	       pmulab_event_is(cpu, event, "cpu_clk_unhalted.core");
}

bool pmulab_event_is_ref_cycles(const struct pmulab_cpu *cpu, const struct pmulab_encoding *event)
{
	return pmulab_event_is(cpu, event, "ref-cycles") ||
	       pmulab_event_is(cpu, event, "cpu_clk_unhalted.ref_tsc");
}
