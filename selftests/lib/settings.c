// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "settings.h"

#define MAX_CHANGES 32

/* Shared with the tests, which are children of the harness */
static struct {
	unsigned int n;
	struct change {
		char path[128];
		long old;
	} change[MAX_CHANGES];
} * changes;

static pid_t harness;

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return -errno;
	error = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return error;
}

static int write_number(const char *path, long value)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", value);
	return write_text(path, text);
}

long setting_get(const char *path)
{
	FILE *file = fopen(path, "re");
	char letter;
	long value;

	if (!file)
		return -errno;
	if (fscanf(file, "%ld", &value) != 1)
		value = fscanf(file, "%c", &letter) == 1 ? letter == 'Y' : -EINVAL;
	fclose(file);
	return value;
}

int setting_set(const char *path, long value)
{
	struct change *change = changes->change;

	while (change < changes->change + changes->n && strcmp(change->path, path))
		change++;
	if (change == changes->change + MAX_CHANGES)
		return -ENOSPC;
	if (change == changes->change + changes->n) {
		if (access(path, R_OK | W_OK))
			return -errno;
		snprintf(change->path, sizeof(change->path), "%s", path);
		change->old = setting_get(path);
		changes->n++;
	}
	return write_number(path, value);
}

int set_cpu_online(int cpu, int online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return setting_set(path, online);
}

static __attribute__((destructor)) void restore_settings(void)
{
	while (getpid() == harness && changes->n) {
		const struct change *change = &changes->change[--changes->n];

		if (setting_get(change->path) != change->old &&
		    write_number(change->path, change->old))
			warn("cannot restore %s", change->path);
	}
}

static __attribute__((constructor)) void track_settings(void)
{
	changes = mmap(NULL, sizeof(*changes), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	if (changes == MAP_FAILED)
		err(1, "mmap");
	harness = getpid();
	pthread_atfork(restore_settings, NULL, NULL);
}
