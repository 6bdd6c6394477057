// SPDX-License-Identifier: MIT
/* Finding a bundle's text, on disk or among those that are compiled in. */
#include <errno.h>
#include <iconv.h>
#include <pmulab/bundle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "source.h"

#define SUFFIX ".bundle"

static const struct shipped {
	const char *name;
	const char *about;
	const char *text;
} shipped[] = {
#include <shipped-bundles.h>
};

#define NR_SHIPPED (sizeof(shipped) / sizeof(*shipped))

const char *pmulab_shipped_bundle(unsigned int i, const char **about, const char **text)
{
	if (i >= NR_SHIPPED)
		return NULL;
	if (about)
		*about = shipped[i].about;
	if (text)
		*text = shipped[i].text;
	return shipped[i].name;
}

static bool same_name(const char *typed, const char *name)
{
	for (; *typed && *name; typed++, name++) {
		if (strncasecmp(typed, name, 1) && !(*typed == '_' && *name == '-'))
			return false;
	}
	return *typed == *name;
}

const struct source *pmulab_source_shipped(struct arena *arena, const char *name)
{
	const char *names = "";

	for (const struct shipped *bundle = shipped; bundle < shipped + NR_SHIPPED; bundle++) {
		struct source *source = NULL;
		char *path, *text;

		if (!same_name(name, bundle->name))
			continue;
		path = pmulab_arena_printf(arena, "%s" SUFFIX, bundle->name);
		text = pmulab_arena_printf(arena, "%s", bundle->text);
		if (path && text)
			source = pmulab_source_parse(arena, path, text);
		if (source)
			source->shipped = true;
		return source;
	}

	for (size_t i = 0; i < NR_SHIPPED && names; i++)
		names = pmulab_arena_printf(arena, "%s%s, ", names, shipped[i].name);
	if (names)
		pmulab_fail(ENOENT, "no bundle \"%.64s\"; give one of %sor a file NAME" SUFFIX,
			    name, names);
	return NULL;
}

/* As Windows saves "Unicode" */
static char *from_utf16(struct arena *arena, char *text, size_t *size)
{
	size_t room = 2 * *size;
	char *utf8 = pmulab_arena_alloc(arena, room + 1, 1), *out = utf8;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t left = *size;

	if ((intptr_t)converter == -1)
		return text;
	if (utf8)
		iconv(converter, &text, &left, &out, &room);
	iconv_close(converter);
	/* What did not convert counts as NUL bytes, which are refused. */
	*size = out - utf8 + left;
	return utf8;
}

static const struct source *load_file(struct arena *arena, const char *path)
{
	char *text = pmulab_arena_alloc(arena, MAX_SOURCE_SIZE + 2, 1);
	FILE *file = text ? fopen(path, "re") : NULL;
	size_t size = file ? fread(text, 1, MAX_SOURCE_SIZE + 1, file) : 0;
	int code = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (!file || code) {
		pmulab_fail(code, "cannot read the bundle %s: %s", path, strerror(code));
		return NULL;
	}
	if (size > MAX_SOURCE_SIZE) {
		pmulab_fail(E2BIG, "%s: a bundle has at most %d bytes", path, MAX_SOURCE_SIZE);
		return NULL;
	}

	if (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2))
		text = from_utf16(arena, text, &size);
	if (text && strlen(text) != size) {
		pmulab_fail(EINVAL, "%s: the file is damaged or not text; save it as UTF-8", path);
		return NULL;
	}
	return text ? pmulab_source_parse(arena, path, text) : NULL;
}

const struct source *pmulab_source_load(struct arena *arena, const char *name)
{
	const char *directories = secure_getenv("PMULAB_BUNDLE_PATH");
	const char *suffix = strrchr(name, '.');

	if (strchr(name, '/') || (suffix && !strcasecmp(suffix, SUFFIX)))
		return load_file(arena, name);

	while (directories && *directories) {
		int length = (int)strcspn(directories, ":");
		char *path = pmulab_arena_printf(arena, "%.*s/%s" SUFFIX, length, directories,
						 name);

		if (!path)
			return NULL;
		if (length && !access(path, F_OK))
			return load_file(arena, path);
		directories += length + (directories[length] == ':');
	}
	return pmulab_source_shipped(arena, name);
}
