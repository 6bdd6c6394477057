// SPDX-License-Identifier: GPL-2.0
/*
 * usage: nodes ITEMS POLLS EXTRA REGION...
 *
 * Each region handles batches of ITEMS items, at 100 instructions an item, or
 * 101 if EXTRA is 1. POLLS empty polls follow each batch.
 */
#include <pmulab/region.h>
#include <stdlib.h>

#define BATCHES 10

#define HANDLE(items, nops)                                                       \
	({                                                                        \
		unsigned long left = (items);                                     \
		__asm__ volatile("1: .rept " #nops "; nop; .endr; dec %0; jnz 1b" \
				 : "+r"(left)                                     \
				 :                                                \
				 : "cc");                                         \
	})

static void run_node(struct pmulab_region *region, unsigned long items, long polls, int extra)
{
	pmulab_enter(region);
	if (extra)
		HANDLE(items, 99);
	else
		HANDLE(items, 98);
	pmulab_leave(region, items);

	while (polls--) {
		pmulab_enter(region);
		HANDLE(1, 20);
		pmulab_leave(region, 0);
	}
}

int main(int argc, char **argv)
{
	for (int i = 4; i < argc; i++) {
		struct pmulab_region region = PMULAB_REGION(argv[i]);

		for (int batch = 0; batch < BATCHES; batch++)
			run_node(&region, atol(argv[1]), atol(argv[2]), atoi(argv[3]));
	}
	return 0;
}
