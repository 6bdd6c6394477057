/* SPDX-License-Identifier: GPL-2.0 */
/* Linux's perf as a second opinion. It cannot count while a context holds the claim. */
#ifndef SELFTESTS_LIB_REFERENCE_H
#define SELFTESTS_LIB_REFERENCE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* A pinned event of this thread, in PMULAB_USER and PMULAB_KERNEL modes; a descriptor or -errno. */
int perf_open(uint32_t type, uint64_t config, uint32_t modes);

/* The same for the commands that this thread starts, from their exec, as "perf stat" does it */
int perf_open_command(uint32_t type, uint64_t config, uint32_t modes);

/* The test ends if the event has no count. */
uint64_t perf_read(int fd);

/* What a user-mode event counts in loop_run(iterations); 0 or -errno. */
int perf_measure_loop(uint32_t type, uint64_t config, unsigned long iterations, uint64_t *count);

/* Whether perf opens an event at this moment, and counts a loop rightly with it */
bool perf_counts(void);

/* Whether something keeps perf from opening a hardware event */
bool perf_is_locked_out(void);

#endif
