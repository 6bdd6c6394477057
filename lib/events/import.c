// SPDX-License-Identifier: MIT
/* Adding to the user's catalog, which is replaced whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "events/vendor.h"

struct importer {
	struct pmulab_import *request;
	const struct image *old; /* or NULL */
	struct draft draft;
};

/* A CPU that no catalog has becomes a model named after its id. */
static struct draft_model *model_for_id(struct importer *im, const struct cpu_id *id)
{
	const struct id_entry *known = im->old ? pmulab_image_id(im->old, id) : NULL;
	bool intel = !pmulab_compare_names(id->vendor, "GenuineIntel");
	struct id_entry entry = { .id = *id };

	known = known ?: pmulab_image_id(&pmulab_builtin_image, id);
	if (known && id->steppings & ~known->id.steppings) {
		pmulab_fail(EINVAL, "%s is more than one model; add the stepping",
			    im->request->model);
		return NULL;
	}
	if (!known) {
		snprintf(entry.model, sizeof(entry.model), "%s-%u-%x", intel ? "intel" : "amd",
			 id->family, id->first_model);
		entry.id.steppings = ALL_STEPPINGS;
		if (pmulab_draft_add_id(&im->draft, &entry))
			return NULL;
		known = &entry;
	}
	return pmulab_draft_model(&im->draft, known->model, intel ? LAYOUT_INTEL : LAYOUT_AMD);
}

/* Another CPU's tables would count the wrong things, so this machine is never assumed. */
static struct draft_model *choose_model(struct importer *im)
{
	const char *name = im->request->model, *path = im->request->path;
	struct draft_model *model;
	struct cpu_id id;

	if (name && pmulab_parse_cpu_id(name, &id))
		return model_for_id(im, &id);
	model = name ? pmulab_list_find(&im->draft.models, name) :
		       pmulab_guess_model(&im->draft, path);
	if (model && name && is_vendor_model(model->name))
		model = NULL;
	if (!model && name)
		pmulab_fail(
			ENOENT,
			"unknown CPU '%.100s'; give a new one by its id, as in GenuineIntel-19-1",
			name);
	else if (!model)
		pmulab_fail(
			EINVAL,
			"%s has no mapfile.csv and is not named after a model; say whose it is with --cpu",
			path);
	return model;
}

static int read_source(struct importer *im)
{
	const struct pmulab_import *request = im->request;
	int t = request->pmu ? pmulab_table_named(pmulab_word(request->pmu)) : NO_TABLE;
	struct draft_model *model;
	int found;

	if (request->pmu && (t < 0 || t == TABLE_UNCORE))
		return pmulab_fail(EINVAL,
				   "the PMU '%.40s' is not cpu_core, cpu_atom or cpu_lowpower",
				   request->pmu);
	found = pmulab_read_tree(&im->draft, &pmulab_builtin_image, request->path);
	if (found > 0 && (request->model || request->pmu))
		return pmulab_fail(
			EINVAL, "%s has a mapfile.csv to name its CPUs; leave out --cpu and --pmu",
			request->path);
	if (found)
		return found < 0 ? found : 0;
	model = choose_model(im);
	return model ? pmulab_read_tables(&im->draft, model, t, request->path) : -errno;
}

static void count_table(const struct draft_table *table, struct pmulab_import *request)
{
	for (unsigned int i = 0; i < table->events.n; i++) {
		const struct draft_event *event = table->events.item[i];

		if (event->kind == KIND_REFUSED)
			request->nr_refused += event->is_new;
		else
			request->nr_events += event->is_new;
	}
	for (unsigned int i = 0; i < table->metrics.n; i++)
		request->nr_metrics +=
			((const struct draft_metric *)table->metrics.item[i])->is_new;
}

static int count_news(struct importer *im)
{
	struct pmulab_import *request = im->request;

	for (unsigned int i = 0; i < im->draft.models.n; i++) {
		const struct draft_model *model = im->draft.models.item[i];

		request->nr_models += model->is_new;
		for (unsigned int t = 0; t < NR_TABLES; t++)
			if (model->table[t])
				count_table(model->table[t], request);
	}
	if (request->nr_events || request->nr_metrics)
		return 0;
	if (request->nr_refused)
		return pmulab_fail(
			EINVAL,
			"no event in %s has a whole encoding: an EventCode, and a Counter on Intel",
			request->path);
	return pmulab_fail(EINVAL, "%s has no core events, and no metrics in perf's format",
			   request->path);
}

/* Earlier imports' ids go after the new ones. Each stands once. */
static int merge_ids(struct importer *im)
{
	const struct id_entry *old = im->old ? image_at(im->old, im->old->ids.offset) : NULL;
	unsigned int nr_new = im->draft.nr_ids, nr_old = old ? im->old->ids.count : 0;
	struct draft *draft = &im->draft;
	int err = 0;

	draft->nr_ids = 0;
	for (unsigned int i = 0; !err && i < nr_new + nr_old; i++) {
		struct id_entry entry = i < nr_new ? draft->ids[i].entry : old[i - nr_new];
		unsigned int k = 0;

		while (k < draft->nr_ids &&
		       memcmp(&draft->ids[k].entry.id, &entry.id, sizeof(entry.id)))
			k++;
		if (k == draft->nr_ids)
			err = pmulab_draft_add_id(draft, &entry);
	}
	return err;
}

/* The caller's lock makes the temporary name ours. */
static int replace_file(int folder, const char *path, const struct image *image)
{
	char temporary[PATH_MAX + 8];
	FILE *file;
	int err = 0;

	snprintf(temporary, sizeof(temporary), "%s.new", path);
	unlink(temporary);
	file = fopen(temporary, "wxe");
	if (!file || fwrite(image, image->size, 1, file) != 1 || fflush(file) ||
	    fsync(fileno(file)) || rename(temporary, path)) {
		err = pmulab_fail(errno, "cannot write %s: %m", path);
		unlink(temporary);
	}
	if (file)
		fclose(file);
	fsync(folder);
	return err;
}

/* Make the folder of @path, and lock it against other imports. Return its descriptor. */
static int lock_folder(const char *path)
{
	char copy[PATH_MAX], *folder;
	int fd, err;

	snprintf(copy, sizeof(copy), "%s", path);
	for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(copy, 0777) && errno != EEXIST)
			return pmulab_fail(errno, "cannot make the folder %s: %m", copy);
		*slash = '/';
	}
	folder = dirname(copy);
	fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0 && !TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)))
		return fd;
	err = pmulab_fail(errno, "cannot lock %s: %m", folder);
	if (fd >= 0)
		close(fd);
	return err;
}

static int import_locked(struct importer *im, int folder)
{
	const char *path = im->request->catalog;
	struct image *image = NULL;
	int err = pmulab_map_image(path, &im->old);

	if (err < 0)
		return err;
	err = pmulab_unpack(&im->draft, &pmulab_builtin_image, false);
	if (!err && im->old && pmulab_unpack(&im->draft, im->old, true))
		return pmulab_fail(errno, "%s: %s", path, pmulab_error());
	err = err ?: read_source(im);
	err = err ?: count_news(im);
	err = err ?: merge_ids(im);
	err = err ?: pmulab_pack(&im->draft, &image);
	if (image)
		err = replace_file(folder, path, image);
	free(image);
	return err;
}

int pmulab_import(struct pmulab_import *import)
{
	struct importer im = { .request = import };
	int folder, err;

	*import = (struct pmulab_import){ .path = import->path,
					  .model = import->model,
					  .pmu = import->pmu };
	if (access(import->path, R_OK))
		return pmulab_fail(errno, "cannot read %s: %m", import->path);
	pmulab_user_catalog(import->catalog, sizeof(import->catalog));
	if (!*import->catalog)
		return pmulab_fail(
			ENOENT, "there is nowhere to keep a catalog; set HOME or PMULAB_CATALOG");
	folder = lock_folder(import->catalog);
	if (folder < 0)
		return folder;
	err = import_locked(&im, folder);
	pmulab_draft_free(&im.draft);
	if (im.old)
		pmulab_unmap_image(im.old);
	close(folder);
	if (err)
		errno = -err;
	return err;
}
