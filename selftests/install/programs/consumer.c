// SPDX-License-Identifier: GPL-2.0
/* Print the instructions and branches that 100,000 more turns of a loop take. */
#include <err.h>
#include <inttypes.h>
#include <pmulab.h>
#include <stdio.h>

static __attribute__((noinline)) void count(struct pmulab *p, unsigned long turns, uint64_t *cost)
{
	uint64_t before[2], after[2];
	int err = pmulab_read(p, before, 2);

	__asm__ __volatile__("1: dec %0; jnz 1b" : "+r"(turns));
	if (err || pmulab_read(p, after, 2))
		errx(1, "%s", pmulab_error());
	cost[0] = after[0] - before[0];
	cost[1] = after[1] - before[1];
}

int main(void)
{
	struct pmulab *p = pmulab_open("instructions,branches");
	uint64_t least[2][2] = { { UINT64_MAX, UINT64_MAX }, { UINT64_MAX, UINT64_MAX } }, cost[2];

	if (!p)
		errx(1, "%s", pmulab_error());

	/* A read that a task switch interrupts is longer, so keep the least of several. */
	for (int run = 0; run < 20; run++) {
		count(p, run % 2 ? 101000 : 1000, cost);
		for (int event = 0; event < 2; event++)
			if (cost[event] < least[run % 2][event])
				least[run % 2][event] = cost[event];
	}
	printf("%" PRIu64 " %" PRIu64 "\n", least[1][0] - least[0][0], least[1][1] - least[0][1]);
	pmulab_close(p);
	return 0;
}
