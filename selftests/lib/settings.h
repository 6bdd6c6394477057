/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers in sysfs, debugfs and /proc/sys, changed for the length of one test. */
#ifndef SELFTESTS_LIB_SETTINGS_H
#define SELFTESTS_LIB_SETTINGS_H

#define SETTING_RDPMC "/sys/bus/event_source/devices/cpu/rdpmc"
#define SETTING_WATCHDOG "/proc/sys/kernel/nmi_watchdog"

/* The file's number, or -errno */
long setting_get(const char *path);

/*
 * Returns 0 or -errno. However the test ends, the harness's own process puts
 * the old value back before it starts the next test or exits.
 */
int setting_set(const char *path, long value);

/* Write text that nothing undoes; 0 or -errno. */
int write_text(const char *path, const char *text);

/* Take a CPU offline or bring it back, as a setting. */
int set_cpu_online(int cpu, int online);

#endif
