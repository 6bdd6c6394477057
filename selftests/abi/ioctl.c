// SPDX-License-Identifier: GPL-2.0
/* The device as a program with no library uses it. */
#include <fcntl.h>
#include <sys/mman.h>

#include "testing.h"

FIXTURE(context)
{
	struct pmulab_event events[2];
	struct pmulab_program request;
	int fd;
};

FIXTURE_SETUP(context)
{
	device_loop_events(self->events);
	self->request = device_request(PMULAB_SCOPE_THREAD, self->events, 2);
	self->fd = device_open();
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(context)
{
}

#define PROGRAM() device_call(self->fd, PMULAB_PROGRAM, &self->request)

TEST(caps_describe_the_pmu)
{
	struct pmulab_caps caps = device_caps();
	const struct pmulab_core_caps *core = &caps.core[PMULAB_CORE_MAIN];
	uint64_t fields = PMULAB_CONFIG_EVENT | PMULAB_CONFIG_UMASK | PMULAB_CONFIG_CMASK;

	EXPECT_EQ(PMULAB_PAGE_VERSION, caps.page_version);
	EXPECT_LT(strnlen(caps.family, sizeof(caps.family)) - 1, sizeof(caps.family) - 1);
	EXPECT_EQ(3, core->counters & 3);
	EXPECT_EQ(fields, core->config_mask & fields);
	EXPECT_LE(32, core->general_width);
	if (model_present()) {
		uint64_t counters = PMULAB_GENERAL_MASK | PMULAB_FIXED_MASK | MODEL_METRICS;

		EXPECT_EQ(model_counters(), core->counters & counters);
	}
}

TEST_F(context, counts_a_loop)
{
	uint64_t counts[2];

	ASSERT_EQ(0, PROGRAM());
	ASSERT_EQ(0, loop_measure_fd(self->fd, LOOP_ITERATIONS, counts, 2));
	EXPECT_COUNT(2 * LOOP_ITERATIONS, counts[0]);
	EXPECT_COUNT(LOOP_ITERATIONS, counts[1]);
}

/* The protocol as the header tells it */
static int read_page(void *source, uint64_t *totals, unsigned int n)
{
	const volatile struct pmulab_page *page = source;
	uint32_t sequence = page->sequence;

	if (page->blocked & ((1U << n) - 1))
		return -EPERM;
	for (unsigned int i = 0; i < n; i++)
		totals[i] = page->event[i].offset + pmulab_rdpmc(page->event[i].index);
	return page->sequence == sequence ? 0 : -EAGAIN;
}

TEST_F(context, counts_a_loop_through_the_page)
{
	const struct pmulab_page *page;
	struct mover mover;
	uint64_t counts[2];

	REQUIRE(setting_get(SETTING_RDPMC), "rdpmc");
	self->request.cookie = 0xfedcba9876543210;
	ASSERT_EQ(0, PROGRAM());
	page = device_map(self->fd);
	ASSERT_NE(NULL, page);
	EXPECT_EQ(PMULAB_PAGE_VERSION, page->version);
	EXPECT_EQ(self->request.cookie, page->cookie);
	EXPECT_EQ(~3U, page->blocked);

	mover_start(&mover);
	while (mover_moves(&mover) < 20) {
		ASSERT_EQ(0, loop_measure_with(read_page, (void *)page, 1000000, counts, 2));
		EXPECT_COUNT(2000000, counts[0]);
		EXPECT_COUNT(1000000, counts[1]);
	}
	mover_stop(&mover);
}

TEST_F(context, the_page_is_blocked_unless_it_counts)
{
	const volatile struct pmulab_page *page = device_map(self->fd);
	struct peer peer;
	uint32_t sequence;

	ASSERT_NE(NULL, page);
	EXPECT_EQ(~0U, page->blocked);
	ASSERT_EQ(0, PROGRAM());

	if (peer_fork(&peer))
		_exit(page->blocked != ~0U);
	EXPECT_EQ(0, peer_wait(&peer));

	sequence = page->sequence;
	ASSERT_EQ(0, device_ioctl(self->fd, PMULAB_END, 0));
	EXPECT_EQ(~0U, page->blocked);
	EXPECT_NE(sequence, page->sequence);
}

TEST_F(context, the_page_is_one_and_read_only)
{
	int writable = open(PMULAB_DEVICE, O_RDWR), size = getpagesize();
	void *page;

	ASSERT_EQ(0, device_call(writable, PMULAB_PROGRAM, &self->request));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, writable, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 2 * size, PROT_READ, MAP_SHARED, writable, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size, PROT_READ, MAP_SHARED, writable, size));
	page = (void *)device_map(writable);
	ASSERT_NE(NULL, page);
	EXPECT_NE(0, mprotect(page, size, PROT_READ | PROT_WRITE));
	EXPECT_EQ(MAP_FAILED, mremap(page, size, 2 * size, MREMAP_MAYMOVE));
	for (int i = sizeof(struct pmulab_page); i < size; i++)
		ASSERT_EQ(0, ((char *)page)[i]);
}

TEST_F(context, is_programmed_first_and_once)
{
	const unsigned long commands[] = { PMULAB_START, PMULAB_STOP, PMULAB_SELECT, PMULAB_RESET,
					   PMULAB_END };
	struct pmulab_detail detail;
	uint64_t total;

	for (unsigned int i = 0; i < ARRAY_SIZE(commands); i++)
		EXPECT_EQ(-ENXIO, device_ioctl(self->fd, commands[i], 0));
	EXPECT_EQ(-ENXIO, device_read(self->fd, &total, 1));
	EXPECT_EQ(-ENXIO, device_detail(self->fd, 0, &detail));

	self->events[1].flags = 0;
	EXPECT_EQ(-EINVAL, PROGRAM());
	self->events[1].flags = PMULAB_EVENT_USER;
	EXPECT_EQ(0, PROGRAM());
	EXPECT_EQ(-EALREADY, PROGRAM());
}

TEST_F(context, keeps_its_totals_after_the_end)
{
	uint64_t ended, later;

	ASSERT_EQ(0, PROGRAM());
	loop_run(LOOP_ITERATIONS);
	ASSERT_EQ(0, device_ioctl(self->fd, PMULAB_END, 0));
	ASSERT_EQ(0, device_read(self->fd, &ended, 1));
	EXPECT_NEAR(2 * LOOP_ITERATIONS, ended, 5000);

	EXPECT_EQ(-ESRCH, device_ioctl(self->fd, PMULAB_START, 0));
	EXPECT_EQ(-ESRCH, device_ioctl(self->fd, PMULAB_STOP, 0));
	EXPECT_EQ(-ESRCH, device_ioctl(self->fd, PMULAB_SELECT, 0));
	EXPECT_EQ(-EALREADY, PROGRAM());
	EXPECT_TRUE(perf_counts());
	ASSERT_EQ(0, device_read(self->fd, &later, 1));
	EXPECT_EQ(ended, later);
}

TEST_F(context, takes_the_most_sets)
{
	struct pmulab_event events[PMULAB_MAX_SETS];
	struct pmulab_detail detail;

	for (int set = 0; set < PMULAB_MAX_SETS; set++) {
		events[set] = self->events[set % 2];
		events[set].set = set;
	}
	self->request = device_request(PMULAB_SCOPE_THREAD, events, PMULAB_MAX_SETS);
	ASSERT_EQ(0, PROGRAM());
	for (int set = 0; set < PMULAB_MAX_SETS; set++) {
		ASSERT_EQ(0, device_ioctl(self->fd, PMULAB_SELECT, set));
		loop_run(10000 * (set + 1));
	}
	ASSERT_EQ(0, device_ioctl(self->fd, PMULAB_STOP, 0));
	EXPECT_EQ(-EINVAL, device_ioctl(self->fd, PMULAB_SELECT, PMULAB_MAX_SETS));
	EXPECT_EQ(-EINVAL, device_ioctl(self->fd, PMULAB_SELECT, ~0UL / 2 + 1));
	EXPECT_EQ(-EINVAL, device_detail(self->fd, PMULAB_MAX_SETS, &detail));

	for (int set = 0; set < PMULAB_MAX_SETS; set++) {
		uint64_t total = 0;

		ASSERT_EQ(0, device_detail(self->fd, set, &detail));
		EXPECT_EQ(1, detail.nr_events);
		EXPECT_EQ(0, detail.gaps | detail.missed);
		for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
			total += detail.total[type][0];
		EXPECT_NEAR(10000 * (set + 1) * (2 - set % 2), total, 2000);
	}
}

TEST_F(context, refuses_unknown_commands_and_arguments)
{
	const unsigned long plain[] = { PMULAB_START, PMULAB_STOP, PMULAB_RESET, PMULAB_END };
	const unsigned long pointing[] = { PMULAB_GET_CAPS, PMULAB_READ(1), PMULAB_READ_DETAIL };
	char byte;

	EXPECT_EQ(-EFAULT, device_call(self->fd, PMULAB_PROGRAM, NULL));
	self->request.events = 0;
	EXPECT_EQ(-EFAULT, PROGRAM());
	self->request.events = (uintptr_t)self->events;
	ASSERT_EQ(0, PROGRAM());

	EXPECT_EQ(-ENOTTY, device_ioctl(self->fd, PMULAB_END + 1, 0));
	EXPECT_EQ(-ENOTTY, device_ioctl(self->fd, _IO(PMULAB_IOCTL_TYPE + 1, 2), 0));
	EXPECT_EQ(-ENOTTY, device_ioctl(self->fd, _IOW(PMULAB_IOCTL_TYPE, 2, int), 0));
	for (unsigned int i = 0; i < ARRAY_SIZE(plain); i++)
		EXPECT_EQ(-EINVAL, device_ioctl(self->fd, plain[i], 1));
	for (unsigned int i = 0; i < ARRAY_SIZE(pointing); i++)
		EXPECT_EQ(-EFAULT, device_call(self->fd, pointing[i], NULL));
	EXPECT_EQ(-1, read(self->fd, &byte, 1));
}

/* A caller from the future may be larger, so long as it asks for nothing new. */
TEST_F(context, structures_can_grow)
{
	struct {
		struct pmulab_event event;
		uint64_t more;
	} events[2] = { { .event = self->events[0] }, { .event = self->events[1] } };
	struct {
		struct pmulab_program request;
		uint64_t more;
	} program = { .request = self->request, .more = 1 };
	struct {
		struct pmulab_caps caps;
		uint64_t more;
	} query = { .caps.size = sizeof(query), .more = 1 };
	uint64_t counts[2];

	EXPECT_EQ(-E2BIG, device_call(self->fd, PMULAB_GET_CAPS, &query));
	query.more = 0;
	EXPECT_EQ(0, device_call(self->fd, PMULAB_GET_CAPS, &query));

	program.request.size = sizeof(program);
	program.request.events = (uintptr_t)events;
	program.request.event_size = sizeof(events[0]);
	EXPECT_EQ(-E2BIG, device_call(self->fd, PMULAB_PROGRAM, &program));
	program.more = 0;
	events[1].more = 1;
	EXPECT_EQ(-E2BIG, device_call(self->fd, PMULAB_PROGRAM, &program));
	events[1].more = 0;
	ASSERT_EQ(0, device_call(self->fd, PMULAB_PROGRAM, &program));
	ASSERT_EQ(0, loop_measure_fd(self->fd, LOOP_ITERATIONS, counts, 2));
	EXPECT_COUNT(LOOP_ITERATIONS, counts[1]);
}

TEST_F(context, structures_cannot_shrink)
{
	struct pmulab_caps caps = { .size = sizeof(caps) - 1 };
	struct pmulab_detail detail = { .size = sizeof(detail) - 1 };

	EXPECT_EQ(-EINVAL, device_call(self->fd, PMULAB_GET_CAPS, &caps));
	self->request.size--;
	EXPECT_EQ(-EINVAL, PROGRAM());
	self->request.size++;
	self->request.event_size--;
	EXPECT_EQ(-EINVAL, PROGRAM());
	self->request.event_size++;
	ASSERT_EQ(0, PROGRAM());
	EXPECT_EQ(-EINVAL, device_call(self->fd, PMULAB_READ_DETAIL, &detail));
}

TEST_F(context, a_read_is_as_long_as_its_command_says)
{
	uint64_t totals[PMULAB_MAX_EVENTS + 1] = { 0, 7 };

	ASSERT_EQ(0, PROGRAM());
	ASSERT_EQ(0, device_read(self->fd, totals, 1));
	EXPECT_NE(0, totals[0]);
	EXPECT_EQ(-EINVAL, device_read(self->fd, totals, 3));
	EXPECT_EQ(-EINVAL, device_read(self->fd, totals, ARRAY_SIZE(totals)));
	EXPECT_EQ(-ENOTTY, device_call(self->fd, PMULAB_READ(1) | 4 << _IOC_SIZESHIFT, totals));
	EXPECT_EQ(7, totals[1]);
}

TEST_HARNESS_MAIN
