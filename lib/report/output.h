/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_REPORT_OUTPUT_H
#define PMULAB_REPORT_OUTPUT_H

/*
 * Check now that a report can be saved under @name later. Returns a name for
 * free() that means the same from any working directory, or NULL.
 */
char *pmulab_report_prepare_name(const char *name);

#endif
