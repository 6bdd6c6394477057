/* SPDX-License-Identifier: MIT */
/* Machine code that runs copies of a snippet in a loop, whatever it does to the registers. */
#ifndef TOOLS_HARNESS_H
#define TOOLS_HARNESS_H

#include <stdbool.h>

#include "assemble.h"

/**
 * struct loop_plan - what a loop is made of
 * @init: runs once, before it
 * @body: the snippet
 * @copies: how many more of @body the measured loop has than its baseline
 * @fenced: whether each copy must finish before the next starts
 */
struct loop_plan {
	struct code init;
	struct code body;
	unsigned int copies;
	bool fenced;
};

/* Make the code that the two functions below run, in place of any before. */
void build_loops(const struct loop_plan *plan);

void run_measured_loop(unsigned long rounds);
void run_baseline_loop(unsigned long rounds);

#endif
