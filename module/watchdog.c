// SPDX-License-Identifier: GPL-2.0
/*
 * Pausing the NMI watchdog, whose perf events hold the PMU's reservation.
 *
 * Its sysctl is the only way in. A worker writes it, as the caller may not be
 * root, through a mount of our own, as /proc may be absent or another's.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>

#include "watchdog.h"

#define SYSCTL "sys/kernel/nmi_watchdog"

static struct vfsmount *procfs __ro_after_init;
static bool paused;

static bool set_sysctl(struct file *file, char digit)
{
	loff_t position = 0;

	return kernel_write(file, &digit, 1, &position) == 1;
}

static struct file *open_sysctl(void)
{
	return file_open_root_mnt(procfs, SYSCTL, O_RDWR, 0);
}

static bool is_enabled(struct file *file)
{
	loff_t position = 0;
	char digits[4];

	return kernel_read(file, digits, sizeof(digits), &position) > 0 && digits[0] == '1';
}

static void pause_if_running(struct work_struct *work)
{
	struct file *file = open_sysctl();

	if (IS_ERR(file))
		return;
	if (is_enabled(file))
		paused = set_sysctl(file, '0');
	fput(file);
}

static void restart(struct work_struct *work)
{
	struct file *file = open_sysctl();

	if (IS_ERR(file))
		return;
	/* Someone may have written 1 meanwhile, which starts nothing but reads as 1. */
	if (is_enabled(file) && set_sysctl(file, '0'))
		paused = true;
	if (paused)
		paused = !set_sysctl(file, '1');
	fput(file);
}

static void run_as_root(work_func_t function)
{
	struct work_struct work;

	INIT_WORK_ONSTACK(&work, function);
	queue_work(system_dfl_wq, &work);
	flush_work(&work);
	destroy_work_on_stack(&work);
}

/* Returns whether it is now paused by us. */
bool pmulab_watchdog_pause(void)
{
	run_as_root(pause_if_running);
	return paused;
}

/* The reservation must be free by now, or the watchdog fails without a word. */
void pmulab_watchdog_resume(void)
{
	run_as_root(restart);
	if (paused)
		pr_warn("could not restart the NMI watchdog; write 1 to /proc/" SYSCTL "\n");
}

int __init pmulab_watchdog_init(void)
{
	struct file_system_type *type = get_fs_type("proc");

	if (!type)
		return -ENODEV;
	procfs = kern_mount(type);
	module_put(type->owner);
	return PTR_ERR_OR_ZERO(procfs);
}

void pmulab_watchdog_exit(void)
{
	kern_unmount(procfs);
}
