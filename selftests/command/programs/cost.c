// SPDX-License-Identifier: GPL-2.0
/*
 * usage: cost ROOT COMMAND...
 *
 * Print the fewest instructions that the whole machine retires, in both
 * rings, while it starts a command under that root and waits for it.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "vm/model.h"

#define RUNS 9

static uint64_t instructions(void)
{
	return model_machine_total(MODEL_USER_INSTRUCTIONS) +
	       model_machine_total(MODEL_KERNEL_INSTRUCTIONS);
}

static uint64_t cost_of_run(char *const *argv)
{
	static char *const environment[] = { "PATH=/usr/bin:/bin", "HOME=/root", NULL };
	uint64_t before = instructions();
	pid_t pid = vfork();
	int status;

	if (!pid) {
		execve(argv[0], argv, environment);
		_exit(1);
	}
	if (waitpid(pid, &status, 0) != pid || status)
		errx(1, "%s failed", argv[0]);
	return instructions() - before;
}

int main(int argc, char **argv)
{
	uint64_t least = UINT64_MAX;

	if (argc < 3 || chroot(argv[1]) || chdir("/"))
		err(1, "no root to run in");
	for (int i = 0; i < RUNS; i++) {
		uint64_t cost = cost_of_run(argv + 2);

		least = MIN(least, cost);
	}
	printf("%" PRIu64 "\n", least);
	return 0;
}
