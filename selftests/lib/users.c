// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/pmulab.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "users.h"

void become_user(uid_t user)
{
	/* A change of user makes a process undumpable, which a login's exec would undo. */
	if (setgroups(0, NULL) || setresgid(LAB_GROUP, LAB_GROUP, LAB_GROUP) ||
	    setresuid(user, user, user) || prctl(PR_SET_DUMPABLE, 1))
		err(1, "becoming user %u", user);
}

void become_user_with(uid_t user, int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	sets[CAP_TO_INDEX(capability)].permitted = CAP_TO_MASK(capability);
	sets[CAP_TO_INDEX(capability)].effective = CAP_TO_MASK(capability);
	prctl(PR_SET_KEEPCAPS, 1);
	become_user(user);
	if (syscall(SYS_capset, &header, sets))
		err(1, "keeping capability %d", capability);
}

void unshare_mounts(void)
{
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		err(1, "unsharing mounts");
}

void delegate_device(void)
{
	struct stat device;
	char node[64];

	unshare_mounts();
	snprintf(node, sizeof(node), PMULAB_DEVICE "-test-%d", getpid());
	if (stat(PMULAB_DEVICE, &device) || mknod(node, S_IFCHR, device.st_rdev) ||
	    chown(node, 0, LAB_GROUP) || chmod(node, 0660) ||
	    mount(node, PMULAB_DEVICE, NULL, MS_BIND, NULL) || unlink(node))
		err(1, "delegating " PMULAB_DEVICE);
}
