// SPDX-License-Identifier: MIT
/*
 * Whole trees of tables. A row of Linux's mapfile.csv names a model's folder,
 * and a row of Intel's names one core type's file.
 */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "events/file.h"
#include "events/vendor.h"

#define MAX_MAPFILE (1 << 20)
#define MAX_ROWS 4096

enum column {
	CPU_ID,
	VERSION,
	FILE_NAME,
	EVENT_TYPE,
	CORE_TYPE,
	NATIVE_ID,
	ROLE,
	NR_COLUMNS
};

struct tree {
	struct draft *draft;
	const char *folder;
	const struct image *known;
	struct list files_read;
};

/* "/ADL/events/alderlake_gracemont_core.json" is alderlake's. */
static void name_from_path(struct word path, char *name, size_t size)
{
	const char *slash = memrchr(path.text, '/', path.length), *end = path.text + path.length;
	const char *c = slash ? slash + 1 : path.text;

	for (; c < end && *c != '_' && *c != '.' && size > 1; size--)
		*name++ = tolower((unsigned char)*c++);
	*name = '\0';
}

struct draft_model *pmulab_guess_model(struct draft *draft, const char *path)
{
	char *full = realpath(path, NULL), name[NAME_MAX + 1];
	struct draft_model *model = NULL;

	/* Try its own name, then its folder's. */
	for (int i = 0; full && !model && i < 2 && strrchr(full, '/'); i++) {
		name_from_path(pmulab_word(full), name, sizeof(name));
		model = pmulab_list_find(&draft->models, name);
		*strrchr(full, '/') = '\0';
	}
	free(full);
	return model && !is_vendor_model(model->name) ? model : NULL;
}

/* Intel's files do not carry perf's names, so a CPU that we know keeps its model. */
static int name_intel_model(struct tree *tree, const char *pattern, bool hybrid, char *name,
			    size_t size)
{
	const struct draft_model *namesake = pmulab_list_find(&tree->draft->models, name);
	struct draft *draft = tree->draft;
	unsigned int first = draft->nr_ids;
	int err = pmulab_draft_add_pattern(draft, pattern, "unnamed");
	const struct id_entry *known;

	if (err)
		return err;
	draft->nr_ids = first;
	known = tree->known ? pmulab_image_id(tree->known, &draft->ids[first].entry.id) : NULL;
	if (known)
		snprintf(name, size, "%s", known->model);
	else if (namesake && !hybrid && namesake->table[PMULAB_CORE_ATOM])
		snprintf(name + strlen(name), size - strlen(name), "-%x",
			 draft->ids[first].entry.id.first_model);
	return 0;
}

static int role_table(struct word role)
{
	static const char roles[][16] = {
		[PMULAB_CORE_MAIN] = "Core",
		[PMULAB_CORE_ATOM] = "Atom",
		[PMULAB_CORE_LOWPOWER] = "LowPower_Atom",
	};

	for (int t = 0; t < (int)ARRAY_SIZE(roles); t++)
		if (pmulab_same_name(role, roles[t]))
			return t;
	return pmulab_fail(EINVAL, "the core role '%.*s' is not Core, Atom or LowPower_Atom",
			   WORD(role));
}

/* Many rows name the same file. Return 1 for the first, 0 for the rest, or -errno. */
static int first_mention(struct tree *tree, const char *model, int t, const char *path)
{
	char text[NAME_MAX + PATH_MAX + 16];
	const char *key, **item;

	snprintf(text, sizeof(text), "%s %d %s", model, t, path);
	if (pmulab_list_find(&tree->files_read, text))
		return 0;
	key = pmulab_draft_text(tree->draft, pmulab_word(text));
	if (!key)
		return -ENOMEM;
	item = pmulab_draft_copy(tree->draft, &key, sizeof(key));
	return pmulab_list_put(tree->draft, &tree->files_read, item) ?: 1;
}

static int read_row(struct tree *tree, const struct word column[NR_COLUMNS])
{
	bool hybrid = pmulab_same_name(column[EVENT_TYPE], "hybridcore");
	bool from_intel = memchr(column[FILE_NAME].text, '/', column[FILE_NAME].length);
	int t = hybrid ? role_table(column[ROLE]) : PMULAB_CORE_MAIN, err = 0;
	char name[NAME_MAX + 1], path[PATH_MAX];
	struct draft_model *model;
	const char *pattern;

	if (t < 0)
		return t;
	if (!hybrid && !pmulab_same_name(column[EVENT_TYPE], "core"))
		return 0;
	pattern = pmulab_draft_text(tree->draft, column[CPU_ID]);
	if (!pattern)
		return -ENOMEM;
	if (snprintf(path, sizeof(path), "%s%s%.*s", tree->folder,
		     column[FILE_NAME].text[0] == '/' ? "" : "/",
		     WORD(column[FILE_NAME])) >= PATH_MAX)
		return pmulab_fail(ENAMETOOLONG, "the file name is too long");

	name_from_path(column[FILE_NAME], name, sizeof(name));
	if (from_intel)
		err = name_intel_model(tree, pattern, hybrid, name, sizeof(name));
	err = err ?: pmulab_draft_add_pattern(tree->draft, pattern, name);
	if (err)
		return err;
	model = pmulab_draft_model(tree->draft, name,
				   strncmp(pattern, "GenuineIntel", 12) ? LAYOUT_AMD :
									  LAYOUT_INTEL);
	if (!model)
		return -errno;
	err = first_mention(tree, name, t, path);
	return err <= 0 ? err : pmulab_read_tables(tree->draft, model, t, path);
}

static int read_line(struct tree *tree, struct word line)
{
	struct word column[NR_COLUMNS];
	unsigned int n = 0;

	for (unsigned int i = 0; i < NR_COLUMNS; i++) {
		n += !!line.text;
		column[i] = line.text ? pmulab_trim(pmulab_next_word(&line, ',')) : pmulab_word("");
		if (column[i].length >= 2 && column[i].text[0] == '"')
			column[i] = (struct word){ column[i].text + 1, column[i].length - 2 };
	}
	if (pmulab_same_name(column[CPU_ID], "Family-model"))
		return 0;
	if (n <= EVENT_TYPE)
		return pmulab_fail(
			EINVAL,
			"a row needs a CPU id, a version, a file name and a type, between commas");
	return read_row(tree, column);
}

static int read_mapfile(struct tree *tree, const char *path)
{
	unsigned int number = 0;
	char *text;
	int err = pmulab_read_text(path, MAX_MAPFILE, &text);

	if (err)
		return err;
	for (struct word rest = pmulab_word(text); rest.text && !err;) {
		struct word line = pmulab_next_line(&rest);

		if (++number > MAX_ROWS)
			err = pmulab_fail(E2BIG, "a mapfile may have at most %d lines", MAX_ROWS);
		else if (line.length && line.text[0] != '#')
			err = read_line(tree, line);
	}
	free(text);
	return err ? pmulab_fail(-err, "%s:%u: %s", path, number, pmulab_error()) : 1;
}

int pmulab_read_tree(struct draft *draft, const struct image *known, const char *path)
{
	static const char places[][32] = { "", "/x86", "/arch/x86", "/pmu-events/arch/x86",
					   "/tools/perf/pmu-events/arch/x86" };
	char folder[PATH_MAX], mapfile[PATH_MAX + 16];
	struct tree tree = { .draft = draft, .known = known, .folder = folder };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(folder, sizeof(folder), "%s%s", path, places[i]);
		snprintf(mapfile, sizeof(mapfile), "%s/mapfile.csv", folder);
		if (!access(mapfile, F_OK))
			return read_mapfile(&tree, mapfile);
	}
	return 0;
}
