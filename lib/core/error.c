// SPDX-License-Identifier: MIT
/* Each thread's last error message. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include <pmulab/core.h>

#include "core/error.h"

/* Not on the heap: a child of _Fork() may fail too, and must not call malloc(). */
static __thread char message[1024];

const char *pmulab_error(void)
{
	return message[0] ? message : "no error";
}

int pmulab_fail(int code, const char *format, ...)
{
	char text[sizeof(message)];
	va_list args;
	size_t i;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	for (i = 0; text[i]; i++)
		message[i] = iscntrl((unsigned char)text[i]) ? '?' : text[i];
	message[i] = '\0';

	errno = code;
	return -code;
}
