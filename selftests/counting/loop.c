// SPDX-License-Identifier: GPL-2.0
/* A loop of N iterations is 2N instructions and N branches, however it is run and read. */
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "testing.h"

TEST(alone)
{
	struct pmulab *p = pmulab_open("instructions,branches");

	ASSERT_OPEN(p);
	for (unsigned long iterations = 1; iterations <= 10000000; iterations *= 10)
		EXPECT_TRUE(loop_is_exact(p, iterations));
	pmulab_close(p);
}

TEST(through_the_kernel)
{
	struct pmulab_options options = { .flags = PMULAB_PROGRAM_NO_RDPMC };
	struct pmulab *p = loop_open(&options);
	uint32_t index;
	uint64_t mask;

	ASSERT_OPEN(p);
	EXPECT_FALSE(pmulab_direct(p));
	EXPECT_GT(0, pmulab_counter(p, 0, &index, &mask));
	EXPECT_LOOP(p);
}

struct worker {
	pthread_t thread;
	pthread_barrier_t *start;
	unsigned long iterations;
	unsigned int rounds;
	bool exact;
};

static void *count_own_loop(void *argument)
{
	struct worker *worker = argument;
	struct pmulab *p = loop_open(NULL);

	worker->exact = library_agreed(p);
	pthread_barrier_wait(worker->start);
	for (unsigned int round = 0; worker->exact && round < worker->rounds; round++) {
		worker->exact = loop_is_exact(p, worker->iterations);
		sched_yield();
	}
	pmulab_close(p);
	return NULL;
}

/* Each has a length of its own, and some end while the others still count. */
TEST(on_six_threads)
{
	struct worker workers[6];
	pthread_barrier_t start;

	pthread_barrier_init(&start, NULL, ARRAY_SIZE(workers));
	for (unsigned int i = 0; i < ARRAY_SIZE(workers); i++) {
		workers[i] = (struct worker){
			.start = &start,
			.iterations = 1000000 + 77777 * i,
			.rounds = 1 + 2 * i,
		};
		pin(i);
		ASSERT_EQ(0, pthread_create(&workers[i].thread, NULL, count_own_loop, &workers[i]));
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(workers); i++) {
		pthread_join(workers[i].thread, NULL);
		EXPECT_TRUE(workers[i].exact);
	}
}

TEST(forced_between_cpus)
{
	struct pmulab *p = loop_open(NULL);
	struct mover mover;

	REQUIRE_TWO_CPUS();
	ASSERT_OPEN(p);
	mover_start(&mover);
	while (mover_moves(&mover) < 40)
		ASSERT_TRUE(loop_is_exact(p, 2000000));
	mover_stop(&mover);
}

/* Nearly all the time goes into reads, so most moves strike in the middle of one. */
TEST(reads_survive_being_moved)
{
	struct pmulab *p = loop_open(NULL);
	uint64_t last[2], now[2];
	struct mover mover;

	REQUIRE_TWO_CPUS();
	ASSERT_OPEN(p);
	mover_start(&mover);
	ASSERT_OK(pmulab_read(p, last, 2));
	while (mover_moves(&mover) < 60) {
		ASSERT_OK(pmulab_read(p, now, 2));
		ASSERT_LT(now[0] - last[0] - 1, 10000);
		ASSERT_LT(now[1] - last[1] - 1, 10000);
		memcpy(last, now, sizeof(last));
	}
	mover_stop(&mover);
}

struct by_hand {
	uint32_t index[2];
	uint64_t mask[2];
};

static int read_by_hand(void *source, uint64_t *values, unsigned int n)
{
	const struct by_hand *counters = source;

	for (unsigned int i = 0; i < n; i++)
		values[i] = pmulab_rdpmc(counters->index[i]);
	return 0;
}

TEST(with_the_users_own_rdpmc)
{
	struct pmulab *p = loop_open(NULL);
	struct by_hand counters;
	struct mover mover;
	uint64_t counts[2];

	ASSERT_OPEN(p);
	REQUIRE(setting_get(SETTING_RDPMC), "rdpmc");
	for (int i = 0; i < 2; i++) {
		ASSERT_OK(pmulab_counter(p, i, &counters.index[i], &counters.mask[i]));
		EXPECT_GE(counters.mask[i], 0x7fffffffU);
	}
	EXPECT_EQ(-EINVAL, pmulab_counter(p, 2, counters.index, counters.mask));

	mover_start(&mover);
	while (mover_moves(&mover) < 50) {
		loop_measure_with(read_by_hand, &counters, 2000000, counts, 2);
		EXPECT_COUNT(4000000, counts[0] & counters.mask[0]);
		EXPECT_COUNT(2000000, counts[1] & counters.mask[1]);
	}
	mover_stop(&mover);
}

/* The kernel kills a process in strict mode for any system call but read, write and exit. */
TEST(reads_make_no_system_call)
{
	struct pmulab *p;
	struct peer peer;
	uint64_t totals[2];

	REQUIRE(setting_get(SETTING_RDPMC), "rdpmc");
	if (peer_fork(&peer)) {
		volatile unsigned int variable = 2;
		int failed = 0;

		p = loop_open(NULL);
		ASSERT_OPEN(p);
		ASSERT_EQ(0, prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
		for (int i = 0; i < 20000; i++)
			failed |= pmulab_read(p, totals, 2) | pmulab_read(p, totals, variable);
		syscall(SYS_exit, !!failed);
	}
	EXPECT_EQ(0, peer_wait(&peer));
}

TEST(every_way_to_read_agrees)
{
	uint64_t inlined[2], any[2], kernel[2];
	struct pmulab *p = loop_open(NULL);
	struct pmulab_count counts[2];

	ASSERT_OPEN(p);
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_stop(p));
	ASSERT_OK(pmulab_read(p, inlined, 2));
	ASSERT_OK(pmulab_read_any(p, any, 2));
	ASSERT_OK(pmulab_read_kernel(p, kernel, 2));
	ASSERT_OK(pmulab_read_detail(p, counts, 2));
	for (int i = 0; i < 2; i++) {
		EXPECT_LE(LOOP_ITERATIONS, inlined[i]);
		EXPECT_EQ(inlined[i], any[i]);
		EXPECT_EQ(inlined[i], kernel[i]);
		EXPECT_EQ(inlined[i], counts[i].value);
		EXPECT_EQ(0, counts[i].gaps);
	}
}

TEST(reads_write_only_what_was_asked)
{
	struct pmulab *p = loop_open(NULL);
	uint64_t totals[3] = { 0, 7, 7 };
	struct pmulab_count counts[3];

	ASSERT_OPEN(p);
	ASSERT_OK(pmulab_read(p, totals, 1));
	ASSERT_OK(pmulab_read_kernel(p, totals, 1));
	EXPECT_EQ(7, totals[1]);
	EXPECT_EQ(-EINVAL, pmulab_read(p, totals, 3));
	EXPECT_EQ(-EINVAL, pmulab_read_kernel(p, totals, 3));
	EXPECT_EQ(-EINVAL, pmulab_read_detail(p, counts, 3));
	EXPECT_EQ(7, totals[2]);
}

TEST_HARNESS_MAIN
