// SPDX-License-Identifier: MIT
/* Who has the PMU: the kernel does not list perf's users, but their descriptors show. */
#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "machine.h"

static const struct {
	const char *link;
	const char *uses;
} interfaces[] = {
	{ "anon_inode:[perf_event]", "perf" },
	{ PMULAB_DEVICE, "pmulab" },
};

static void add_holder(json_t *holders, long pid, const char *uses)
{
	char *path = formatted("/proc/%ld/comm", pid), *name = read_setting(path);

	json_array_append_new(holders, json_pack("{s:i, s:o, s:s}", "pid", (int)pid, "name",
						 json_text(name ?: "?"), "uses", uses));
	free(path);
	free(name);
}

static void examine_process(json_t *holders, long pid)
{
	bool found[ARRAY_SIZE(interfaces)] = {};
	char *path = formatted("/proc/%ld/fd", pid);
	DIR *descriptors = opendir(path);
	const struct dirent *entry;

	free(path);
	if (!descriptors)
		return;
	while ((entry = readdir(descriptors))) {
		char link[64] = "";

		if (readlinkat(dirfd(descriptors), entry->d_name, link, sizeof(link) - 1) < 0)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(interfaces); i++) {
			if (found[i] || strcmp(link, interfaces[i].link))
				continue;
			found[i] = true;
			add_holder(holders, pid, interfaces[i].uses);
		}
	}
	closedir(descriptors);
}

json_t *find_holders(void)
{
	json_t *holders = allocated(json_array());
	DIR *processes = opendir("/proc");
	const struct dirent *entry;

	if (!processes)
		return holders;
	while ((entry = readdir(processes))) {
		long pid = strtol(entry->d_name, NULL, 10);

		if (pid && pid != getpid())
			examine_process(holders, pid);
	}
	closedir(processes);
	return holders;
}
