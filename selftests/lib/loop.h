/* SPDX-License-Identifier: GPL-2.0 */
/* A loop of known length, and ways to count nothing but that loop. */
#ifndef SELFTESTS_LIB_LOOP_H
#define SELFTESTS_LIB_LOOP_H

#include <pmulab/core.h>
#include <stdbool.h>

#define LOOP_ITERATIONS 200000UL

/* Retire 2n instructions, n of them branches. n must not be 0. */
static inline __attribute__((always_inline)) void loop_run(unsigned long n)
{
	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(n) : : "cc", "memory");
}

/* Fill in n totals, and return 0 or -errno. */
typedef int loop_reader(void *source, uint64_t *totals, unsigned int n);

/*
 * What n events count in so many iterations. The cost of the reads is taken
 * out, so it must be the same each time. Returns 0 or the reader's error.
 */
int loop_measure_with(loop_reader *reader, void *source, unsigned long iterations, uint64_t *counts,
		      unsigned int n);

/* The same with pmulab_read(), and with PMULAB_READ on a descriptor. */
int loop_measure(struct pmulab *p, unsigned long iterations, uint64_t *counts, unsigned int n);
int loop_measure_fd(int fd, unsigned long iterations, uint64_t *counts, unsigned int n);

/* The events "instructions" and "branches" of this CPU, free to take any general counter. */
void loop_events(struct pmulab_encoding events[2], uint32_t modes);

/* Open those two in user mode. NULL options mean this thread. */
struct pmulab *loop_open(const struct pmulab_options *options);

/* Whether a handle with those first two events counts the loop within count_bound(). */
bool loop_is_exact(struct pmulab *p, unsigned long iterations);

#endif
