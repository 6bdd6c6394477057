/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_MEASURE_REGION_DETOUR_H
#define PMULAB_MEASURE_REGION_DETOUR_H

#include "measure/region-markers.h"

/* The detour of a thread that is attached */
struct pmulab_markers *pmulab_thread_detour(struct pmulab_markers *markers,
					    struct pmulab_region *region, enum detour where);

#endif
