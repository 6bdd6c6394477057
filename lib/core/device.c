// SPDX-License-Identifier: MIT
/* Opening the device, and finding out why that failed. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/device.h"
#include "core/error.h"

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static bool file_holds(const char *path, const char *word)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[128] = "";
	bool found;

	if (fd < 0)
		return false;
	found = read(fd, text, sizeof(text) - 1) > 0 && strstr(text, word);
	close(fd);
	return found;
}

static bool kernel_found_pmu(void)
{
	return exists("/sys/bus/event_source/devices/cpu") ||
	       exists("/sys/bus/event_source/devices/cpu_core") ||
	       !exists("/sys/bus/event_source/devices");
}

static bool modules_must_be_signed(void)
{
	return file_holds("/sys/module/module/parameters/sig_enforce", "Y") ||
	       file_holds("/sys/kernel/security/lockdown", "[integrity]") ||
	       file_holds("/sys/kernel/security/lockdown", "[confidentiality]");
}

static int fail_no_device(int code)
{
	if (exists("/sys/class/misc/pmulab"))
		return pmulab_fail(
			code,
			"the module is loaded, but there is no %s; in a container, pass the device in",
			PMULAB_DEVICE);
	if (!kernel_found_pmu())
		return pmulab_fail(
			ENODEV,
			"this machine has no PMU; in a virtual machine, turn on its virtual PMU, or use bare metal");
	if (modules_must_be_signed())
		return pmulab_fail(
			code,
			"the pmulab module is not loaded, and this kernel loads only signed modules (Secure Boot); sign it as docs/install.md shows, then insmod it");
	return pmulab_fail(
		code,
		"the pmulab module is not loaded; run 'sudo insmod pmulab.ko' or 'sudo modprobe pmulab'");
}

int pmulab_open_device(void)
{
	int fd = open(PMULAB_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;

	switch (errno) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return fail_no_device(errno);
	case EACCES:
	case EPERM:
		return pmulab_fail(
			errno,
			"no permission to open %s; run as root, or install the udev rule and join the group pmulab",
			PMULAB_DEVICE);
	case EDQUOT:
		return pmulab_fail(
			EDQUOT,
			"this user has too many contexts; close some, or raise the module parameter max_user_contexts");
	case EMFILE:
		return pmulab_fail(
			EMFILE,
			"too many open files, as each context takes one; raise 'ulimit -n'");
	default:
		return pmulab_fail(errno, "cannot open %s: %m", PMULAB_DEVICE);
	}
}

int pmulab_query_device(int fd, const struct pmulab_options *options, struct pmulab_caps *caps,
			struct pmulab_pool *pool)
{
	unsigned int type;

	*caps = (struct pmulab_caps){
		.size = sizeof(*caps),
		.scope = options->scope,
		.target = options->target,
	};
	if (ioctl(fd, PMULAB_GET_CAPS, caps)) {
		const struct pmulab_program asked = {
			.scope = options->scope,
			.target = options->target,
			.refusal.cause = errno == ENODEV ? PMULAB_CAUSE_TARGET : PMULAB_CAUSE_NONE,
		};

		return pmulab_fail_refused(errno, &asked, NULL);
	}
	if (caps->page_version != PMULAB_PAGE_VERSION)
		return pmulab_fail(
			EPROTO,
			"the module's page has layout %u, but this program reads layout %u; build both from one release",
			caps->page_version, PMULAB_PAGE_VERSION);

	for (type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
		pool->counters[type] = caps->core[type].counters;
	pool->busy = caps->busy;
	return 0;
}

int pmulab_query(const struct pmulab_options *options, struct pmulab_caps *caps,
		 struct pmulab_pool *pool)
{
	static const struct pmulab_options this_thread;
	struct pmulab_caps unwanted_caps;
	struct pmulab_pool unwanted_pool;
	int fd = pmulab_open_device();
	int err;

	if (fd < 0)
		return fd;
	err = pmulab_query_device(fd, options ?: &this_thread, caps ?: &unwanted_caps,
				  pool ?: &unwanted_pool);
	close(fd);
	return err;
}
