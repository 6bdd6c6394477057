// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cpus.h"
#include "loop.h"
#include "peer.h"
#include "proof.h"
#include "settings.h"
#include "vm/model.h"

#define COUNTERS(general, fixed) ((BIT(general) - 1) | (uint64_t)(fixed) << 32)
#define BIG_CORE(general) (COUNTERS(general, 0xf) | MODEL_METRICS)

#define MSR_AMD_GLOBAL_CTRL 0xc0000301
#define MAX_CPUS 4

static const struct facts profiles[] = {
	{ "icelake", 5, 48, { BIG_CORE(8) }, { 5 } },
	{ "none", 0, 0, { 0 }, { 0 } },
	{ "dead", 5, 48, { BIG_CORE(8) }, { 5 } },
	{ "firmware", 5, 48, { BIG_CORE(8) }, { 5 } },
	{ "pentiumpro", 0, 40, { COUNTERS(2, 0) }, { 3 } },
	{ "p6", 0, 40, { COUNTERS(2, 0) }, { 3 } },
	{ "bonnell", 3, 40, { COUNTERS(2, 0x7) }, { 2 } },
	{ "nehalem", 3, 48, { COUNTERS(4, 0x7) }, { 4 } },
	{ "haswell", 3, 48, { COUNTERS(4, 0x7) }, { 4 } },
	{ "haswell-nosmt", 3, 48, { COUNTERS(8, 0x7) }, { 4 } },
	{ "skylake", 4, 48, { COUNTERS(8, 0x7) }, { 4 } },
	{ "snowridge", 5, 48, { COUNTERS(4, 0x7) }, { 4 } },
	{ "sapphirerapids", 5, 48, { BIG_CORE(8) }, { 6 } },
	{ "alderlake", 5, 48, { BIG_CORE(8), COUNTERS(6, 0x7) }, { 6, 5 } },
	{ "perfmon6", 6, 48, { BIG_CORE(10), COUNTERS(8, 0x77) }, { 8, 8 } },
	{ "zen2", 0, 48, { COUNTERS(6, 0) }, { 6 } },
	{ "zen4", 0, 48, { COUNTERS(6, 0) }, { 6 } },
	{ "future", 6, 48, { BIG_CORE(8) }, { 8 } },
};

const struct facts *facts(void)
{
	const char *name = getenv("PMULAB_PROFILE") ?: "icelake";

	for (size_t i = 0; i < sizeof(profiles) / sizeof(*profiles); i++)
		if (!strcmp(profiles[i].profile, name))
			return &profiles[i];
	errx(1, "unknown profile %s", name);
}

bool profile_is(const char *prefix)
{
	return !strncmp(facts()->profile, prefix, strlen(prefix));
}

static int core_type(int cpu)
{
	return facts()->counters[1] ? cpu % 2 : 0;
}

uint64_t counters_here(void)
{
	return facts()->counters[core_type(sched_getcpu())];
}

unsigned int nr_general(void)
{
	return __builtin_popcount((uint32_t)counters_here());
}

unsigned int issue_width(void)
{
	return facts()->issue_width[core_type(sched_getcpu())];
}

void pause_watchdog(void)
{
	pin(0);
	if (setting_get(SETTING_WATCHDOG) > 0 && setting_set(SETTING_WATCHDOG, 0))
		errx(1, "cannot pause the NMI watchdog");
}

struct perf_event_attr raw_event(uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = core_type(sched_getcpu()) ?
				setting_get("/sys/bus/event_source/devices/cpu_atom/type") :
				PERF_TYPE_RAW,
		.config = config,
		.exclude_kernel = 1,
	};
}

struct perf_event_attr generic_event(uint64_t id)
{
	struct perf_event_attr attr = raw_event(id);

	if (facts()->counters[1])
		attr.config |= (uint64_t)attr.type << PERF_PMU_TYPE_SHIFT;
	attr.type = PERF_TYPE_HARDWARE;
	return attr;
}

int open_event(struct perf_event_attr attr, int leader)
{
	return syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
}

uint64_t read_event(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "reading an event");
	return count;
}

static __attribute__((noipa)) uint64_t span(uint64_t (*reader)(int), int source,
					    unsigned long iterations)
{
	uint64_t before = reader(source);

	loop_run(iterations);
	return reader(source) - before;
}

static uint64_t count_with(uint64_t (*reader)(int), int source)
{
	span(reader, source, 1); /* binds the reader's symbols and faults its pages in */
	return span(reader, source, LOOP_ITERATIONS + 1) - span(reader, source, 1);
}

uint64_t count_loop(int fd)
{
	return count_with(read_event, fd);
}

uint64_t count_raw_loop(uint64_t config)
{
	int fd = open_event(raw_event(config), -1);
	uint64_t count = count_loop(fd);

	close(fd);
	return count;
}

uint64_t hashed_loop(uint64_t encoding, uint64_t extra)
{
	return model_hashed_count(encoding, extra, 2 * LOOP_ITERATIONS, LOOP_ITERATIONS);
}

static int msr_device(int cpu)
{
	static int fds[MAX_CPUS];
	char path[32];

	if (fds[cpu])
		return fds[cpu];
	if (!model_present())
		errx(1, "these tests write MSRs, and only the model's");
	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	if (access(path, F_OK))
		RUN("modprobe", "msr", "allow_writes=on");
	fds[cpu] = open(path, O_RDWR | O_CLOEXEC);
	if (fds[cpu] < 0)
		err(1, "%s", path);
	return fds[cpu];
}

bool msr_read(int cpu, uint32_t msr, uint64_t *value)
{
	return pread64(msr_device(cpu), value, sizeof(*value), msr) == sizeof(*value);
}

bool msr_write(int cpu, uint32_t msr, uint64_t value)
{
	return pwrite64(msr_device(cpu), &value, sizeof(value), msr) == sizeof(value);
}

uint64_t msr_get(int cpu, uint32_t msr)
{
	uint64_t value;

	if (!msr_read(cpu, msr, &value))
		err(1, "rdmsr %#x", msr);
	return value;
}

void msr_set(int cpu, uint32_t msr, uint64_t value)
{
	if (!msr_write(cpu, msr, value))
		err(1, "wrmsr %#x %#llx", msr, (unsigned long long)value);
}

uint32_t selector_msr(unsigned int i)
{
	if (profile_is("zen"))
		return 0xc0010200 + 2 * i;
	return facts()->version >= 6 ? 0x1901 + 4 * i : 0x186 + i;
}

uint32_t counter_msr(unsigned int i)
{
	if (profile_is("zen"))
		return 0xc0010201 + 2 * i;
	return facts()->version >= 6 ? 0x1900 + 4 * i : 0xc1 + i;
}

static void enable_globally(int cpu)
{
	uint64_t counters = facts()->counters[core_type(cpu)];

	if (facts()->version)
		msr_set(cpu, MSR_GLOBAL_CTRL, counters);
	else if (profile_is("zen4"))
		msr_set(cpu, MSR_AMD_GLOBAL_CTRL, counters);
}

void run_magic_events(int cpu)
{
	static const uint64_t magic[] = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 };

	msr_set(cpu, MSR_GLOBAL_CTRL, 0);
	for (int i = 0; i < 4; i++)
		msr_set(cpu, selector_msr(i), magic[i]);
	msr_set(cpu, MSR_GLOBAL_CTRL, 0xf);
	msr_set(cpu, MSR_GLOBAL_CTRL, 0);
	for (int i = 0; i < 4; i++)
		msr_set(cpu, selector_msr(i), 0);
}

void start_counter(int cpu, unsigned int i, uint64_t selector)
{
	if (profile_is("nehalem"))
		run_magic_events(cpu);
	if (facts()->width == 40 && !facts()->version)
		msr_set(cpu, selector_msr(0), SEL_ENABLE);
	msr_set(cpu, selector_msr(i), selector | SEL_ENABLE);
	enable_globally(cpu);
}

static uint64_t read_own_msr(int msr)
{
	return msr_get(sched_getcpu(), msr);
}

uint64_t count_msr_loop(uint32_t msr)
{
	return count_with(read_own_msr, msr) & (BIT(facts()->width) - 1);
}

void stop_counters(void)
{
	for (unsigned int cpu = 0; cpu < nr_cpus(); cpu++) {
		uint64_t counters = facts()->counters[core_type(cpu)];

		for (unsigned int i = 0; (uint32_t)counters & BIT(i); i++)
			msr_set(cpu, selector_msr(i), 0);
		if (facts()->version) {
			msr_set(cpu, MSR_FIXED_CTRL, 0);
			msr_set(cpu, MSR_STATUS_CLEAR, counters);
		}
		enable_globally(cpu);
	}
}
