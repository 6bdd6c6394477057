/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_EVENTS_FILE_H
#define PMULAB_EVENTS_FILE_H

#include "events/name.h"

/* Read a file or a pipe of at most @limit bytes, less any byte-order mark. Free *@text. */
int pmulab_read_text(const char *path, size_t limit, char **text);

/* Take a line off @rest, whichever way it ends; the text of @rest is NULL after the last. */
struct word pmulab_next_line(struct word *rest);

#endif
