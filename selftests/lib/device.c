// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"

bool cpu_is_amd(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(0, eax, ebx, ecx, edx);
	return ebx == signature_AMD_ebx;
}

uint64_t config_branches(void)
{
	return cpu_is_amd() ? 0xc2 : 0xc4;
}

struct pmulab_encoding raw_encoding(const char *name, uint64_t config, uint64_t counters,
				    uint32_t flags)
{
	struct pmulab_encoding event = { .name = name, .flags = flags };

	for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		event.form[type].config = config;
		event.form[type].counters = counters;
	}
	return event;
}

struct pmulab_event device_event(unsigned int counter, uint64_t config, uint32_t flags)
{
	static struct pmulab_caps caps;
	struct pmulab_event event = { .flags = flags, .counter = counter };

	if (!caps.size)
		caps = device_caps();
	for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		if (!caps.core[type].counters)
			continue;
		event.core_types |= 1 << type;
		event.form[type].config = config;
	}
	return event;
}

int device_open(void)
{
	int fd = open(PMULAB_DEVICE, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int device_ioctl(int fd, unsigned long command, unsigned long argument)
{
	return ioctl(fd, command, argument) ? -errno : 0;
}

int device_call(int fd, unsigned long command, void *argument)
{
	return device_ioctl(fd, command, (unsigned long)argument);
}

struct pmulab_caps device_caps(void)
{
	struct pmulab_caps caps = { .size = sizeof(caps) };
	int fd = device_open();

	if (fd < 0 || device_call(fd, PMULAB_GET_CAPS, &caps))
		err(1, PMULAB_DEVICE);
	close(fd);
	return caps;
}

uint64_t device_free_counters(void)
{
	struct pmulab_caps caps = device_caps();
	uint64_t counters = ~caps.busy;

	for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
		if (caps.core[type].counters)
			counters &= caps.core[type].counters;
	return counters;
}

struct pmulab_program device_request(unsigned int scope, const struct pmulab_event *events,
				     unsigned int n)
{
	struct pmulab_program request = {
		.size = sizeof(request),
		.scope = scope,
		.nr_events = n,
		.event_size = sizeof(*events),
		.events = (uintptr_t)events,
	};

	return request;
}

int device_start(struct pmulab_program *request)
{
	int fd = device_open();
	int error;

	if (fd < 0)
		return fd;
	error = device_call(fd, PMULAB_PROGRAM, request);
	if (!error)
		return fd;
	close(fd);
	return error;
}

void device_loop_events(struct pmulab_event events[2])
{
	const uint64_t configs[] = { CONFIG_INSTRUCTIONS, config_branches() };
	uint32_t counters = device_free_counters() & PMULAB_GENERAL_MASK;

	if (__builtin_popcount(counters) < 2)
		errx(1, "two general counters are not free");
	for (int i = 0; i < 2; i++) {
		unsigned int highest = 31 - __builtin_clz(counters);

		events[i] = device_event(highest, configs[i], PMULAB_EVENT_USER);
		counters &= ~PMULAB_BIT(highest);
	}
}

int device_start_loop(unsigned int scope, unsigned int target)
{
	struct pmulab_event events[2];
	struct pmulab_program request = device_request(scope, events, 2);

	device_loop_events(events);
	request.target = target;
	return device_start(&request);
}

int device_read(int fd, uint64_t *totals, unsigned int n)
{
	return device_call(fd, PMULAB_READ(n), totals);
}

int device_detail(int fd, unsigned int set, struct pmulab_detail *detail)
{
	*detail = (struct pmulab_detail){ .size = sizeof(*detail), .set = set };
	return device_call(fd, PMULAB_READ_DETAIL, detail);
}

const struct pmulab_page *device_map(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

void device_unmap(const struct pmulab_page *page)
{
	munmap((void *)page, getpagesize());
}

static sigjmp_buf rdpmc_escape;

static void on_rdpmc_fault(int signal)
{
	siglongjmp(rdpmc_escape, 1);
}

bool try_rdpmc(uint32_t index, uint64_t *value)
{
	sighandler_t previous = signal(SIGSEGV, on_rdpmc_fault);
	volatile bool allowed = false;

	if (!sigsetjmp(rdpmc_escape, 1)) {
		*value = pmulab_rdpmc(index);
		allowed = true;
	}
	signal(SIGSEGV, previous);
	return allowed;
}

bool may_rdpmc(void)
{
	uint64_t unused;

	return try_rdpmc(0, &unused);
}
