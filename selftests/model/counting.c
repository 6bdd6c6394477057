// SPDX-License-Identifier: GPL-2.0
/* Linux's perf driver counts on the model what model.h says it will. */
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "proof/proof.h"
#include "testing.h"

#define N LOOP_ITERATIONS
#define PAGE 4096UL

/* Every counter of every profile takes it, and it has no meaning on any. */
#define HASHED_EVENT 0x33f9

static int open_generic(uint64_t id)
{
	return open_event(generic_event(id), -1);
}

TEST(no_pmu_and_a_dead_one)
{
	int fd;

	REQUIRE(model_present() && (profile_is("none") || profile_is("dead")), "none or dead");
	fd = open_generic(PERF_COUNT_HW_INSTRUCTIONS);
	if (profile_is("none")) {
		EXPECT_EQ(-1, fd);
		EXPECT_EQ(ENOENT, errno);
	} else {
		loop_run(N);
		EXPECT_EQ(0, read_event(fd));
	}
}

TEST(loop_on_each_cpu)
{
	const uint64_t ids[] = { PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
				 PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES };
	const uint64_t expected[] = { 2 * N, N, model_cycles(2 * N, N),
				      model_ref_cycles(2 * N, N) };

	REQUIRE_COUNTING();
	for (unsigned int cpu = 0; cpu < nr_cpus(); cpu++) {
		pin(cpu);
		for (int i = 0; i < (facts()->version ? 4 : 3); i++) {
			int fd = open_generic(ids[i]);
			uint64_t count = count_loop(fd);

			EXPECT_TRUE((i < 2 ? count_matches : timing_matches)(expected[i], count));
			close(fd);
		}
	}
}

TEST(every_general_counter)
{
	REQUIRE_COUNTING();
	pause_watchdog();
	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		int fds[16];
		unsigned int n;

		pin(cpu);
		n = nr_general();
		for (unsigned int i = 0; i < n; i++)
			fds[i] = open_event(raw_event(HASHED_EVENT), i ? fds[0] : -1);
		EXPECT_EQ(-1, open_event(raw_event(HASHED_EVENT), fds[0]));
		ioctl(fds[0], PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
		ioctl(fds[0], PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
		EXPECT_EQ(BIT(n) - 1, model_find_event(HASHED_EVENT));
		for (unsigned int i = 0; i < n; i++)
			EXPECT_COUNT(hashed_loop(HASHED_EVENT, 0), count_loop(fds[i]));
		while (n--)
			close(fds[n]);
	}
}

TEST(each_field_changes_the_rate)
{
	const uint64_t fields[] = { BIT(1), BIT(8), BIT(18), BIT(23), BIT(24) };

	REQUIRE_COUNTING();
	pin(0);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		uint64_t encoding = HASHED_EVENT ^ fields[i];

		EXPECT_NE(hashed_loop(HASHED_EVENT, 0), hashed_loop(encoding, 0));
		EXPECT_COUNT(hashed_loop(encoding, 0), count_raw_loop(encoding));
	}
}

TEST(loop_while_migrating)
{
	struct mover mover;
	int fd;

	REQUIRE_COUNTING();
	REQUIRE(!facts()->counters[1], "one core type");
	fd = open_event(raw_event(HASHED_EVENT), -1);
	mover_start(&mover);
	while (mover_moves(&mover) < 50)
		ASSERT_TRUE(count_matches(hashed_loop(HASHED_EVENT, 0), count_loop(fd)));
	mover_stop(&mover);
}

/* Each turn is six instructions and one branch, however it is interrupted. */
static __attribute__((noipa)) uint64_t fill_pages(int fd, char *pages, unsigned long n)
{
	uint64_t before = read_event(fd);
	unsigned long a, c;

	__asm__ volatile("1: xor %%eax, %%eax\n\t"
			 "mov $8192, %%ecx\n\t"
			 "rep stosb\n\t"
			 "pause\n\t"
			 "dec %1\n\t"
			 "jnz 1b"
			 : "+D"(pages), "+S"(n), "=&a"(a), "=&c"(c)
			 :
			 : "cc", "memory");
	return read_event(fd) - before;
}

static uint64_t count_page_faults(int fd, unsigned long turns)
{
	size_t size = (turns + 3) * 2 * PAGE;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t count;

	madvise(pages, size, MADV_NOHUGEPAGE);
	fill_pages(fd, pages, 1);
	count = fill_pages(fd, pages + 2 * PAGE, turns + 1) - fill_pages(fd, pages, 1);
	munmap(pages, size);
	return count;
}

TEST(page_faults_and_rep)
{
	const unsigned long turns = 100;
	uint64_t faults, interrupts, count;
	int fd;

	REQUIRE_COUNTING();
	pin(0);
	fd = open_generic(PERF_COUNT_HW_INSTRUCTIONS);
	faults = model_total(MODEL_FAULTS);
	interrupts = model_total(MODEL_INTERRUPTS);
	count = count_page_faults(fd, turns);
	faults = model_total(MODEL_FAULTS) - faults;
	interrupts = model_total(MODEL_INTERRUPTS) - interrupts;

	EXPECT_GE(faults, 2 * turns);
	if (model_noisy()) {
		EXPECT_GE(count + interrupts, 6 * turns + 2 * turns);
		EXPECT_LE(count, 6 * turns + faults + interrupts);
	} else {
		EXPECT_EQ(6 * turns, count);
	}
}

TEST(cycles_vary_only_with_noise)
{
	uint64_t first;
	bool varied = false;
	int fd;

	REQUIRE_COUNTING();
	pin(0);
	fd = open_generic(PERF_COUNT_HW_CPU_CYCLES);
	first = count_loop(fd);
	for (int i = 0; i < 5; i++)
		varied |= count_loop(fd) != first;
	EXPECT_EQ(model_noisy(), varied);
}

TEST(user_plus_kernel_is_both)
{
	struct perf_event_attr attr;
	uint64_t group[4];
	int leader;

	REQUIRE_COUNTING();
	pin(0);
	REQUIRE(facts()->version && nr_general() > 2, "a global control and three counters");
	attr = raw_event(HASHED_EVENT);
	attr.read_format = PERF_FORMAT_GROUP;
	attr.disabled = 1;
	leader = open_event(attr, -1);
	attr.disabled = 0;
	attr.exclude_kernel = 0;
	ASSERT_LE(0, open_event(attr, leader));
	attr.exclude_user = 1;
	ASSERT_LE(0, open_event(attr, leader));

	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	usleep(1000);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	ASSERT_EQ((ssize_t)sizeof(group), read(leader, group, sizeof(group)));
	EXPECT_NE(0, group[1]);
	EXPECT_NE(0, group[3]);
	EXPECT_EQ(group[2], group[1] + group[3]);
}

/* Past 2^32, perf depends on the PMI wherever it cannot write a whole counter. */
TEST(marks_and_jumps)
{
	const uint64_t step = BIT(28), steps = 40;
	uint64_t before;
	int fd;

	REQUIRE_COUNTING();
	pause_watchdog();
	fd = open_event(raw_event(MODEL_FAST_EVENT), -1);
	for (uint64_t i = 0; i < steps; i++)
		model_mark(step);
	EXPECT_EQ(steps * step, read_event(fd));
	close(fd);

	fd = open_generic(PERF_COUNT_HW_INSTRUCTIONS);
	before = read_event(fd);
	for (uint64_t i = 0; i < steps; i++)
		model_jump(step);
	EXPECT_NEAR(steps * step, read_event(fd) - before, 5000);
}

TEST(one_pmi_for_each_period)
{
	const uint64_t period = 1000000, periods = 20;
	struct perf_event_attr attr;
	uint64_t pmis;
	int fd;

	REQUIRE_COUNTING();
	pause_watchdog();
	attr = generic_event(PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	attr.sample_period = period;
	fd = open_event(attr, -1);
	pmis = model_total(MODEL_PMIS);
	loop_run(period * periods + period / 2);
	EXPECT_EQ(periods, model_total(MODEL_PMIS) - pmis);
	EXPECT_NEAR(period * periods + period / 2, read_event(fd), 5000);
}

TEST(nmi_watchdog_fires)
{
	REQUIRE_COUNTING();
	REQUIRE(!profile_is("firmware"), "the NMI watchdog");
	EXPECT_TRUE(watchdog_fires());
}

static void leave_quietly(int signal)
{
	_exit(signal);
}

/* In a child, which maps an event or not; the kernel grants rdpmc for that. */
static bool rdpmc_faults(uint32_t index, bool map)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		signal(SIGSEGV, leave_quietly);
		if (map && mmap(NULL, PAGE, PROT_READ, MAP_SHARED,
				open_event(raw_event(HASHED_EVENT), -1), 0) == MAP_FAILED)
			_exit(1);
		rdpmc(index);
		_exit(0);
	}
	return peer_wait(&peer) == SIGSEGV;
}

TEST(rdpmc_needs_a_grant_and_a_counter)
{
	REQUIRE_COUNTING();
	REQUIRE(!profile_is("pentiumpro"), "rdpmc in user mode");
	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		pin(cpu);
		EXPECT_TRUE(rdpmc_faults(0, false));
		EXPECT_FALSE(rdpmc_faults(nr_general() - 1, true));
		EXPECT_TRUE(rdpmc_faults(nr_general(), true));
		EXPECT_EQ(!(counters_here() & MODEL_METRICS), rdpmc_faults(BIT(29), true));
		for (int i = 2; i < 5; i++)
			EXPECT_EQ(!(counters_here() & MODEL_FIXED(i)),
				  rdpmc_faults(BIT(30) + i, true));
	}
}

TEST(rdpmc_reads_the_counter)
{
	const struct perf_event_mmap_page *page;
	uint64_t before, reads;

	REQUIRE_COUNTING();
	REQUIRE(!profile_is("pentiumpro"), "rdpmc in user mode");
	pause_watchdog();
	page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open_event(raw_event(MODEL_FAST_EVENT), -1),
		    0);
	ASSERT_NE(MAP_FAILED, page);
	ASSERT_NE(0, page->index);
	reads = model_total(MODEL_RDPMC);
	before = rdpmc(page->index - 1);
	model_mark(12345);
	EXPECT_EQ(12345, rdpmc(page->index - 1) - before);
	EXPECT_GE(model_total(MODEL_RDPMC) - reads, 2);
}

static __attribute__((noipa)) uint64_t total_in(enum model_total which, unsigned long iterations,
						int calls)
{
	uint64_t least = UINT64_MAX;

	/* Another task may come between the two readings, but not every time. */
	for (int try = 0; try < 20; try++) {
		uint64_t total = model_total(which);

		loop_run(iterations);
		for (int i = 0; i < calls; i++)
			syscall(SYS_getppid);
		total = model_total(which) - total;
		least = total < least ? total : least;
	}
	return least;
}

TEST(raw_totals)
{
	REQUIRE_MODEL();
	pin(0);
	EXPECT_EQ(2000, total_in(MODEL_USER_INSTRUCTIONS, 1001, 0) -
				total_in(MODEL_USER_INSTRUCTIONS, 1, 0));
	EXPECT_EQ(1000,
		  total_in(MODEL_USER_BRANCHES, 1001, 0) - total_in(MODEL_USER_BRANCHES, 1, 0));
	EXPECT_EQ(0, total_in(MODEL_KERNEL_INSTRUCTIONS, 1, 0));
	EXPECT_LT(10, total_in(MODEL_KERNEL_INSTRUCTIONS, 1, 1));
	EXPECT_EQ(3, total_in(MODEL_SYSCALLS, 1, 3));
}

TEST_HARNESS_MAIN
