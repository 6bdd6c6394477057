/* SPDX-License-Identifier: GPL-2.0 */
/* Each parser, fed any bytes. They return whether it took them, and abort on a broken promise. */
#ifndef SELFTESTS_EVENTS_TARGETS_H
#define SELFTESTS_EVENTS_TARGETS_H

#include <assert.h>
#include <fcntl.h>

#include "events/vendor.h"

#undef ARRAY_SIZE
#include "rig.h"

static bool feed_name(const struct pmulab_cpu *of, const char *name)
{
	const struct pmulab_encoding *set[] = { &event };
	struct pmulab_placement place;
	struct pmulab_pool pool;

	if (pmulab_encode(of, name, &event))
		return false;
	pmulab_cpu_pool(of, event.flags & PMULAB_UNCORE ? PMULAB_SCOPE_PACKAGE : 0, &pool);
	if (!pmulab_countable(&event))
		pmulab_match(set, 1, &pool, &place);
	return true;
}

static bool feed_list(const char *bytes, size_t size)
{
	static const char *const models[] = { "arrowlake", "nehalemep", "amdzen5", "p6", "power6" };
	struct pmulab_names *names;
	bool taken = false;
	char list[64];

	snprintf(list, sizeof(list), "@%s", file_of(bytes, size));
	names = pmulab_split_events(list);
	for (size_t m = 0; names && m < ARRAY_SIZE(models); m++) {
		bool all = true;

		use_cpu(models[m]);
		for (unsigned int i = 0; all && i < names->n; i++) {
			assert(*names->name[i] && strlen(names->name[i]) <= PMULAB_MAX_NAME);
			all = feed_name(cpu, names->name[i]);
		}
		taken |= all;
	}
	free(names);
	return taken;
}

static bool use_whole_model(const char *model)
{
	struct pmulab_cpu *of = pmulab_cpu_open(model);
	struct pmulab_power6_group group;
	struct pmulab_metric_info metric;
	struct pmulab_event_info info;

	if (!of)
		return false;
	for (unsigned int i = 0; pmulab_event_at(of, i, &info); i++)
		if (info.kind == PMULAB_KIND_NATIVE || i < 2)
			feed_name(of, info.name);
	for (unsigned int i = 0; pmulab_metric_at(of, 0, i, &metric); i++)
		pmulab_find_metric(of, 0, metric.name, &metric);
	feed_name(of, "cpu/event=0x2a,umask=1,offcore_rsp=1/");
	pmulab_metric_group_at(of, 0);
	pmulab_power6_group_at(of, 0, &group);
	pmulab_cpu_close(of);
	return true;
}

static bool use_catalog(const char *path)
{
	bool taken;

	setenv("PMULAB_CATALOG", path, 1);
	taken = use_whole_model("GenuineIntel-20-1-0");
	taken |= use_whole_model("twolake");
	ignore_imported_catalog();
	return taken;
}

/* Whatever packs must open. */
static bool pack_and_use(struct draft *draft, int err)
{
	struct image *image = NULL;

	err = err < 0 ? err : pmulab_pack(draft, &image);
	if (!err)
		assert(use_catalog(file_of(image, image->size)));
	free(image);
	pmulab_draft_free(draft);
	return !err;
}

static bool feed_catalog(const char *bytes, size_t size)
{
	const char *path = file_of(bytes, size);
	bool taken = use_catalog(path);
	const struct image *image;
	struct draft draft = {};

	if (pmulab_map_image(path, &image) == 1) {
		pack_and_use(&draft, pmulab_unpack(&draft, image, true));
		pmulab_unmap_image(image);
	}
	return taken;
}

static bool feed_json(const char *bytes, size_t size)
{
	struct draft draft = {};
	struct draft_model *model = pmulab_draft_model(&draft, "twolake",
						       size % 4 ? LAYOUT_INTEL : LAYOUT_AMD);

	return pack_and_use(&draft, pmulab_read_tables(&draft, model, 0, file_of(bytes, size)));
}

/* Its rows find the files of both sample trees. */
static bool feed_mapfile(const char *bytes, size_t size)
{
	static const char *const links[][2] = {
		{ "newlake", "/proc/self/cwd/selftests/events/tables/linux/newlake" },
		{ "amdzen9", "/proc/self/cwd/selftests/events/tables/linux/amdzen9" },
		{ "NWL", "/proc/self/cwd/selftests/events/tables/intel/NWL" },
		{ "mapfile.csv", NULL },
	};
	char folder[] = "/tmp/pmulab-fuzz-XXXXXX";
	int fd = open(mkdtemp(folder), O_DIRECTORY), err;
	struct draft draft = {};

	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		assert(!symlinkat(links[i][1] ?: file_of(bytes, size), fd, links[i][0]));
	err = pmulab_read_tree(&draft, &pmulab_builtin_image, folder);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		unlinkat(fd, links[i][0], 0);
	close(fd);
	rmdir(folder);
	return pack_and_use(&draft, err);
}

#endif
