// SPDX-License-Identifier: MIT
/* The facts that every new report starts with. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <pmulab/events.h>

#include "report/model.h"
#include "report/origin.h"

const char *pmulab_origin_rank(void)
{
	/* Slurm's is last: under mpirun it numbers the launchers, not the ranks. */
	static const char *const names[] = {
		"OMPI_COMM_WORLD_RANK", "PMIX_RANK",	"PMI_RANK",
		"MV2_COMM_WORLD_RANK",	"SLURM_PROCID", NULL,
	};

	for (const char *const *name = names; *name; name++) {
		const char *rank = secure_getenv(*name);

		if (rank && *rank && !rank[strspn(rank, "0123456789")])
			return rank;
	}
	return NULL;
}

struct pmulab_report *pmulab_report_new(const char *kind)
{
	struct pmulab_cpu *cpu = pmulab_cpu_open(NULL);
	struct pmulab_report *report;
	const char *rank = pmulab_origin_rank();
	struct utsname system;
	char text[128];

	if (!cpu)
		return NULL;
	snprintf(text, sizeof(text), "%s (%s)", pmulab_cpu_name(cpu), pmulab_cpu_id(cpu));
	pmulab_cpu_close(cpu);

	report = pmulab_report_create(kind);
	if (!report)
		return NULL;
	pmulab_report_set_fact(report, "cpu", text);
	uname(&system);
	pmulab_report_set_fact(report, "host", system.nodename);
	pmulab_report_set_fact(report, "program", program_invocation_short_name);
	snprintf(text, sizeof(text), "%d", getpid());
	pmulab_report_set_fact(report, "pid", text);
	if (rank)
		pmulab_report_set_fact(report, "rank", rank);
	return report;
}
