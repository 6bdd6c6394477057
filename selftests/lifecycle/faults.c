// SPDX-License-Identifier: GPL-2.0
/* Fail each allocation and each copy in turn, on a kernel that can; nothing may be left behind. */
#include <fcntl.h>

#include "testing.h"

#define DEBUG "/sys/kernel/debug/"
#define NEVER 1000000

FIXTURE(fault)
{
	int nth;
};

FIXTURE_SETUP(fault)
{
	self->nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	REQUIRE(self->nth >= 0 && !setting_set(DEBUG "failslab/ignore-gfp-wait", 0),
		"fault injection");
	ASSERT_EQ(0, setting_set(DEBUG "failslab/verbose", 0));
	ASSERT_EQ(0, setting_set(DEBUG "fail_page_alloc/ignore-gfp-wait", 0));
	ASSERT_EQ(0, setting_set(DEBUG "fail_page_alloc/ignore-gfp-highmem", 0));
	ASSERT_EQ(0, setting_set(DEBUG "fail_page_alloc/min-order", 0));
	ASSERT_EQ(0, setting_set(DEBUG "fail_page_alloc/verbose", 0));
	ASSERT_EQ(0, setting_set(DEBUG "fail_usercopy/verbose", 0));
}

FIXTURE_TEARDOWN(fault)
{
}

static void arm(int fd, unsigned int nth)
{
	char text[16];

	if (pwrite(fd, text, snprintf(text, sizeof(text), "%u", nth), 0) < 0)
		abort();
}

/* Disarm, and return how far off the fault still was. The read may itself be what it strikes. */
static unsigned int disarm(int fd)
{
	char text[16] = "";
	unsigned int left = pread(fd, text, sizeof(text) - 1, 0) > 0 ? atoi(text) : 1;

	while (pwrite(fd, "0", 1, 0) < 0)
		;
	return left;
}

static bool struck(int fd)
{
	return !disarm(fd);
}

/* Returns 0, or the first error. */
static int use_a_context(struct pmulab_program *request)
{
	int fd = device_start(request), error;
	const struct pmulab_page *page;
	struct pmulab_detail detail;
	uint64_t total;

	if (fd < 0)
		return fd;
	page = device_map(fd);
	error = page ? device_read(fd, &total, 1) ?: device_detail(fd, 0, &detail) : -errno;
	if (page)
		device_unmap(page);
	close(fd);
	return error;
}

TEST_F_TIMEOUT(fault, in_the_life_of_a_context, 120)
{
	struct registers found = registers_now();
	bool watchdog = watchdog_runs();
	struct pmulab_event events[2];

	device_loop_events(events);
	for (unsigned int scope = 0; scope <= PMULAB_SCOPE_CPU; scope++) {
		struct pmulab_program request = device_request(scope, events, 2);
		unsigned int failures = 0;
		bool more = true;

		for (unsigned int nth = 1; more; nth++) {
			int error;

			arm(self->nth, nth);
			error = use_a_context(&request);
			more = struck(self->nth);
			failures += !!error;
			ASSERT_TRUE(!error || (more && (error == -ENOMEM || error == -EFAULT)))
			{
				TH_LOG("scope %u, fault %u: %s", scope, nth, strerror(-error));
			}
			ASSERT_EQ(watchdog, watchdog_runs());
			ASSERT_FALSE(may_rdpmc());
		}
		EXPECT_LE(6, failures);
	}
	EXPECT_TRUE(registers_are(&found));
	EXPECT_TRUE(perf_counts());
}

/* vfork() has few allocations of its own to fail. */
static __attribute__((noinline)) pid_t start_true(void)
{
	pid_t pid = vfork();

	if (!pid)
		_exit(execl("/bin/true", "true", NULL));
	return pid;
}

/* A fork that the module cannot follow still succeeds, so the totals must show the gap. */
TEST_F_TIMEOUT(fault, in_following_a_child, 120)
{
	struct pmulab_program claim = device_request(PMULAB_SCOPE_CLAIM, NULL, 0);
	unsigned int gaps = 0, nth = NEVER, chances;

	ASSERT_LE(0, device_start(&claim));
	/* Ours is among a fork's last allocations. Their number varies, so count them each time. */
	for (unsigned int try = 0; try < 200 && !gaps; try++) {
		int fd = device_start_loop(PMULAB_SCOPE_COMMAND, 0);
		struct pmulab_detail detail;
		pid_t pid;

		arm(self->nth, nth);
		pid = start_true();
		chances = nth - disarm(self->nth);
		nth = nth == NEVER ? chances - try / 2 % 6 : NEVER;
		if (pid > 0) {
			ASSERT_EQ(0, reap(pid));
			ASSERT_EQ(0, device_detail(fd, 0, &detail));
			EXPECT_EQ(detail.total[0][0] ? 0 : PMULAB_GAP_NO_MEMORY, detail.gaps);
			gaps += !!detail.gaps;
		}
		close(fd);
	}
	EXPECT_LT(0, gaps);
}

/*
 * Linux's loader warns if its own first allocations fail. They are over by the
 * time it refuses a bad parameter; a few more allow for their varying number.
 */
static unsigned int loaders_chances(int fd)
{
	arm(fd, NEVER);
	module_load("max_user_contexts=many");
	return NEVER - disarm(fd) + 30;
}

TEST_F_TIMEOUT(fault, in_loading, 3000)
{
	bool watchdog = watchdog_runs(), more = true;
	unsigned int failures = 0;

	REQUIRE(soaking(), "the time of \"make soak\"");
	ASSERT_EQ(0, module_unload());
	for (unsigned int nth = loaders_chances(self->nth); more; nth++) {
		int error;

		arm(self->nth, nth);
		error = module_load("");
		more = struck(self->nth);
		failures += !!error;
		if (!error)
			ASSERT_EQ(0, module_unload());
		EXPECT_NE(0, access(PMULAB_DEVICE, F_OK));
	}
	ASSERT_EQ(0, module_load(""));
	EXPECT_LT(0, failures);
	EXPECT_EQ(watchdog, watchdog_runs());
	EXPECT_TRUE(perf_counts());
}

/* With the module gone, whatever it has not freed is unreachable. */
TEST_F_TIMEOUT(fault, leaked_nothing, 200)
{
	EXPECT_TRUE(module_leaks_nothing());
}

TEST_HARNESS_MAIN
