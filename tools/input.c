// SPDX-License-Identifier: MIT
/* Reading the files that users write. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

#define MAX_MEGABYTES 128
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

char *read_text(const char *path)
{
	FILE *in = strcmp(path, "-") ? fopen(path, "re") : stdin, *copy;
	size_t size, total = 0, length;
	char block[BUFSIZ], *text;

	if (!in)
		fail("cannot read %s: %s", path, strerror(errno));
	copy = allocated(open_memstream(&text, &size));
	while ((length = fread(block, 1, sizeof(block), in))) {
		size_t mark = strlen(BYTE_ORDER_MARK);

		if (memchr(block, '\0', length))
			fail("%s has NUL bytes: it is not text, or it needs saving as UTF-8", path);
		if (total || length < mark || memcmp(block, BYTE_ORDER_MARK, mark))
			mark = 0;
		total += length;
		if (total > (size_t)MAX_MEGABYTES << 20)
			fail("%s is larger than %d MB", path, MAX_MEGABYTES);
		fwrite(block + mark, 1, length - mark, copy);
	}
	if (ferror(in))
		fail("cannot read %s: %s", path, strerror(errno));
	if (fclose(copy))
		fail("out of memory");
	if (in != stdin)
		fclose(in);
	return text;
}
