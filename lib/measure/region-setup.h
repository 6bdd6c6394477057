/* SPDX-License-Identifier: MIT */
/* What regions are to count and how, worked out from the options. */
#ifndef PMULAB_MEASURE_REGION_SETUP_H
#define PMULAB_MEASURE_REGION_SETUP_H

#include <stdbool.h>

#include <pmulab/bundle.h>
#include <pmulab/events.h>
#include <pmulab/region.h>

struct region_setup {
	struct pmulab_cpu *cpu;
	struct pmulab_bundle *bundle;
	char *bundle_name;
	char *output;
	const char *per_thread; /* why the markers read no events; NULL if they do */
	unsigned int nr_events;
	unsigned int nr_distributions; /* for the first events */

	/* In the order in which they are opened and read */
	struct pmulab_encoding events[PMULAB_MAX_EVENTS];
	unsigned int in_bundle[PMULAB_MAX_EVENTS];
	bool repeatable[PMULAB_MAX_EVENTS]; /* the same code always gives the same count */
};

/* Fill a zeroed @setup, which needs releasing either way. Returns 0 or -errno. */
int pmulab_region_setup(struct region_setup *setup, const struct pmulab_region_options *options);
void pmulab_region_setup_release(struct region_setup *setup);

#endif
