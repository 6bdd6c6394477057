// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <pthread.h>
#include <sys/resource.h>

#include "crowd.h"

#define STACK_SIZE (256 * 1024)
#define FILES_FOR_EACH 16

static pthread_barrier_t barrier;
static operation *next_job;
static void *next_argument;

static void *member(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		if (next_job(next_argument))
			errx(1, "a thread's job failed");
	}
	return NULL;
}

void crowd_gather(unsigned int n)
{
	rlim_t files = 1024 + n * FILES_FOR_EACH;
	pthread_attr_t attributes;
	pthread_t thread;

	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files, files }))
		err(1, "raising the limit on open files");
	pthread_barrier_init(&barrier, NULL, n + 1);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	while (n--)
		if (pthread_create(&thread, &attributes, member, NULL))
			errx(1, "cannot start a thread");
	pthread_barrier_wait(&barrier);
}

void crowd_run(operation *job, void *argument)
{
	next_job = job;
	next_argument = argument;
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
}
