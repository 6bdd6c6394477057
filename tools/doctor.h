/* SPDX-License-Identifier: MIT */
/* The examinations that doctor makes beyond reading settings. */
#ifndef TOOLS_DOCTOR_H
#define TOOLS_DOCTOR_H

#include <pmulab/core.h>

#include "command.h"

/* A list of the visible processes with a perf event or our device open: pid, name and uses */
json_t *find_holders(void);

/*
 * Count a known loop on every counter in each mode. Return a list of objects:
 * pmu, counter, event, mode, status ("ok", "wrong" or "skipped"), and either
 * the counts or a reason.
 */
json_t *test_counters(const struct pmulab_caps *caps);

#endif
