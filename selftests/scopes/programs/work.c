// SPDX-License-Identifier: GPL-2.0
/*
 * Commands to count. With address randomisation off, "loop" and "tree" retire
 * the same user instructions each time, however they are scheduled.
 *
 * work loop N	run the loop
 * work tree	forks, execs and 600 threads, none of which waits for another thread
 * work linger	leave a child that waits for the end of its input, then loops
 * work count	count a loop with a handle of its own, and fail if that is wrong
 * work rdpmc	fail if rdpmc is allowed
 */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device.h"
#include "loop.h"
#include "peer.h"

#define NR_BRANCHES 3
#define THREADS_PER_BRANCH 200

static int thread(void *iterations)
{
	loop_run((unsigned long)iterations);
	return 0;
}

/* The first thread leaves before the others. */
static int threads(void)
{
	static char stacks[THREADS_PER_BRANCH][1024] __attribute__((aligned(16)));
	const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;

	for (unsigned long i = 0; i < THREADS_PER_BRANCH; i++)
		if (clone(thread, stacks[i] + sizeof(stacks[i]), flags, (void *)(1000 + 97 * i)) <
		    0)
			return 1;
	return syscall(SYS_exit, 0);
}

static int tree(const char *self)
{
	pid_t children[2 * NR_BRANCHES];
	int failed = 0;

	for (int i = 0; i < 2 * NR_BRANCHES; i++) {
		children[i] = fork();
		if (children[i])
			continue;
		loop_run(50000);
		if (i % 2)
			execl(self, self, "threads", NULL);
		_exit(i % 2);
	}
	for (int i = 0; i < 2 * NR_BRANCHES; i++)
		failed |= reap(children[i]);
	return failed;
}

static int linger(void)
{
	char byte;

	if (!fork() && !read(STDIN_FILENO, &byte, 1))
		loop_run(LOOP_ITERATIONS);
	return 0;
}

static int count(void)
{
	struct pmulab *p = loop_open(NULL);

	return !p || !loop_is_exact(p, 10 * LOOP_ITERATIONS);
}

int main(int argc, char **argv)
{
	const char *job = argc > 1 ? argv[1] : "";

	if (!strcmp(job, "loop") && argc > 2)
		return thread((void *)strtoul(argv[2], NULL, 10));
	if (!strcmp(job, "tree"))
		return tree(argv[0]);
	if (!strcmp(job, "threads"))
		return threads();
	if (!strcmp(job, "linger"))
		return linger();
	if (!strcmp(job, "count"))
		return count();
	if (!strcmp(job, "rdpmc"))
		return may_rdpmc();
	return 2;
}
