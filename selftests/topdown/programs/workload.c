// SPDX-License-Identifier: GPL-2.0
/* workload MIX: a command that spends nearly all its time under one of the mixes */
#include <stdlib.h>

#include "../mixes.h"
#include "cpus.h"

int main(int argc, char **argv)
{
	pin(0);
	run_mix(argc > 1 ? atoi(argv[1]) % NR_MIXES : 0, 10000000);
	return 0;
}
