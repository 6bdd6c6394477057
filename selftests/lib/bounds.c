// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "bounds.h"
#include "vm/model.h"

bool counts_are_exact(void)
{
	return model_present() && !model_noisy();
}

uint64_t count_bound(uint64_t expected)
{
	return counts_are_exact() ? 0 : 100 + expected / 1000;
}

uint64_t timing_bound(uint64_t expected, uint64_t seen)
{
	return counts_are_exact() ? 0 : (expected > seen ? expected : seen) / 4 * 3;
}

bool is_near(uint64_t expected, uint64_t seen, uint64_t bound)
{
	if ((seen > expected ? seen - expected : expected - seen) <= bound)
		return true;
	fprintf(stderr, "# counted %" PRIu64 ", expected %" PRIu64 " within %" PRIu64 "\n", seen,
		expected, bound);
	return false;
}

bool count_matches(uint64_t expected, uint64_t seen)
{
	return is_near(expected, seen, count_bound(expected));
}

bool timing_matches(uint64_t expected, uint64_t seen)
{
	return is_near(expected, seen, timing_bound(expected, seen));
}
