/* SPDX-License-Identifier: MIT */
/* One writer for each format. They return 0 or -errno; the caller checks the stream. */
#ifndef PMULAB_REPORT_FORMATS_H
#define PMULAB_REPORT_FORMATS_H

#include <math.h>

#include "report/model.h"

int pmulab_report_write_table(const struct pmulab_report *report, FILE *out, unsigned int format);
int pmulab_report_write_csv(const struct pmulab_report *report, FILE *out);
int pmulab_report_write_json(const struct pmulab_report *report, FILE *out);

/* Whether a number is to be written with every digit and no point */
static inline bool is_whole(long double value)
{
	return fabsl(value) < 0x1p63L && value == (long long)value;
}

#endif
