// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bounds.h"
#include "loop.h"
#include "reference.h"

static int open_event(uint32_t type, uint64_t config, uint32_t modes, bool command)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.pinned = 1,
		.exclude_user = !(modes & PMULAB_USER),
		.exclude_kernel = !(modes & PMULAB_KERNEL),
		.disabled = command,
		.inherit = command,
		.enable_on_exec = command,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int perf_open(uint32_t type, uint64_t config, uint32_t modes)
{
	return open_event(type, config, modes, false);
}

int perf_open_command(uint32_t type, uint64_t config, uint32_t modes)
{
	return open_event(type, config, modes, true);
}

static int read_event(void *fd, uint64_t *total, unsigned int n)
{
	return read(*(int *)fd, total, sizeof(*total)) == sizeof(*total) ? 0 : -ENODATA;
}

uint64_t perf_read(int fd)
{
	uint64_t total;

	if (read_event(&fd, &total, 1))
		errx(1, "perf's event has no count");
	return total;
}

int perf_measure_loop(uint32_t type, uint64_t config, unsigned long iterations, uint64_t *count)
{
	int fd = perf_open(type, config, PMULAB_USER);
	int error;

	if (fd < 0)
		return fd;
	error = loop_measure_with(read_event, &fd, iterations, count, 1);
	close(fd);
	return error;
}

bool perf_counts(void)
{
	uint64_t count;

	return !perf_measure_loop(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, LOOP_ITERATIONS,
				  &count) &&
	       count_matches(2 * LOOP_ITERATIONS, count);
}

bool perf_is_locked_out(void)
{
	int fd = perf_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PMULAB_USER);

	if (fd >= 0)
		close(fd);
	return fd == -EBUSY;
}
