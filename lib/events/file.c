// SPDX-License-Identifier: MIT
/* Text files as editors save them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "events/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static int read_all(FILE *file, const char *path, size_t limit, char **text, size_t *length)
{
	for (size_t room = BUFSIZ; !feof(file); room *= 2) {
		char *larger = realloc(*text, room + 1);

		if (!larger)
			return pmulab_fail(ENOMEM, "out of memory");
		*text = larger;
		*length += fread(*text + *length, 1, room - *length, file);
		larger[*length] = '\0';
		if (ferror(file))
			return pmulab_fail(errno, "cannot read %s: %m", path);
		if (strlen(*text) < *length)
			return pmulab_fail(EINVAL, "%s is UTF-16, or not text; save it as UTF-8",
					   path);
		if (*length > limit)
			return pmulab_fail(EFBIG, "%s is larger than %zu MiB", path, limit >> 20);
	}
	if (*length >= 3 && !memcmp(*text, BYTE_ORDER_MARK, 3))
		memmove(*text, *text + 3, *length - 2);
	return 0;
}

int pmulab_read_text(const char *path, size_t limit, char **text)
{
	FILE *file = fopen(path, "re");
	size_t length = 0;
	int err;

	*text = NULL;
	if (!file)
		return pmulab_fail(errno, "cannot read %s: %m", path);
	err = read_all(file, path, limit, text, &length);
	fclose(file);
	if (err) {
		free(*text);
		*text = NULL;
	}
	return err;
}

struct word pmulab_next_line(struct word *rest)
{
	size_t length = strcspn(rest->text, "\r\n");
	struct word line = { rest->text, length };

	if (length < rest->length) {
		length += strncmp(line.text + length, "\r\n", 2) ? 1 : 2;
		*rest = (struct word){ line.text + length, rest->length - length };
	} else {
		*rest = (struct word){};
	}
	return pmulab_trim(line);
}
