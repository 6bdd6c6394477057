/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of the catalog share. */
#ifndef SELFTESTS_EVENTS_RIG_H
#define SELFTESTS_EVENTS_RIG_H

#include <inttypes.h>
#include <sys/mman.h>

#include "testing.h"

#define FIXED(i) PMULAB_BIT(PMULAB_FIXED(i))
#define METRIC(i) PMULAB_BIT(PMULAB_METRIC(i))

/* An import, by format version 1, of both folders in tables/ */
#define STORED_CATALOG "selftests/events/version-1.catalog"

static struct pmulab_cpu *cpu;
static struct pmulab_encoding event;

static __attribute__((constructor)) void ignore_imported_catalog(void)
{
	setenv("PMULAB_CATALOG", "/dev/null/none", 1);
}

static inline void use_cpu(const char *model)
{
	pmulab_cpu_close(cpu);
	cpu = pmulab_cpu_open(model);
	if (!cpu)
		ksft_exit_fail_msg("%s\n", pmulab_error());
}

/* Whether the name has this config and extra value on the first core type; it stays in event. */
static inline bool encodes(const char *name, uint64_t config, uint64_t extra)
{
	if (!library_agreed(!pmulab_encode(cpu, name, &event)))
		return false;
	if (event.form[0].config == config && event.form[0].extra == extra)
		return true;
	fprintf(stderr, "# %s is %#" PRIx64 ":%#" PRIx64 "\n", name, event.form[0].config,
		event.form[0].extra);
	return false;
}

static inline bool refused(const char *name, int code, const char *words)
{
	int err = pmulab_encode(cpu, name, &event);

	if (err != -code)
		fprintf(stderr, "# %s gave %d: %s\n", name, err, err ? pmulab_error() : "");
	return err == -code && message_has(words);
}

/* The path of a file with these bytes, until the next call */
static inline const char *file_of(const void *bytes, size_t size)
{
	static char path[32];
	static int fd = -1;

	close(fd);
	fd = memfd_create("test", 0);
	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		ksft_exit_fail_msg("cannot write a file: %m\n");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

#endif
