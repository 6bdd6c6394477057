/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that run a job when told to, and sleep in between. */
#ifndef SELFTESTS_BENCH_CROWD_H
#define SELFTESTS_BENCH_CROWD_H

#include "meter.h"

/* It returns once all @n are waiting. A process has one crowd. */
void crowd_gather(unsigned int n);

/* Have each of them run @job, and wait for that. */
void crowd_run(operation *job, void *argument);

#endif
