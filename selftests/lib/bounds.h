/* SPDX-License-Identifier: GPL-2.0 */
/* How far a count may be from the truth. On the exact model: not at all. */
#ifndef SELFTESTS_LIB_BOUNDS_H
#define SELFTESTS_LIB_BOUNDS_H

#include <stdbool.h>
#include <stdint.h>

/* The emulated PMU, outside its noisy mode */
bool counts_are_exact(void);

/*
 * Silicon and the noisy mode count about one more instruction and branch for
 * each interrupt or page fault. Allow 100 of those, and one per 1,000 events.
 */
uint64_t count_bound(uint64_t expected);

/* Cycles depend on the clock, the caches and the sibling: allow three quarters of the larger. */
uint64_t timing_bound(uint64_t expected, uint64_t seen);

/* Each prints both values where they are too far apart. */
bool is_near(uint64_t expected, uint64_t seen, uint64_t bound);
bool count_matches(uint64_t expected, uint64_t seen);
bool timing_matches(uint64_t expected, uint64_t seen);

#endif
