// SPDX-License-Identifier: GPL-2.0
/* Markers and nothing else of pmulab: marked CALLS [fork]. An MPI rank adds 10 calls. */
#include <pmulab.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct pmulab_region work = PMULAB_REGION("work");

static void run(int calls)
{
	while (calls--) {
		pmulab_enter(&work);
		__asm__ volatile(".rept 10\n\tnop\n\t.endr");
		pmulab_leave(&work, 1);
	}
}

int main(int argc, char **argv)
{
	const char *rank = getenv("OMPI_COMM_WORLD_RANK");

	run(atoi(argv[1]) + (rank ? 10 * atoi(rank) : 0));
	if (argc > 2 && !fork()) {
		run(3);
		return 0;
	}
	wait(NULL);
	return chdir("/") ? 1 : 0;
}
