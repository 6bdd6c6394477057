// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into QEMU, this makes the guest's time pass SLOWDOWN times slower.
 * The debug kernel needs much of a tick to handle one, and on a busy host all.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

#define SLOWDOWN 8
#define NS_PER_SECOND 1000000000

/* QEMU also makes deadlines for real waits from this clock; they must not lie in the past. */
#define HEAD_START_SECONDS 1000000000

static int (*real_clock_gettime)(clockid_t clock, struct timespec *now);

int clock_gettime(clockid_t clock, struct timespec *now)
{
	int64_t ns;

	if (!real_clock_gettime)
		real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
	if (real_clock_gettime(clock, now))
		return -1;
	if (clock != CLOCK_MONOTONIC)
		return 0;

	ns = (now->tv_sec * NS_PER_SECOND + now->tv_nsec) / SLOWDOWN;
	now->tv_sec = HEAD_START_SECONDS + ns / NS_PER_SECOND;
	now->tv_nsec = ns % NS_PER_SECOND;
	return 0;
}
