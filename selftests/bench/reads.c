// SPDX-License-Identifier: GPL-2.0
/* Reading counts, in user space and through the kernel. */
#include <err.h>
#include <papi.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "events.h"
#include "row.h"

#define BARE_EVENTS 7

/* Not static, or the compiler would drop the stores. One more is for perf's length. */
uint64_t totals[MAX_EVENTS + 1];
static unsigned int nr_events;

/* The least that perf_event.h allows: no times, and no fallback but an error. */
PMULAB_INLINE int read_pages(const struct group *group, unsigned int n)
{
#pragma GCC unroll 12
	for (unsigned int i = 0; i < n; i++) {
		const volatile struct perf_event_mmap_page *page = group->page[i];
		uint32_t sequence, index;
		unsigned int unused_bits;
		int64_t count;

		do {
			sequence = page->lock;
			index = page->index;
			if (__builtin_expect(!index, 0))
				return -1;
			count = pmulab_rdpmc(index - 1);
			unused_bits = -page->pmc_width & 63;
			count = (int64_t)((uint64_t)count << unused_bits) >> unused_bits;
			totals[i] = count + page->offset;
		} while (__builtin_expect(page->lock != sequence, 0));
	}
	return 0;
}

/* Both sides know the number of events when they are compiled. */
#define READERS(n)                                \
	static int read_ours_##n(void *p)         \
	{                                         \
		return pmulab_read(p, totals, n); \
	}                                         \
	static int read_perf_##n(void *group)     \
	{                                         \
		return read_pages(group, n);      \
	}

READERS(1)
READERS(4)
READERS(8)
READERS(12)

static const struct {
	operation *ours, *perf;
} readers[] = {
	[1] = { read_ours_1, read_perf_1 },
	[4] = { read_ours_4, read_perf_4 },
	[8] = { read_ours_8, read_perf_8 },
	[12] = { read_ours_12, read_perf_12 },
};

static struct cost inline_ours(unsigned int n)
{
	return cheapest(MANY_RUNS, readers[n].ours, open_ours(usual_events(n)));
}

static struct cost page_perf(unsigned int n)
{
	struct group group;

	group_open(&group, usual_events(n));
	group_map(&group);
	return cheapest(MANY_RUNS, readers[n].perf, &group);
}

static int read_any(void *p)
{
	return pmulab_read_any(p, totals, nr_events);
}

static struct cost call_ours(unsigned int n)
{
	nr_events = n;
	return cheapest(MANY_RUNS, read_any, open_ours(usual_events(n)));
}

static int read_papi(void *set)
{
	return PAPI_read(*(int *)set, (long long *)totals);
}

static struct cost call_papi(unsigned int n)
{
	int set = open_papi(usual_events(n));

	return cheapest(MANY_RUNS, read_papi, &set);
}

static struct cost topdown_ours(unsigned int n)
{
	struct events *events = topdown_events();

	nr_events = events->n;
	return cheapest(MANY_RUNS, read_any, open_ours(events));
}

/* As libpfc does it: fenced, and summed in place. The mask can wait for the report. */
static int bare_start_and_end(void *argument)
{
	const uint32_t *index = argument;

	pmulab_fence();
#pragma GCC unroll 7
	for (int i = 0; i < BARE_EVENTS; i++) {
		uint64_t value = pmulab_rdpmc(index[i]);

		totals[i] -= value;
	}
	pmulab_fence();

	pmulab_fence();
#pragma GCC unroll 7
	for (int i = 0; i < BARE_EVENTS; i++) {
		uint64_t value = pmulab_rdpmc(index[i]);

		totals[i] += value;
	}
	pmulab_fence();
	return 0;
}

static struct cost bare_ours(unsigned int n)
{
	struct pmulab *p = open_ours(usual_events(n));
	uint32_t index[BARE_EVENTS];
	uint64_t mask;

	for (unsigned int i = 0; i < n; i++)
		if (pmulab_counter(p, i, &index[i], &mask))
			skip(pmulab_error());
	return cheapest(MANY_RUNS, bare_start_and_end, index);
}

static int read_kernel(void *p)
{
	return pmulab_read_kernel(p, totals, nr_events);
}

static struct cost kernel_ours(unsigned int n)
{
	nr_events = n;
	return cheapest(MANY_RUNS, read_kernel, open_ours(usual_events(n)));
}

static int read_device(void *fd)
{
	return ioctl(*(int *)fd, PMULAB_READ(nr_events), totals);
}

static struct cost kernel_ioctl(unsigned int n)
{
	int fd = open_device(usual_events(n));

	nr_events = n;
	return cheapest(MANY_RUNS, read_device, &fd);
}

static int read_group(void *fd)
{
	return read(*(int *)fd, totals, sizeof(totals)) <= 0;
}

static struct cost kernel_read_perf(struct events *events)
{
	struct group group;

	/* A lone event is read sooner without the group's format. */
	if (events->n == 1)
		events->attr[0].read_format = 0;
	group_open(&group, events);
	return cheapest(MANY_RUNS, read_group, group.fd);
}

static struct cost kernel_perf(unsigned int n)
{
	return kernel_read_perf(usual_events(n));
}

/* perf's page has no totals for metrics, only the hardware's fractions. */
static struct cost topdown_perf(unsigned int n)
{
	return kernel_read_perf(topdown_events());
}

const struct row read_rows[] = {
	{ "read/1", inline_ours, 1, "perf's page", page_perf, .flags = COMPILED, .at_most = 18 },
	{ "read/4", inline_ours, 4, "perf's page", page_perf, .flags = COMPILED, .at_most = 36 },
	{ "read/8", inline_ours, 8, "perf's page", page_perf, .flags = COMPILED, .at_most = 60 },
	{ "read/12", inline_ours, 12, "perf's page", page_perf, .flags = COMPILED, .at_most = 84 },
	{ "read-call/1", call_ours, 1, "PAPI_read", call_papi, .times_cheaper = 2 },
	{ "read-call/4", call_ours, 4, "PAPI_read", call_papi, .flags = COMPILED,
	  .times_cheaper = 2 },
	{ "read-call/8", call_ours, 8, "PAPI_read", call_papi, .times_cheaper = 2 },
	{ "read-topdown", topdown_ours, 0, "perf's read()", topdown_perf, .times_cheaper = 2 },
	{ "bare", bare_ours, BARE_EVENTS, .flags = COMPILED, .at_most = 75 },
	{ "kernel-read/1", kernel_ours, 1, "perf's read()", kernel_perf },
	{ "kernel-read/4", kernel_ours, 4, "perf's read()", kernel_perf, .flags = COMPILED,
	  .times_cheaper = 2.5 },
	{ "kernel-read/12", kernel_ours, 12, "perf's read()", kernel_perf, .times_cheaper = 2.5 },
	{ "kernel-read/ioctl", kernel_ioctl, 4, "perf's read()", kernel_perf,
	  .times_cheaper = 2.5 },
	{},
};
