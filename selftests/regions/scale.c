// SPDX-License-Identifier: GPL-2.0
/* What markers and reports cost, in instructions, with few and with many regions and threads. */
#include <sys/resource.h>

#include "regions.h"

#define NR_CALLS 10000
#define NR_REGIONS 10000
#define NR_THREADS 1000
#define SECONDS 250

static struct pmulab_region regions[NR_REGIONS];
static char names[NR_REGIONS][8];

FIXTURE(scale){};

FIXTURE_SETUP(scale)
{
	for (int i = 0; i < NR_REGIONS; i++) {
		sprintf(names[i], "r%d", i);
		regions[i].name = names[i];
	}
}

FIXTURE_TEARDOWN(scale)
{
}

static __attribute__((noipa)) void run(unsigned int calls, unsigned int stride)
{
	for (struct pmulab_region *region = regions; calls--; region += stride) {
		pmulab_enter(region);
		NOPS(5);
		pmulab_leave(region, 1);
	}
}

static __attribute__((noipa)) void run_unmarked(unsigned int calls, unsigned int stride)
{
	for (struct pmulab_region *region = regions; calls--; region += stride) {
		__asm__ volatile("" : : "r"(region));
		NOPS(5);
	}
}

/* The least of a few tries, since the model's totals are the whole CPU's */
static uint64_t least(enum model_total what, void (*loop)(unsigned int, unsigned int),
		      unsigned int stride)
{
	uint64_t best = UINT64_MAX;

	pin(0);
	for (int try = 0; try < 3; try++) {
		uint64_t count = model_total(what);

		loop(NR_CALLS, stride);
		count = model_total(what) - count;
		best = count < best ? count : best;
	}
	return best;
}

static uint64_t cost_of_a_call(unsigned int stride)
{
	return (least(MODEL_USER_INSTRUCTIONS, run, stride) -
		least(MODEL_USER_INSTRUCTIONS, run_unmarked, stride) + NR_CALLS / 2) /
	       NR_CALLS;
}

TEST_F_TIMEOUT(scale, four_events_cost_at_most_175_instructions_in_any_number_of_regions, SECONDS)
{
	uint64_t off, one;

	REQUIRE_MODEL();
	off = cost_of_a_call(0);
	START(.events = FOUR_EVENTS);
	one = cost_of_a_call(0);
	TH_LOG("%d instructions, and %d with measuring off", (int)one, (int)off);
	EXPECT_GE(8U, off);
	EXPECT_GE(175U, one);
	EXPECT_EQ(0U, least(MODEL_SYSCALLS, run, 0));
	EXPECT_EQ(one, cost_of_a_call(1));
}

static pthread_barrier_t all_alive, all_done;

static void *run_and_wait(void *calls)
{
	run((uintptr_t)calls, 0);
	pthread_barrier_wait(&all_alive);
	pthread_barrier_wait(&all_done);
	return NULL;
}

static void *run_and_exit_inside(void *unused)
{
	run(1, 0);
	pmulab_enter(&regions[1]);
	pthread_exit(NULL);
}

TEST_F_TIMEOUT(scale, a_thousand_threads_count_apart_and_later_ones_share_a_row, SECONDS)
{
	static pthread_t threads[NR_THREADS];
	struct rlimit files = { 4096, 4096 };
	pthread_attr_t small;

	REQUIRE(!setrlimit(RLIMIT_NOFILE, &files), "4,096 open files");
	pthread_barrier_init(&all_alive, NULL, NR_THREADS + 1);
	pthread_barrier_init(&all_done, NULL, NR_THREADS + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	START(.events = FOUR_EVENTS);
	for (uintptr_t i = 0; i < NR_THREADS; i++) {
		ASSERT_EQ(0,
			  pthread_create(&threads[i], &small, run_and_wait, (void *)(i % 10 + 1)));
	}
	pthread_barrier_wait(&all_alive);

	TAKE_REPORT();
	EXPECT_EQ(NR_THREADS + 2U, pmulab_report_nr_rows(report));
	EXPECT_EQ(5500U, total("r0", "calls"));
	for (size_t row = 0; row < NR_THREADS; row++) {
		ASSERT_TRUE(count_matches(5 * pmulab_report_cell(report, row, "calls")->value,
					  pmulab_report_cell(report, row, "instructions")->value));
	}
	if (model_present()) {
		uint64_t crowded = cost_of_a_call(0);

		TH_LOG("%d instructions", (int)crowded);
		EXPECT_GE(175U, crowded);
	}
	pthread_barrier_wait(&all_done);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);

	for (int i = 0; i < 100; i++) {
		ASSERT_EQ(0, pthread_create(threads, &small, run_and_exit_inside, NULL));
		pthread_join(threads[0], NULL);
	}
	TAKE_REPORT();
	EXPECT_TRUE(pmulab_report_find(report, "calls", "r0", "others", NULL)->value == 76);
	EXPECT_TRUE(has_note("had not ended: 100"));
}

/* Make a report of so many regions, write it in each format, and merge its copies. */
static uint64_t cost_of_reports(unsigned int nr_regions, unsigned int nr_copies)
{
	const struct pmulab_report *copies[nr_copies];
	FILE *nowhere = fopen("/dev/null", "w");
	struct pmulab_report *merged;
	uint64_t instructions = 0;
	struct pmulab *p;
	int err;

	err = pmulab_regions_start(&(struct pmulab_region_options){ .events = "branches" });
	run(nr_regions, 1);
	err |= pmulab_regions_stop();

	p = pmulab_open("instructions");
	if (!library_agreed(!err && p && take_report()))
		return 0;
	for (unsigned int format = 0; nr_copies == 2 && format <= PMULAB_FORMAT_JSON; format++)
		err |= pmulab_report_write(report, nowhere, format);
	for (unsigned int i = 0; i < nr_copies; i++)
		copies[i] = report;
	merged = pmulab_report_merge(copies, nr_copies);
	err |= pmulab_read(p, &instructions, 1);

	pmulab_close(p);
	pmulab_report_free(merged);
	fclose(nowhere);
	return library_agreed(merged && !err) ? instructions : 0;
}

TEST_F_TIMEOUT(scale, reports_and_merges_grow_linearly, SECONDS)
{
	uint64_t small = cost_of_reports(50, 2), large = cost_of_reports(500, 2);
	uint64_t few = cost_of_reports(5, 100), many = cost_of_reports(5, 1000);

	TH_LOG("ten times the regions: %.1f times; the ranks: %.1f times", (double)large / small,
	       (double)many / few);
	ASSERT_TRUE(small && large && few && many);
	EXPECT_LT(large, 11 * small);
	EXPECT_LT(many, 11 * few);
}

NEEDS_64_BITS()
TEST_HARNESS_MAIN
