/* SPDX-License-Identifier: GPL-2.0 */
/* Mixes with different bottlenecks, and work that runs under one. */
#ifndef SELFTESTS_TOPDOWN_MIXES_H
#define SELFTESTS_TOPDOWN_MIXES_H

#include "loop.h"
#include "vm/model.h"

enum {
	MEMORY_MIX,
	FRONTEND_MIX,
	RETIRING_MIX,
	NR_MIXES
};

static const struct model_mix mixes[NR_MIXES] = {
	[MEMORY_MIX] = { { 40, 15, 20, 180, 10, 12, 16, 150 } },
	[FRONTEND_MIX] = { { 60, 35, 140, 20, 5, 30, 110, 4 } },
	[RETIRING_MIX] = { { 230, 5, 10, 10, 20, 4, 6, 3 } },
};

/* The mix belongs to a CPU, so the caller stays on one. */
static inline void run_mix(int mix, unsigned long iterations)
{
	model_set_mix(mixes[mix]);
	loop_run(iterations);
	model_set_mix(model_default_mix());
}

#endif
