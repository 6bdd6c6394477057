/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_REPORT_TEXT_H
#define PMULAB_REPORT_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* Write text as pmulab_escape() gives it, unless @out is NULL. Return its width on a terminal. */
size_t pmulab_put_text(FILE *out, const char *text, unsigned int format);

/* 0, or -errno with a message if something written to @out was lost */
int pmulab_stream_failure(FILE *out);

#endif
