// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include "measure/affinity.h"

/* The kernel lists them as "0-7,16". */
static void read_cpus(const char *pmu, cpu_set_t *cpus)
{
	char text[4096], *at;
	FILE *file;

	CPU_ZERO(cpus);
	snprintf(text, sizeof(text), "/sys/bus/event_source/devices/%s/cpus", pmu);
	file = fopen(text, "re");
	if (!file)
		return;
	at = fgets(text, sizeof(text), file);
	fclose(file);

	while (at && *at >= '0') {
		unsigned long first = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;

		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, cpus);
		at = *at == ',' ? at + 1 : NULL;
	}
}

int pmulab_keep_one_core_type(const struct pmulab_cpu *cpu, cpu_set_t *cpus)
{
	if (__builtin_popcount(pmulab_cpu_core_types(cpu)) < 2)
		return -1;

	for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		const char *pmu = pmulab_cpu_pmu_name(cpu, type);
		cpu_set_t of_type;

		if (!pmu)
			continue;
		read_cpus(pmu, &of_type);
		CPU_AND(&of_type, &of_type, cpus);
		if (CPU_COUNT(&of_type)) {
			*cpus = of_type;
			return type;
		}
	}
	return -1;
}
