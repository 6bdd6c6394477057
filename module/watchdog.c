// SPDX-License-Identifier: GPL-2.0
/*
 * Pausing the NMI watchdog, whose perf events hold the PMU's reservation.
 *
 * Its sysctl is the only way in. We open it through a mount of our own, as
 * /proc may be absent or another's. A worker writes it, as the caller may not
 * be root.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>

#include "watchdog.h"

#define SYSCTL "sys/kernel/nmi_watchdog"

static struct file *sysctl __ro_after_init; /* NULL if the kernel has no watchdog */
static bool paused;

/* Returns its digit, or 0 if that cannot be read. */
static char get_sysctl(void)
{
	loff_t position = 0;
	char digits[4];

	return kernel_read(sysctl, digits, sizeof(digits), &position) > 0 ? digits[0] : 0;
}

static bool set_sysctl(char digit)
{
	loff_t position = 0;

	return kernel_write(sysctl, &digit, 1, &position) == 1;
}

static void pause_if_enabled(struct work_struct *work)
{
	if (get_sysctl() == '1' && set_sysctl('0'))
		paused = true;
}

static void restart(struct work_struct *work)
{
	/* Someone may have written 1 meanwhile, which starts nothing but reads as 1. */
	pause_if_enabled(work);
	if (paused)
		paused = !set_sysctl('1');
}

static void run_as_root(work_func_t function)
{
	struct work_struct work;

	INIT_WORK_ONSTACK(&work, function);
	queue_work(system_dfl_wq, &work);
	flush_work(&work);
	destroy_work_on_stack(&work);
}

/* This spares the worker. Where the caller may not even read, the worker must look. */
static bool is_surely_off(void)
{
	return !sysctl || get_sysctl() == '0';
}

/* Returns whether it is now paused by us. */
bool pmulab_watchdog_pause(void)
{
	if (!is_surely_off())
		run_as_root(pause_if_enabled);
	return paused;
}

/* The reservation must be free by now, or the watchdog fails without a word. */
void pmulab_watchdog_resume(void)
{
	if (paused || !is_surely_off())
		run_as_root(restart);
	if (paused)
		pr_warn("could not restart the NMI watchdog; write 1 to /proc/" SYSCTL "\n");
}

static struct file *__init open_sysctl(void)
{
	struct file_system_type *type = get_fs_type("proc");
	struct vfsmount *procfs;
	struct file *file;

	if (!type)
		return ERR_PTR(-ENODEV);
	procfs = kern_mount(type);
	module_put(type->owner);
	if (IS_ERR(procfs))
		return ERR_CAST(procfs);

	/* The file keeps the mount. */
	file = file_open_root_mnt(procfs, SYSCTL, O_RDWR, 0);
	kern_unmount(procfs);
	/* It is read-only where Linux could not start a watchdog. */
	return PTR_ERR(file) == -ENOENT || PTR_ERR(file) == -EACCES ? NULL : file;
}

static void __init open_in_worker(struct work_struct *work)
{
	sysctl = open_sysctl();
}

/* A security module may let the loader do less than the kernel. */
int __init pmulab_watchdog_init(void)
{
	run_as_root(open_in_worker);
	return PTR_ERR_OR_ZERO(sysctl);
}

void pmulab_watchdog_exit(void)
{
	if (sysctl)
		fput(sysctl);
}
