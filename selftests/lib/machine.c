// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cpus.h"
#include "device.h"
#include "loop.h"
#include "machine.h"
#include "settings.h"
#include "vm/model.h"

#define KMEMLEAK "/sys/kernel/debug/kmemleak"

/* Ten seconds of a clock of up to 55 GHz, as the debug kernel's slowed time makes it seem */
#define WATCHDOG_PERIOD (1ULL << 39)

static const uint32_t control_register[NR_CONTROL_REGISTERS] = {
	0x186, 0x187, 0x188, 0x189, 0x18a, 0x18b, 0x18c, 0x18d, /* IA32_PERFEVTSELx */
	0x38d, /* IA32_FIXED_CTR_CTRL */
	0x38e, /* IA32_PERF_GLOBAL_STATUS */
	0x38f, /* IA32_PERF_GLOBAL_CTRL */
	0x3f1, /* IA32_PEBS_ENABLE */
	0x1a6, 0x1a7, 0x3f6, 0x3f7, /* the extra registers */
};

bool watchdog_runs(void)
{
	bool runs = setting_get(SETTING_WATCHDOG) == 1;

	for (unsigned int n = 0; model_present() && n < nr_cpus(); n++) {
		pin(n);
		runs &= !!model_find_event(cpu_is_amd() ? 0x76 : 0x3c);
	}
	unpin();
	return runs;
}

static unsigned long nmis_here(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	unsigned long count = 0;
	char *line = NULL;
	size_t size;

	while (file && getline(&line, &size, file) > 0) {
		int start = 0;
		char *next;

		sscanf(line, " NMI:%n", &start);
		next = line + start;
		for (int cpu = 0; start && cpu <= sched_getcpu(); cpu++)
			count = strtoul(next, &next, 10);
	}
	free(line);
	if (file)
		fclose(file);
	return count;
}

static bool watchdog_fires_here(void)
{
	uint64_t deadline = now_ms() + (model_present() ? 100 : 20000);
	uint64_t pmis = model_total(MODEL_PMIS);
	unsigned long before = nmis_here();

	/* In steps, as the P6's driver misses an overflow by more than 2^31. */
	for (int i = 0; i < 512 && model_total(MODEL_PMIS) == pmis; i++)
		model_jump(WATCHDOG_PERIOD / 512);
	do {
		loop_run(model_present() ? 1000 : 100000000);
		if (nmis_here() != before)
			return true;
	} while (now_ms() < deadline);
	return false;
}

bool watchdog_fires(void)
{
	unsigned int cpus = model_present() ? nr_cpus() : 1;
	bool fires = true;

	for (unsigned int n = 0; n < cpus; n++) {
		pin(n);
		fires &= watchdog_fires_here();
	}
	unpin();
	return fires;
}

struct registers registers_now(void)
{
	struct registers registers;

	for (int n = 0; n < 2; n++) {
		pin(n);
		for (int i = 0; i < NR_CONTROL_REGISTERS; i++)
			model_peek_msr(control_register[i], &registers.value[n][i]);
	}
	unpin();
	return registers;
}

bool registers_are(const struct registers *expected)
{
	struct registers seen = registers_now();
	bool same = true;

	for (int n = 0; n < 2; n++) {
		for (int i = 0; i < NR_CONTROL_REGISTERS; i++) {
			if (seen.value[n][i] == expected->value[n][i])
				continue;
			fprintf(stderr, "# CPU %d: MSR %#x is %#" PRIx64 ", was %#" PRIx64 "\n",
				nth_cpu(n), control_register[i], seen.value[n][i],
				expected->value[n][i]);
			same = false;
		}
	}
	return same;
}

int module_load(const char *parameters)
{
	int fd = open(getenv("PMULAB_MODULE") ?: "pmulab.ko", O_RDONLY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return -errno;
	error = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return error;
}

int module_unload(void)
{
	return syscall(SYS_delete_module, "pmulab", O_NONBLOCK) ? -errno : 0;
}

bool module_is_loaded(void)
{
	return !access("/sys/module/pmulab", F_OK);
}

bool soaking(void)
{
	return getenv("PMULAB_SOAK");
}

/* kmemleak reports an object once it has been unreachable and unchanged for two scans and 5 s. */
static bool kmemleak_is_silent(void)
{
	int error = write_text(KMEMLEAK, "scan");
	bool silent = true;
	char line[256];
	FILE *report;

	/* A kernel that was booted with kmemleak=off has the file, and refuses to scan. */
	if (error == -ENOENT || error == -EPERM)
		return true;
	if (error || sleep(5) || write_text(KMEMLEAK, "scan"))
		return false;
	report = fopen(KMEMLEAK, "re");
	while (report && fgets(line, sizeof(line), report)) {
		fprintf(stderr, "# %s", line);
		silent = false;
	}
	return report && !fclose(report) && silent;
}

bool module_leaks_nothing(void)
{
	bool silent;

	if (module_unload())
		return false;
	silent = kmemleak_is_silent();
	return !module_load("") && silent;
}
