// SPDX-License-Identifier: GPL-2.0
/* Write the cost from main() to a first count of the named events, with pmulab or with PAPI. */
#include <string.h>

#include "bench/meter.h"

#ifdef WITH_PAPI
#include <papi.h>

static int count(char *names)
{
	long long totals[32];
	int set = PAPI_NULL, error;

	error = PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT;
	error = error ?: PAPI_create_eventset(&set);
	while (!error && names)
		error = PAPI_add_named_event(set, strsep(&names, ","));
	return error ?: PAPI_start(set) ?: PAPI_read(set, totals);
}
#else
#include <pmulab.h>

static int count(char *names)
{
	struct pmulab *p = pmulab_open(names);
	uint64_t totals[PMULAB_MAX_EVENTS];

	return !p || pmulab_read(p, totals, pmulab_nr_events(p));
}
#endif

int main(int argc, char **argv)
{
	struct cost cost;
	int error;

	meter_start();
	error = count(argv[1]);
	cost = meter_stop();
	return error || cost_write(cost);
}
