/* SPDX-License-Identifier: GPL-2.0 */
/* Pinning and forced migration. CPUs are those that the program was started with. */
#ifndef SELFTESTS_LIB_CPUS_H
#define SELFTESTS_LIB_CPUS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

unsigned int nr_cpus(void);

/* The number of the nth CPU, going round: 0 and 1 differ wherever there are two. */
int nth_cpu(unsigned int n);

/* Move the calling thread to the nth CPU and keep it there. */
void pin(unsigned int n);
void unpin(void);

uint64_t now_ms(void);

/* A thread that keeps moving the one that started it between the first two CPUs */
struct mover {
	pthread_t thread;
	pid_t victim;
	unsigned long moves;
	bool stop;
};

void mover_start(struct mover *mover);
unsigned long mover_moves(const struct mover *mover);
void mover_stop(struct mover *mover);

#endif
