/* SPDX-License-Identifier: GPL-2.0 */
/* Small reports, and files to keep them in. */
#ifndef SELFTESTS_REPORT_REPORTS_H
#define SELFTESTS_REPORT_REPORTS_H

#include <ftw.h>
#include <math.h>

#include "testing.h"

#define EXPECT_HAS(text, part) EXPECT_TRUE(has(text, part))

static inline bool has(const char *text, const char *part)
{
	if (!strstr(text, part))
		fprintf(stderr, "# no \"%s\" in:\n%s\n", part, text);
	return strstr(text, part);
}

static inline struct pmulab_report *new_report(const char *rank)
{
	static const struct pmulab_heading columns[] = {
		{ .name = "region", .kind = PMULAB_COLUMN_KEY },
		{ .name = "items", .kind = PMULAB_COLUMN_SUM },
		{ .name = "cycles", .kind = PMULAB_COLUMN_SUM, .flags = PMULAB_DETAIL },
		{ .name = "cycles/item",
		  .kind = PMULAB_COLUMN_RATIO,
		  .decimals = 2,
		  .per = "items" },
		{ .name = "retiring", .kind = PMULAB_COLUMN_NUMBER, .decimals = 1, .unit = "%" },
	};
	struct pmulab_report *report = pmulab_report_new("regions");

	pmulab_report_set_fact(report, "cpu", "icelakex");
	pmulab_report_set_fact(report, "host", "lab1");
	pmulab_report_set_fact(report, "program", "router");
	pmulab_report_set_fact(report, "pid", "7");
	pmulab_report_set_fact(report, "rank", rank);
	pmulab_report_set_fact(report, "mode", "user");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		pmulab_report_add_column(report, &columns[i]);
	return report;
}

static inline void add_row(struct pmulab_report *report, const char *region, uint64_t items,
			   uint64_t cycles, struct pmulab_cell retiring)
{
	struct pmulab_cell cells[] = {
		{ .text = region },
		{ .value = items },
		{ .value = cycles },
		{ .value = (long double)cycles / items },
		retiring,
	};

	pmulab_report_add_row(report, cells, 0);
}

static inline struct pmulab_cell percent(double value)
{
	return (struct pmulab_cell){ .value = value };
}

/* Valid until the next call */
static inline const char *written(const struct pmulab_report *report, unsigned int format)
{
	static char *text;
	size_t size;
	FILE *out;

	free(text);
	out = open_memstream(&text, &size);
	if (pmulab_report_write(report, out, format))
		fputs(pmulab_error(), out);
	fclose(out);
	return text;
}

static inline void write_file(const char *path, const char *text)
{
	FILE *file;

	/* ext4 flushes a file that is written over. */
	unlink(path);
	file = fopen(path, "w");
	fputs(text, file);
	fclose(file);
}

static char scratch[32];

static inline int remove_one(const char *path, const struct stat *status, int type, struct FTW *at)
{
	return remove(path);
}

static inline bool enter_scratch(void)
{
	strcpy(scratch, "/tmp/pmulab-report-XXXXXX");
	return mkdtemp(scratch) && !chdir(scratch);
}

static inline void remove_scratch(void)
{
	nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

#endif
