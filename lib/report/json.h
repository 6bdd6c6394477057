/* SPDX-License-Identifier: MIT */
/* What the writer and the loader of JSON share. */
#ifndef PMULAB_REPORT_JSON_H
#define PMULAB_REPORT_JSON_H

#include <pmulab/report.h>

static const char *const column_kind_names[] = {
	[PMULAB_COLUMN_KEY] = "key",	   [PMULAB_COLUMN_TEXT] = "text",
	[PMULAB_COLUMN_SUM] = "sum",	   [PMULAB_COLUMN_RATIO] = "ratio",
	[PMULAB_COLUMN_NUMBER] = "number",
};

#endif
