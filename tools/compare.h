/* SPDX-License-Identifier: MIT */
/* Judging a result against a baseline. */
#ifndef TOOLS_COMPARE_H
#define TOOLS_COMPARE_H

#include <pmulab/report.h>

#include "baseline.h"

/* From best to worst */
enum verdict {
	PASS,
	TOO_NOISY,
	REGRESSION,
	INCOMPARABLE
};

/* @report has a row for each cost, and a note for each cause of INCOMPARABLE. */
struct comparison {
	struct pmulab_report *report;
	enum verdict verdict;
};

const char *verdict_name(enum verdict verdict);

/* Fail if a limit is malformed or names an event, or a region, that @baseline lacks. */
void validate_limits(const json_t *limits, const struct baseline *baseline);

struct comparison start_comparison(void);
/* The machine and the events, which are known before anything is run */
void compare_conditions(struct comparison *comparison, const struct baseline *old,
			const struct baseline *new);
/* By the limits of @new */
void compare_costs(struct comparison *comparison, const struct baseline *old,
		   const struct baseline *new);

#endif
