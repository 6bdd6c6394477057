/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of scopes share. */
#ifndef SELFTESTS_SCOPES_SCOPES_H
#define SELFTESTS_SCOPES_SCOPES_H

#include <err.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "testing.h"

#define WORK program_path("work")

static const struct pmulab_options command_scope = { .scope = PMULAB_SCOPE_COMMAND };

static inline struct pmulab *open_on_cpu(unsigned int n)
{
	struct pmulab_options options = { .scope = PMULAB_SCOPE_CPU, .target = nth_cpu(n) };

	return loop_open(&options);
}

/* Delegate the device, and copy the workload to where only this test's users see and run it. */
static inline const char *share_with_users(uid_t owner, mode_t mode)
{
	static const char copy[] = "/dev/shm/work";

	delegate_device();
	if (mount("tmpfs", "/dev/shm", "tmpfs", 0, NULL) || RUN("cp", WORK, copy) ||
	    chown(copy, owner, 0) || chmod(copy, mode))
		err(1, "copying the workload");
	return copy;
}

/* On silicon, a process's start takes a page fault for every few thousand instructions. */
static inline uint64_t command_bound(uint64_t instructions)
{
	return counts_are_exact() ? 0 : 1000 + instructions / 500;
}

#endif
