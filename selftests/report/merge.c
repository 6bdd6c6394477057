// SPDX-License-Identifier: GPL-2.0
/* Merging the reports of several ranks. */
#include "reports.h"

FIXTURE(ranks)
{
	struct pmulab_report *reports[3];
	struct pmulab_report *merged;
};

FIXTURE_SETUP(ranks)
{
	self->reports[0] = new_report("0");
	self->reports[1] = new_report("1");
	self->reports[2] = new_report("2");
	add_row(self->reports[0], "solve", 10, 1000, percent(20));
	add_row(self->reports[1], "solve", 30, 6000, percent(60));
	add_row(self->reports[2], "solve", 60, 3000, percent(40));
}

FIXTURE_TEARDOWN(ranks)
{
	for (int i = 0; i < 3; i++)
		pmulab_report_free(self->reports[i]);
	pmulab_report_free(self->merged);
}

#define MERGE() \
	(self->merged = pmulab_report_merge((const struct pmulab_report **)self->reports, 3))
#define CELL(region, measure, column) \
	pmulab_report_find(self->merged, column, region, measure, NULL)
#define EXPECT_VALUE(expected, cell) EXPECT_TRUE(fabsl((cell)->value - (expected)) < 1e-9)

TEST_F(ranks, sums_add_and_ratios_are_weighted)
{
	ASSERT_OPEN(MERGE());
	EXPECT_VALUE(10000, CELL("solve", "cycles", "total"));
	EXPECT_VALUE(100, CELL("solve", "cycles/item", "total"));
	EXPECT_VALUE(350.0 / 3, CELL("solve", "cycles/item", "mean"));
	EXPECT_EQ(PMULAB_UNDEFINED, CELL("solve", "retiring", "total")->status);
	EXPECT_VALUE(20, CELL("solve", "retiring", "min"));
	EXPECT_VALUE(60, CELL("solve", "retiring", "max"));
	EXPECT_VALUE(100, CELL("solve", "retiring", "spread"));
	EXPECT_STREQ("rank 1", CELL("solve", "retiring", "max at")->text);
	EXPECT_STREQ("icelakex", pmulab_report_fact(self->merged, "cpu"));
	EXPECT_EQ(NULL, pmulab_report_fact(self->merged, "rank"));
	EXPECT_EQ(NULL, pmulab_report_note(self->merged, 0));
}

TEST_F(ranks, a_row_that_some_lack_says_how_many_have_it)
{
	add_row(self->reports[2], "write", 5, 50, percent(1));
	ASSERT_OPEN(MERGE());
	EXPECT_VALUE(1, CELL("write", "items", "reports"));
	EXPECT_VALUE(5, CELL("write", "items", "mean"));
}

TEST_F(ranks, one_rank_that_did_not_count_leaves_no_number)
{
	add_row(self->reports[0], "wait", 1, 1, percent(10));
	add_row(self->reports[1], "wait", 1, 1,
		(struct pmulab_cell){ .status = PMULAB_NOT_COUNTED, .text = "perf had the PMU" });
	ASSERT_OPEN(MERGE());
	EXPECT_EQ(PMULAB_NOT_COUNTED, CELL("wait", "retiring", "mean")->status);
	EXPECT_STREQ("perf had the PMU", CELL("wait", "retiring", "mean")->text);
	EXPECT_TRUE(isnan(CELL("wait", "retiring", "max")->value));
	EXPECT_VALUE(2, CELL("wait", "items", "total"));
}

TEST_F(ranks, other_cpus_and_repeated_ranks_are_noted)
{
	pmulab_report_set_fact(self->reports[1], "cpu", "skylake");
	pmulab_report_set_fact(self->reports[2], "rank", "0");
	ASSERT_OPEN(MERGE());
	EXPECT_HAS(written(self->merged, PMULAB_FORMAT_TABLE), "icelakex and skylake");
	EXPECT_HAS(written(self->merged, PMULAB_FORMAT_TABLE), "Several reports are of rank 0");
}

TEST_F(ranks, other_modes_and_events_are_refused)
{
	pmulab_report_set_fact(self->reports[2], "mode", "kernel");
	EXPECT_EQ(NULL, MERGE());
	EXPECT_MESSAGE("rank 0 and rank 2 counted in different modes");

	pmulab_report_free(self->reports[2]);
	self->reports[2] = new_report("2");
	pmulab_report_add_column(self->reports[2], &(struct pmulab_heading){ .name = "branches" });
	EXPECT_EQ(NULL, MERGE());
	EXPECT_MESSAGE("'branches'");
}

TEST_HARNESS_MAIN
