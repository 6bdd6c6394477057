// SPDX-License-Identifier: GPL-2.0
/* A command to count. It writes what a fork costs it, or what a thread costs the kernel. */
#include <string.h>
#include <unistd.h>

#include "bench/crowd.h"
#include "bench/footprint.h"
#include "peer.h"

#define NR_THREADS 2000

static int fork_and_reap(void *unused)
{
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	return pid < 0 || reap(pid);
}

static int gather(void *unused)
{
	crowd_gather(NR_THREADS);
	return 0;
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "fork"))
		return cost_write(cheapest(100, fork_and_reap, NULL));
	return cost_write(cost_per(kernel_growth(gather, NULL), NR_THREADS));
}
