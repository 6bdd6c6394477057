/* SPDX-License-Identifier: MIT */
/* A line that shows a long run is alive. It appears on a terminal only. */
#ifndef TOOLS_PROGRESS_H
#define TOOLS_PROGRESS_H

#include "command.h"

void progress_set(const char *format, ...) PRINTF_LIKE(1, 2);

/* Draw the line if that is due. Return when to call again, as now_ns() would say it. */
uint64_t progress_update(uint64_t now);

void progress_clear(void);

#endif
