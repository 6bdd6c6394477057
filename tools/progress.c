// SPDX-License-Identifier: MIT
/*
 * The line stands at the right edge and the cursor stays where it was, so the
 * command's own output is not disturbed.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "child.h"
#include "progress.h"

static char activity[64];
static uint64_t began, due;
static bool drawn;

void progress_set(const char *format, ...)
{
	va_list arguments;

	if (!began) {
		began = now_ns();
		due = is_terminal(stderr) ? began + NS_PER_SECOND : NEVER;
	}
	va_start(arguments, format);
	vsnprintf(activity, sizeof(activity), format, arguments);
	va_end(arguments);
}

/* Not from the background, nor over an editor or a shell that the command runs */
static bool may_draw(void)
{
	struct termios settings;

	return tcgetpgrp(STDERR_FILENO) == getpgrp() && !tcgetattr(STDERR_FILENO, &settings) &&
	       (settings.c_lflag & ICANON);
}

uint64_t progress_update(uint64_t now)
{
	char *line;

	if (!*activity)
		return NEVER;
	if (now < due)
		return due;
	due = now + NS_PER_SECOND;
	if (!may_draw())
		return due;
	line = formatted("[%s, %u s]", activity, (unsigned int)((now - began) / NS_PER_SECOND));
	fprintf(stderr, "\0337\033[K\033[999C\033[%zuD%s%s%s\0338", strlen(line),
		style(stderr, DIM), line, style(stderr, PLAIN));
	fflush(stderr);
	free(line);
	drawn = true;
	return due;
}

void progress_clear(void)
{
	*activity = '\0';
	if (!drawn)
		return;
	fputs("\033[K", stderr);
	fflush(stderr);
	drawn = false;
}
