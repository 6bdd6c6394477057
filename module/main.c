// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. Nothing is taken from perf until a context is programmed. */
#include <linux/module.h>

#include "device.h"
#include "errand.h"
#include "foreign.h"
#include "grant.h"
#include "hotplug.h"
#include "owner.h"
#include "probes.h"
#include "program.h"
#include "task.h"
#include "watchdog.h"

static int __init pmulab_init(void)
{
	int err = pmu_probe();

	if (err) {
		pr_err("this CPU has no PMU that pmulab knows; in a virtual machine, turn on its virtual PMU\n");
		return err;
	}

	err = pmulab_hotplug_init();
	if (err)
		return err;
	err = pmulab_grant_init();
	if (err)
		goto exit_hotplug;
	err = pmulab_watchdog_init();
	if (err)
		goto exit_grant;
	err = pmulab_errand_init();
	if (err)
		goto exit_watchdog;
	pmulab_task_init(pmulab_end);
	pmulab_owner_init(pmulab_end);
	pmulab_foreign_init();
	err = pmulab_probes_init();
	if (err)
		goto exit_task;
	err = pmulab_device_init();
	if (err)
		goto exit_probes;

	pr_info("%s PMU\n", pmu_core_family->name);
	return 0;

exit_probes:
	pmulab_probes_exit();
exit_task:
	pmulab_task_exit();
	pmulab_errand_exit();
exit_watchdog:
	pmulab_watchdog_exit();
exit_grant:
	pmulab_grant_exit();
exit_hotplug:
	pmulab_hotplug_exit();
	return err;
}

static void __exit pmulab_exit(void)
{
	pmulab_device_exit();
	pmulab_probes_exit();
	pmulab_foreign_exit();
	pmulab_owner_exit();
	pmulab_task_exit();
	pmulab_errand_exit();
	pmulab_watchdog_exit();
	pmulab_grant_exit();
	pmulab_hotplug_exit();
}

module_init(pmulab_init);
module_exit(pmulab_exit);

MODULE_DESCRIPTION("Direct access to the x86 performance counters");
MODULE_LICENSE("GPL");
