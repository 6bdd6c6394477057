// SPDX-License-Identifier: GPL-2.0
/* The passes runner: many events, repeats, the witness, scopes and the claim. */
#include <math.h>

#include "testing.h"

#define NR_EVENTS 40

FIXTURE(passes)
{
	struct pmulab_bundle *bundle;
	struct pmulab_passes *passes;
	struct pmulab_passes_summary summary;
	struct pmulab_value values[2 * NR_EVENTS];
	char list[NR_EVENTS * 32];
};

/* Branches at forty counter masks: valid on any x86, and each its own event */
static char *nth_event(char *out, int i)
{
	return out + sprintf(out, "cpu/event=0xc4,cmask=%d/", i);
}

FIXTURE_SETUP(passes)
{
	char *out = self->list;

	pin(0);
	for (int i = 0; i < NR_EVENTS; i++)
		out = nth_event(stpcpy(out, i ? "," : ""), i);
}

FIXTURE_TEARDOWN(passes)
{
	pmulab_passes_close(self->passes);
	pmulab_bundle_close(self->bundle);
}

static bool reopen(FIXTURE_DATA(passes) * self, struct pmulab_request request,
		   const struct pmulab_passes_options *options)
{
	pmulab_passes_close(self->passes);
	pmulab_bundle_close(self->bundle);
	self->bundle = pmulab_bundle_open(&request);
	self->passes = self->bundle ? pmulab_passes_open(self->bundle, options) : NULL;
	return self->passes;
}

#define OPEN(options, ...) reopen(self, (struct pmulab_request){ __VA_ARGS__ }, options)

static int run(FIXTURE_DATA(passes) * self, pmulab_work_fn *work, void *arg)
{
	int verdict = pmulab_passes_run(self->passes, work, arg);

	pmulab_passes_summarize(self->passes, &self->summary);
	return pmulab_passes_values(self->passes, PMULAB_ALL_TARGETS, self->values, NULL) ?:
											    verdict;
}

static int steady(struct pmulab_passes *passes, unsigned int pass, void *arg)
{
	loop_run(LOOP_ITERATIONS);
	return 0;
}

static bool close_to(double expected, double seen, double fraction)
{
	return is_near(expected, seen, expected * fraction);
}

TEST_F(passes, forty_events_each_equal_their_solo_run)
{
	bool exact = model_present() && !model_noisy();
	uint64_t together[NR_EVENTS];
	char name[32];

	ASSERT_OPEN(OPEN(NULL, .events = self->list));
	ASSERT_GT(pmulab_passes_count(self->passes), 2U);
	EXPECT_MESSAGE("event=0xc4");
	ASSERT_OK(run(self, steady, NULL));
	EXPECT_EQ(pmulab_passes_count(self->passes), self->summary.runs);
	for (int i = 0; i < NR_EVENTS; i++) {
		ASSERT_EQ(PMULAB_OK, self->values[i].status);
		together[i] = self->values[i].count;
	}

	/* On silicon, all but the first few masks count nothing. */
	for (int i = 0; i < NR_EVENTS; i++) {
		nth_event(name, i);
		ASSERT_OPEN(OPEN(NULL, .events = name));
		ASSERT_OK(run(self, steady, NULL));
		EXPECT_NEAR(self->values[0].count, together[i], exact ? 0 : together[i] / 50 + 500);
		EXPECT_TRUE(together[i] || !model_present());
	}
}

static int growing(struct pmulab_passes *passes, unsigned int pass, void *arg)
{
	loop_run(pass ? 1100000 : 1000000);
	return 0;
}

TEST_F(passes, the_witness_reports_drift)
{
	ASSERT_OPEN(OPEN(NULL, .events = self->list));
	ASSERT_OK(run(self, steady, NULL));
	/* Without a fixed counter for it, the witness would add passes. */
	if (self->summary.witnessed < 2) {
		EXPECT_EQ(PMULAB_NOT_COUNTED, self->summary.drift.status);
		return;
	}
	EXPECT_LT(self->summary.drift.number, 0.1);

	ASSERT_OPEN(OPEN(NULL, .events = self->list));
	ASSERT_OK(run(self, growing, NULL));
	EXPECT_EQ(self->summary.runs, self->summary.witnessed);
	EXPECT_LT(fabs(self->summary.drift.number - 10), 0.1);
}

static int longer_each_time(struct pmulab_passes *passes, unsigned int pass, void *arg)
{
	unsigned long *iterations = arg;

	*iterations += 1000000;
	loop_run(*iterations);
	return 0;
}

TEST_F(passes, repeats_give_a_mean_and_its_error)
{
	unsigned long iterations = 0;

	ASSERT_OPEN(OPEN(NULL, .events = "branches", .bundle = "inst-and-clock"));
	pmulab_passes_set_items(self->passes, 1000000);
	for (int i = 0; i < 3; i++)
		ASSERT_OK(run(self, longer_each_time, &iterations));
	EXPECT_EQ(3U, self->summary.runs);
	EXPECT_TRUE(close_to(2000000, self->values[0].count, 0.001));
	EXPECT_TRUE(close_to(1000000 / sqrt(3), self->values[0].spread, 0.001));
	EXPECT_STREQ("instructions_per_item", self->values[3].name);
	EXPECT_LT(fabs(self->values[3].number - 4), 0.01);
	EXPECT_GT(self->summary.elapsed.number, 0.0);
}

static int stop_in_second_pass(struct pmulab_passes *passes, unsigned int pass, void *verdict)
{
	loop_run(LOOP_ITERATIONS);
	return pass == 1 ? *(int *)verdict : 0;
}

TEST_F(passes, a_pass_that_never_ran_has_no_numbers)
{
	for (int verdict = -7; verdict <= 7; verdict += 14) {
		ASSERT_OPEN(OPEN(NULL, .events = self->list));
		EXPECT_EQ(verdict, run(self, stop_in_second_pass, &verdict));
		EXPECT_EQ(verdict > 0 ? 2U : 1U, self->summary.runs);
		EXPECT_EQ(PMULAB_OK, self->values[0].status);

		unsigned int missing = 0;

		for (int i = 0; i < NR_EVENTS; i++)
			missing += self->values[i].status == PMULAB_NOT_COUNTED &&
				   isnan(self->values[i].number);
		EXPECT_GE(missing, NR_EVENTS - 10 * self->summary.runs);
	}
}

TEST_F(passes, a_formula_shares_a_pass_or_is_marked)
{
	char path[] = "/tmp/passes-XXXXXX";
	FILE *file = fdopen(mkstemp(path), "w");
	double sum = 0;

	fputs("version 1\nmetric pair = cpu/event=0xc4,cmask=0/ + cpu/event=0xc4,cmask=39/\n"
	      "metric all = 0",
	      file);
	for (int i = 0; i < NR_EVENTS; i++)
		fprintf(file, " + cpu/event=0xc4,cmask=%d/", i);
	fclose(file);
	ASSERT_OPEN(OPEN(NULL, .events = self->list, .bundle = path, .core_types = 1));
	unlink(path);

	ASSERT_OK(run(self, steady, NULL));
	for (int i = 0; i < NR_EVENTS; i++)
		sum += self->values[i].number;
	EXPECT_EQ(PMULAB_OK, self->values[NR_EVENTS].status);
	EXPECT_EQ(PMULAB_ACROSS_PASSES, self->values[NR_EVENTS + 1].status);
	EXPECT_TRUE(close_to(sum, self->values[NR_EVENTS + 1].number, 0.01));
}

TEST_F(passes, one_claim_lasts_from_open_to_close)
{
	ASSERT_OPEN(OPEN(NULL, .events = self->list));
	EXPECT_TRUE(perf_is_locked_out());
	ASSERT_OK(run(self, steady, NULL));
	EXPECT_TRUE(perf_is_locked_out());
	pmulab_passes_close(self->passes);
	self->passes = NULL;
	EXPECT_TRUE(eventually(perf_counts()));
}

static int in_intervals(struct pmulab_passes *passes, unsigned int pass, void *arg)
{
	struct pmulab_value *values = arg;
	int err;

	loop_run(5000000);
	err = pmulab_passes_start(passes);
	for (int i = 0; i < 2 && !err; i++) {
		loop_run(1000000 << i);
		err = pmulab_passes_interval(passes, PMULAB_ALL_TARGETS, &values[i], NULL);
	}
	err = err ?: pmulab_passes_stop(passes);
	loop_run(5000000);
	return err;
}

TEST_F(passes, the_work_can_start_stop_and_look_in)
{
	struct pmulab_passes_options stopped = { .flags = PMULAB_PROGRAM_STOPPED };
	struct pmulab_value intervals[2];

	ASSERT_OPEN(OPEN(&stopped, .events = "branches"));
	EXPECT_EQ(-EINVAL, pmulab_passes_start(self->passes));
	ASSERT_OK(run(self, in_intervals, intervals));
	EXPECT_TRUE(close_to(1000000, intervals[0].count, 0.01));
	EXPECT_TRUE(close_to(2000000, intervals[1].count, 0.01));
	EXPECT_TRUE(close_to(3000000, self->values[0].count, 0.01));
}

static int on_both_cpus(struct pmulab_passes *passes, unsigned int pass, void *arg)
{
	for (int i = 0; i < 2; i++) {
		pin(i);
		loop_run(10000000 << i);
	}
	return 0;
}

TEST_F(passes, cpus_are_kept_apart_and_summed)
{
	unsigned int cpus[] = { nth_cpu(0), nth_cpu(1) };
	struct pmulab_passes_options options = { PMULAB_SCOPE_CPU, cpus, 2, 0 };
	struct pmulab_value each[2];

	REQUIRE_ROOT();
	REQUIRE_TWO_CPUS();
	ASSERT_OPEN(OPEN(&options, .events = "branches:u"));
	ASSERT_OK(run(self, on_both_cpus, NULL));
	for (int i = 0; i < 2; i++) {
		ASSERT_OK(pmulab_passes_values(self->passes, i, &each[i], NULL));
		EXPECT_TRUE(close_to(10000000 << i, each[i].count, 0.05));
	}
	EXPECT_EQ(each[0].count + each[1].count, self->values[0].count);
	EXPECT_EQ(-EINVAL, pmulab_passes_values(self->passes, 2, each, NULL));
}

TEST_F(passes, an_uncore_bundle_counts_every_package)
{
	REQUIRE_ROOT();
	REQUIRE(OPEN(NULL, .bundle = "memory-bandwidth") || self->bundle, "Nehalem's uncore");
	ASSERT_OPEN(self->passes);
	ASSERT_OK(run(self, steady, NULL));
	EXPECT_EQ(PMULAB_OK, self->values[2].status);
	EXPECT_GT(self->values[2].number, 0.0);

	EXPECT_FALSE(OPEN(NULL, .events = "cycles", .bundle = "memory-bandwidth"));
	EXPECT_MESSAGE("separate runs");
}

TEST_HARNESS_MAIN
