// SPDX-License-Identifier: GPL-2.0
/* Perfmon version 6, where Linux's reservation does not keep perf off the counters. */
#include <cpuid.h>

#include "family.h"

static bool is_version_6(void)
{
	unsigned int a = 0, b, c, d;

	return !cpu_is_amd() && __get_cpuid(0xa, &a, &b, &c, &d) && (a & 0xff) >= 6;
}

#define REQUIRE_VERSION_6() REQUIRE(is_version_6(), "perfmon version 6")

static int open_perf(unsigned int cpu, uint64_t event)
{
	uint64_t type = 0;

	if (is_hybrid())
		type = pmu_number(nth_cpu(cpu) >= cpu_of_type(PMULAB_CORE_ATOM), "type");
	return perf_open(PERF_TYPE_HARDWARE, type << 32 | event, PMULAB_USER);
}

TEST(the_second_umask_reaches_the_selector)
{
	struct pmulab_encoding event = raw_encoding("wide", 0x5a0000000112, PMULAB_GENERAL_MASK, 0);
	struct pmulab *p;
	uint64_t count;

	REQUIRE_VERSION_6();
	REQUIRE_EXACT();
	p = pmulab_open_raw(&event, 1, NULL);
	ASSERT_OPEN(p);
	ASSERT_OK(loop_measure(p, FAMILY_ITERATIONS, &count, 1));
	EXPECT_EQ(hashed(event.form[0].config, 0), count);
	pmulab_close(p);
}

/* Some events count on counter 0 alone. */
TEST(keeping_perf_out_costs_no_counter)
{
	struct pmulab *claim;

	REQUIRE_VERSION_6();
	REQUIRE_MODEL();
	claim = hold_claim();
	ASSERT_OPEN(claim);
	EXPECT_EQ(0U, device_caps().busy);
	pmulab_close(claim);
}

TEST(perf_that_comes_later_spoils_no_count)
{
	struct pmulab *p;

	REQUIRE_VERSION_6();
	p = pmulab_open("instructions,branches,cycles");
	ASSERT_OPEN(p);
	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		int fds[4];

		pin(cpu);
		for (unsigned int i = 0; i < ARRAY_SIZE(fds); i++)
			fds[i] = open_perf(cpu, i);
		EXPECT_LOOP(p);
		usleep(20000);
		EXPECT_LOOP(p);
		for (unsigned int i = 0; i < ARRAY_SIZE(fds); i++)
			close(fds[i]);
		EXPECT_LOOP(p);
	}
	pmulab_close(p);
	pin(0);
	EXPECT_TRUE(perf_counts());
}

/* Its events may be left without a count, but never with a wrong one. */
TEST(perf_that_came_first_is_not_misled)
{
	uint64_t before, after;
	struct pmulab *p;
	int fd;

	REQUIRE_VERSION_6();
	pin(0);
	fd = open_perf(0, PERF_COUNT_HW_INSTRUCTIONS);
	ASSERT_LE(0, fd);
	before = perf_read(fd);
	p = pmulab_open("instructions,branches");
	if (p) {
		EXPECT_LOOP(p);
	} else {
		EXPECT_EQ(EBUSY, errno);
		EXPECT_MESSAGE("perf");
		loop_run(LOOP_ITERATIONS);
	}
	if (read(fd, &after, sizeof(after)) == sizeof(after)) {
		EXPECT_LE(2 * LOOP_ITERATIONS, after - before);
		EXPECT_GT(100 * LOOP_ITERATIONS, after - before);
	}
	pmulab_close(p);
	close(fd);
}

TEST(a_cpu_that_comes_online_is_guarded_too)
{
	struct pmulab *p;
	int fd;

	REQUIRE_VERSION_6();
	REQUIRE_MODEL();
	pin(0);
	p = pmulab_open("instructions,branches");
	ASSERT_OPEN(p);
	ASSERT_EQ(0, set_cpu_online(1, 0));
	ASSERT_EQ(0, set_cpu_online(1, 1));
	pin(1);
	fd = open_perf(1, PERF_COUNT_HW_INSTRUCTIONS);
	EXPECT_LOOP(p);
	close(fd);
	EXPECT_LOOP(p);
	pmulab_close(p);
}

TEST_HARNESS_MAIN
