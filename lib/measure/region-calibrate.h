/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_MEASURE_REGION_CALIBRATE_H
#define PMULAB_MEASURE_REGION_CALIBRATE_H

#include "measure/region-markers.h"

/*
 * Price the calling thread's markers and detours, measuring them if it is the first
 * with its reader, and keep its sums right. Needs the lock. Returns false without memory.
 */
bool pmulab_calibrate(struct region_thread *thread);

/* Undo what a calibration did to force a detour. */
void pmulab_calibration_mend(struct region_thread *thread);

#endif
