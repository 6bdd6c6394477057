// SPDX-License-Identifier: MIT
/* Finding a bundle's text, on disk or among those that are compiled in. */
#include <errno.h>
#include <pmulab/bundle.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "events/file.h"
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

static const struct source *load_file(struct arena *arena, const char *path)
{
	char *text, *copy = NULL;

	if (pmulab_read_text(path, 1 << 20, &text))
		return NULL;
	if (strlen(text) > MAX_SOURCE_SIZE)
		pmulab_fail(EFBIG, "%s: a bundle has at most %d bytes", path, MAX_SOURCE_SIZE);
	else
		copy = pmulab_arena_printf(arena, "%s", text);
	free(text);
	return copy ? pmulab_source_parse(arena, path, copy) : NULL;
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
