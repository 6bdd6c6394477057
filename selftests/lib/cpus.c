// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "cpus.h"

static cpu_set_t allowed;

static __attribute__((constructor)) void find_cpus(void)
{
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "sched_getaffinity");
}

unsigned int nr_cpus(void)
{
	return CPU_COUNT(&allowed);
}

int nth_cpu(unsigned int n)
{
	n %= nr_cpus();
	for (int cpu = 0;; cpu++)
		if (CPU_ISSET(cpu, &allowed) && !n--)
			return cpu;
}

static void pin_thread(pid_t thread, unsigned int n)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(nth_cpu(n), &one);
	if (sched_setaffinity(thread, sizeof(one), &one))
		err(1, "moving to CPU %d", nth_cpu(n));
}

void pin(unsigned int n)
{
	pin_thread(0, n);
}

void unpin(void)
{
	if (sched_setaffinity(0, sizeof(allowed), &allowed))
		err(1, "sched_setaffinity");
}

uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

static void *keep_moving(void *argument)
{
	struct mover *mover = argument;

	unpin();
	while (!__atomic_load_n(&mover->stop, __ATOMIC_RELAXED)) {
		pin_thread(mover->victim, mover->moves % 2);
		__atomic_add_fetch(&mover->moves, 1, __ATOMIC_RELAXED);
		usleep(500);
	}
	return NULL;
}

void mover_start(struct mover *mover)
{
	*mover = (struct mover){ .victim = gettid() };
	if (pthread_create(&mover->thread, NULL, keep_moving, mover))
		errx(1, "no thread for the mover");
}

unsigned long mover_moves(const struct mover *mover)
{
	return __atomic_load_n(&mover->moves, __ATOMIC_RELAXED);
}

void mover_stop(struct mover *mover)
{
	__atomic_store_n(&mover->stop, true, __ATOMIC_RELAXED);
	pthread_join(mover->thread, NULL);
	unpin();
}
