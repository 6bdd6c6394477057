/* SPDX-License-Identifier: GPL-2.0 */
/* A context, and a CPU of each core type to move it between. */
#ifndef SELFTESTS_FAMILIES_TOUR_H
#define SELFTESTS_FAMILIES_TOUR_H

#include "family.h"

#define P PMULAB_CORE_MAIN
#define E PMULAB_CORE_ATOM

#define REQUIRE_HYBRID() REQUIRE(is_hybrid(), "a hybrid CPU")

struct tour {
	struct pmulab *handle;
	int cpu[2];
};

static inline struct tour begin_tour(unsigned int type, const char *events)
{
	struct tour tour = { .cpu = { [P] = cpu_of_type(P), [E] = cpu_of_type(E) } };

	move_to(tour.cpu[type]);
	tour.handle = pmulab_open(events);
	return tour;
}

#endif
