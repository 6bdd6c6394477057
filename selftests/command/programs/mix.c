// SPDX-License-Identifier: GPL-2.0
/* usage: mix frontend|memory: do much work with that bottleneck on the emulated PMU. */
#include <sched.h>
#include <string.h>

#include "vm/model.h"

int main(int argc, char **argv)
{
	static const struct model_mix frontend = { { 51, 17, 153, 34, 10, 10, 120, 17 } };
	static const struct model_mix memory = { { 51, 17, 34, 153, 10, 10, 17, 120 } };
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	if (argc != 2 || sched_setaffinity(0, sizeof(here), &here) ||
	    !model_set_mix(strcmp(argv[1], "memory") ? frontend : memory))
		return 1;
	model_jump(1000000000);
	return !model_set_mix(model_default_mix());
}
