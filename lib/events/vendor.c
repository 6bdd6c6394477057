// SPDX-License-Identifier: MIT
/* One JSON file of events and metrics: Linux's array, or Intel's object with "Events". */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "events/file.h"
#include "events/rules.h"
#include "events/vendor.h"

#define MAX_JSON_FILE (64 << 20)
#define MAX_TEXT 65536
#define MAX_VENDOR_NAME 200

struct reader {
	struct draft *draft;
	struct draft_model *model;
	int default_table;
	bool from_linux;
	bool has_second_umask[NR_TABLES];
};

/* Copy a field as one line that is safe to print. */
static int read_text(struct reader *r, const json_t *json, const char *key, const char **text)
{
	struct word word;
	int err = pmulab_vendor_field(json, key, &word);
	char *copy;

	*text = "";
	if (err || !word.length)
		return err;
	if (word.length > MAX_TEXT)
		return pmulab_fail(EINVAL, "%s is longer than %d characters", key, MAX_TEXT);
	copy = pmulab_draft_text(r->draft, word);
	if (!copy)
		return -ENOMEM;
	for (unsigned char *c = (unsigned char *)copy; *c; c++) {
		if (c[0] == 0xc2 && c[1] < 0xa0)
			memset(c, ' ', 2);
		if (*c < ' ' || *c == 0x7f)
			*c = ' ';
	}
	*text = copy;
	return 0;
}

static int read_event_name(struct reader *r, const json_t *json, const char **name)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.:=-";
	int err = read_text(r, json, "EventName", name);
	size_t length = strspn(*name, allowed);

	if (!err && (!length || (*name)[length] || length > MAX_VENDOR_NAME))
		return pmulab_fail(EINVAL, "EventName must be 1 to %d letters, digits or _.:=-",
				   MAX_VENDOR_NAME);
	return err;
}

static int read_description(struct reader *r, const json_t *json, const char **text)
{
	/* The second is a slip in three of AMD's events. */
	static const char keys[][20] = { "BriefDescription", "BriefDescript6ion",
					 "PublicDescription" };
	int err = 0;

	*text = "";
	for (size_t i = 0; !err && !**text && i < ARRAY_SIZE(keys); i++)
		err = read_text(r, json, keys[i], text);
	return err;
}

/* The table that an item's Unit names, or NO_TABLE for an uncore PMU */
static int unit_table(const struct reader *r, const json_t *json)
{
	const char *unit = json_string_value(json_object_get(json, "Unit"));
	int t;

	if (!unit || !strcmp(unit, "cpu"))
		return r->default_table == NO_TABLE ? PMULAB_CORE_MAIN : r->default_table;
	t = pmulab_table_named(pmulab_word(unit));
	return t == TABLE_UNCORE ? NO_TABLE : t;
}

/* A hybrid has both kinds of core, even if we are told of one. */
static struct draft_table *get_table(struct reader *r, const json_t *json, int t)
{
	const char *unit = json_string_value(json_object_get(json, "Unit"));
	bool hybrid = r->default_table > PMULAB_CORE_MAIN || (unit && !strncmp(unit, "cpu_", 4));

	if (hybrid && r->model->layout == LAYOUT_INTEL &&
	    !pmulab_draft_table(r->draft, r->model, PMULAB_CORE_ATOM))
		return NULL;
	return pmulab_draft_table(r->draft, r->model, t);
}

static bool same_encoding(const struct draft_event *a, const struct draft_event *b)
{
	return a->kind == b->kind && a->config == b->config && a->extra == b->extra;
}

static int read_event(struct reader *r, const json_t *json, int t)
{
	struct vendor_event v = {
		.json = json,
		.layout = r->model->layout,
		.umask_may_be_lost = r->from_linux && r->has_second_umask[t],
		.event.kind = PMULAB_KIND_NATIVE,
	};
	const struct draft_event *old;
	int err;

	if (r->default_table == NO_TABLE && r->model->table[PMULAB_CORE_ATOM] &&
	    !json_object_get(json, "Unit"))
		return pmulab_fail(EINVAL,
				   "%s has several core types; say whose this is with --pmu",
				   r->model->name);
	v.table = get_table(r, json, t);
	if (!v.table)
		return -errno;
	err = read_event_name(r, json, &v.event.name);
	err = err ?: read_description(r, json, &v.event.text);
	err = err ?: pmulab_read_encoding(&v);
	if (err)
		return err;

	old = pmulab_list_find(&v.table->events, v.event.name);
	if (old && old->kind == PMULAB_KIND_GENERIC)
		return 0;
	if (old && old->is_new && !same_encoding(old, &v.event))
		v.event = (struct draft_event){ .name = v.event.name,
						.text = "its table gives it two encodings",
						.kind = KIND_REFUSED };
	else if (old && old->is_new && !old->deprecated)
		return 0;
	v.event.is_new = true;
	return pmulab_draft_put_event(r->draft, v.table, &v.event);
}

static int read_metric(struct reader *r, const json_t *json, int t)
{
	struct draft_table *table = get_table(r, json, t == NO_TABLE ? PMULAB_CORE_MAIN : t);
	struct draft_metric metric = { .is_new = true };
	struct pmulab_metric_info *info = &metric.info;
	int err = table ? read_text(r, json, "MetricName", &info->name) : -errno;

	err = err ?: read_text(r, json, "MetricExpr", &info->formula);
	err = err ?: read_text(r, json, "ScaleUnit", &info->unit);
	err = err ?: read_text(r, json, "MetricGroup", &info->groups);
	err = err ?: read_text(r, json, "MetricThreshold", &info->threshold);
	err = err ?: read_description(r, json, &info->description);
	if (err || !table)
		return err;
	if (!*info->name || !*info->formula)
		return pmulab_fail(EINVAL, "a metric needs a MetricName and a MetricExpr");
	return pmulab_list_put(r->draft, &table->metrics,
			       pmulab_draft_copy(r->draft, &metric, sizeof(metric)));
}

static int read_item(struct reader *r, const json_t *json)
{
	struct word unit;
	int t, err;

	if (!json_is_object(json))
		return pmulab_fail(EINVAL, "it is not an object");
	err = pmulab_vendor_field(json, "Unit", &unit);
	if (err)
		return err;
	t = unit_table(r, json);
	if (json_object_get(json, "MetricExpr"))
		return read_metric(r, json, t);
	if (json_object_get(json, "EventName"))
		return t == NO_TABLE ? 0 : read_event(r, json, t);
	if (json_object_get(json, "EventCode"))
		return pmulab_fail(EINVAL, "it has no EventName");
	return 0;
}

static const json_t *items_of(const json_t *document)
{
	return json_is_array(document) ? document : json_object_get(document, "Events");
}

static int read_document(struct reader *r, const json_t *document, const char *path)
{
	const json_t *items = items_of(document);

	r->from_linux = items == document;
	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);
		const json_t *name = json_object_get(item, "EventName") ?:
					     json_object_get(item, "MetricName");
		int err = read_item(r, item);

		if (err)
			return pmulab_fail(-err, "%s: item %zu (%.80s): %s", path, i + 1,
					   json_string_value(name) ?: "no name", pmulab_error());
	}
	return 0;
}

/* Add the file to @documents, by its path. */
static int load(const char *path, json_t *documents)
{
	json_error_t error;
	struct stat status;
	json_t *document;
	char *text;
	int err;

	/* Opening a FIFO would hang. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return pmulab_fail(EINVAL, "%s is not a plain file", path);
	err = pmulab_read_text(path, MAX_JSON_FILE, &text);
	if (err)
		return err;
	document = json_loads(text, 0, &error);
	free(text);
	if (!document)
		return pmulab_fail(EINVAL, "%s:%d:%d: %s", path, error.line, error.column,
				   error.text);
	if (json_object_set_new_nocheck(documents, path, document))
		return pmulab_fail(ENOMEM, "out of memory");
	return 0;
}

/* Uncore files are the largest, and hold nothing for us. */
static int is_table_file(const struct dirent *entry)
{
	const char *extension = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && extension && !strcmp(extension, ".json") &&
	       !strstr(entry->d_name, "uncore");
}

static int load_folder(const char *path, json_t *documents)
{
	struct dirent **entries;
	int n = scandir(path, &entries, is_table_file, versionsort), err = 0;

	if (n < 0)
		return errno == ENOTDIR ? load(path, documents) :
					  pmulab_fail(errno, "cannot read %s: %m", path);
	for (int i = 0; i < n; i++) {
		char file[PATH_MAX + NAME_MAX + 2];

		snprintf(file, sizeof(file), "%s/%s", path, entries[i]->d_name);
		err = err ?: load(file, documents);
		free(entries[i]);
	}
	free(entries);
	return err;
}

static void find_second_umasks(struct reader *r, json_t *documents)
{
	const json_t *document;
	const char *path;

	for (unsigned int t = 0; t < NR_TABLES; t++) {
		const struct draft_table *table = r->model->table[t];

		for (unsigned int i = 0; table && i < table->events.n; i++) {
			const struct draft_event *event = table->events.item[i];

			r->has_second_umask[t] |= config_umask(event->config) > 0xff;
		}
	}
	json_object_foreach(documents, path, document) {
		for (size_t i = 0; i < json_array_size(document); i++) {
			const json_t *item = json_array_get(document, i);
			const char *umask = json_string_value(json_object_get(item, "UMask"));
			int t = unit_table(r, item);

			if (umask && t != NO_TABLE && strtoul(umask, NULL, 0) > 0xff)
				r->has_second_umask[t] = true;
		}
	}
}

int pmulab_read_tables(struct draft *draft, struct draft_model *model, int t, const char *path)
{
	struct reader r = { .draft = draft, .model = model, .default_table = t };
	json_t *documents = json_object();
	const json_t *document;
	const char *file;
	int err;

	if (model->layout == LAYOUT_POWER6)
		err = pmulab_fail(EINVAL, "only x86 tables can be imported, not %s's", model->name);
	else
		err = load_folder(path, documents);
	if (!err && !pmulab_draft_table(draft, model, PMULAB_CORE_MAIN))
		err = -errno;
	if (!err)
		find_second_umasks(&r, documents);
	json_object_foreach(documents, file, document)
		err = err ?: read_document(&r, document, file);
	json_decref(documents);
	model->is_kept = true;
	model->is_new = true;
	return err;
}
