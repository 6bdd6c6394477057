// SPDX-License-Identifier: GPL-2.0
/* The snippet harness. compilers.sh has the exact counts of NOPs. */
#include "regions.h"

static struct pmulab_snippets *s;

#define OPEN(events, ...) \
	ASSERT_OPEN(      \
		s = pmulab_snippets_open(events, &(struct pmulab_snippet_options){ __VA_ARGS__ }))
#define FINISH() ASSERT_OPEN(report = pmulab_snippets_report(s))

static const struct pmulab_cell *result(const char *snippet, const char *column)
{
	return pmulab_report_find(report, column, snippet, NULL);
}

TEST(too_few_cycles_say_so)
{
	OPEN("instructions,cycles");
	PMULAB_SNIPPET(s, "one")
		NOPS(1);
	PMULAB_SNIPPET(s, "many")
		NOPS(500);
	FINISH();
	EXPECT_EQ(PMULAB_BELOW_RESOLUTION, result("one", "cycles")->status);
	EXPECT_TRUE(result("one", "instructions")->value == 1);
	EXPECT_EQ(PMULAB_OK, result("many", "cycles")->status);
	EXPECT_TRUE(!counts_are_exact() || result("many", "cycles")->value == 500);
}

TEST(keep_stops_the_optimiser_and_costs_nothing)
{
	unsigned long x = 1;
	double y = 1;

	OPEN("instructions");
	PMULAB_SNIPPET(s, "integer") {
		x += 3;
		pmulab_keep(x);
	}
	PMULAB_SNIPPET(s, "double") {
		y += y;
		pmulab_keep(y);
	}
	FINISH();
	EXPECT_TRUE(result("integer", "instructions")->value == 1);
	EXPECT_TRUE(sizeof(long) < 8 || result("double", "instructions")->value == 1);
}

TEST(disturbed_samples_are_dropped_and_counted)
{
	static volatile unsigned int runs;

	OPEN("branches", .samples = 60, .batch = 8);
	PMULAB_SNIPPET(s, "naps") {
		if (__builtin_expect(++runs % 100 == 0, 0))
			usleep(2000);
		loop_run(50);
	}
	FINISH();
	EXPECT_TRUE(result("naps", "samples")->value == 60);
	EXPECT_TRUE(result("naps", "batch")->value == 8);
	EXPECT_TRUE(result("naps", "dropped")->value >= 6);
	EXPECT_TRUE(result("naps", "branches")->value == 51);
}

TEST(slow_code_gets_few_samples)
{
	OPEN("instructions");
	PMULAB_SNIPPET(s, "sleep")
		usleep(30000);
	FINISH();
	EXPECT_TRUE(result("sleep", "batch")->value == 1);
	EXPECT_TRUE(result("sleep", "samples")->value < 10);
}

static void twenty(unsigned long rounds)
{
	NOPS(77);
	__asm__ volatile("1: .rept 20\n\tnop\n\t.endr\n\tdec %0\n\tjnz 1b" : "+r"(rounds));
}

static void ten(unsigned long rounds)
{
	__asm__ volatile("1: .rept 10\n\tnop\n\t.endr\n\tdec %0\n\tjnz 1b" : "+r"(rounds));
}

TEST(more_events_than_counters_take_passes)
{
	char events[400] = "instructions", name[16];

	REQUIRE(counts_are_exact(), "exact counts");
	for (int umask = 1; umask <= 20; umask++)
		sprintf(events + strlen(events), ",r%02x77", umask);
	OPEN(events, .samples = 5);
	ASSERT_OK(pmulab_snippet_call(s, "pair", twenty, ten, 5));
	FINISH();
	EXPECT_LT(1, atoi(pmulab_report_fact(report, "passes")));
	EXPECT_TRUE(result("pair", "instructions")->value == 2);
	for (int umask = 1; umask <= 20; umask++) {
		sprintf(name, "r%02x77", umask);
		EXPECT_TRUE(result("pair", name)->value ==
			    model_hashed_count(umask << 8 | 0x77, 0, 2, 0));
	}
}

TEST(a_formula_of_counts_is_per_run_and_a_ratio_stays)
{
	OPEN(NULL, .bundle = "selftests/regions/sums.bundle");
	PMULAB_SNIPPET(s, "loop")
		__asm__ volatile(".rept 6\n\tnop\n\t.endr\n\tjmp 1f\n1:\tjmp 2f\n2:");
	FINISH();
	EXPECT_TRUE(result("loop", "others")->value == 6);
	EXPECT_TRUE(result("loop", "share")->value == 0.25);
}

TEST(breaking_out_is_an_error_and_the_cpus_are_given_back)
{
	cpu_set_t before, after;

	sched_getaffinity(0, sizeof(before), &before);
	OPEN("instructions");
	PMULAB_SNIPPET(s, "quits")
		break;
	EXPECT_EQ(NULL, pmulab_snippets_report(s));
	EXPECT_MESSAGE("'quits' did not run to its end");
	sched_getaffinity(0, sizeof(after), &after);
	EXPECT_TRUE(CPU_EQUAL(&before, &after));
	pmulab_snippets_close(s);
}

static void *measure_elsewhere(void *err)
{
	*(int *)err = pmulab_snippet_call(s, "elsewhere", twenty, ten, 10);
	return NULL;
}

TEST(another_thread_is_refused)
{
	pthread_t thread;
	int err = 0;

	OPEN("instructions");
	pthread_create(&thread, NULL, measure_elsewhere, &err);
	pthread_join(thread, NULL);
	EXPECT_EQ(-EPERM, err);
}

TEST_HARNESS_MAIN
