/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's memory, which only a guest with nothing else to do can weigh. */
#ifndef SELFTESTS_BENCH_FOOTPRINT_H
#define SELFTESTS_BENCH_FOOTPRINT_H

#include "meter.h"

/* How much it grows while @run runs. Memory that others are freeing is waited for. */
struct cost kernel_growth(operation *run, void *argument);

#endif
