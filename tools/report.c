// SPDX-License-Identifier: MIT
/* pmulab report: show saved reports, or merge them. */
#include <getopt.h>
#include <pmulab.h>
#include <stdlib.h>

#include "subcommands.h"

enum {
	KEY_ALL = FIRST_LONG_KEY,
	KEY_CSV,
	KEY_EACH,
	KEY_JSON,
	KEY_MARKDOWN
};

static const struct option_help options[] = {
	{ KEY_ALL, "all", NULL, "also show the totals and raw events that the table leaves out" },
	{ KEY_EACH, "each", NULL, "show a table for each file, and do not merge them" },
	{ KEY_CSV, "csv", NULL, "write CSV, one line for each value" },
	{ KEY_JSON, "json", NULL, "write JSON" },
	{ KEY_MARKDOWN, "markdown", NULL, "write the table in Markdown" },
	{ 'o', "output", "FILE", "write to FILE, not to standard output" },
	{},
};

struct request {
	unsigned int format;
	const char *output;
	bool each;
};

static struct request read_options(void)
{
	struct request request = { .format = PMULAB_FORMAT_TABLE };
	bool all = false;
	int key;

	while ((key = next_option()) != -1) {
		if (key == KEY_ALL)
			all = true;
		else if (key == KEY_EACH)
			request.each = true;
		else if (key == 'o')
			request.output = optarg;
		else if (request.format != PMULAB_FORMAT_TABLE)
			fail_usage("give only one of --csv, --json and --markdown");
		else if (key == KEY_CSV)
			request.format = PMULAB_FORMAT_CSV;
		else if (key == KEY_JSON)
			request.format = PMULAB_FORMAT_JSON;
		else
			request.format = PMULAB_FORMAT_MARKDOWN;
	}

	if (request.each &&
	    (request.format == PMULAB_FORMAT_CSV || request.format == PMULAB_FORMAT_JSON))
		fail_usage("--each shows tables; for CSV or JSON, give one file at a time");
	if (all && request.format == PMULAB_FORMAT_MARKDOWN)
		fail_usage("--all does not work with --markdown");
	if (all && request.format == PMULAB_FORMAT_TABLE)
		request.format = PMULAB_FORMAT_FULL_TABLE;
	return request;
}

static void show(const struct request *request, struct pmulab_report *const *reports, size_t n)
{
	FILE *out = open_output(request->output, stdout);

	for (size_t i = 0; i < n; i++) {
		if (i)
			fputc('\n', out);
		if (pmulab_report_write(reports[i], out, request->format))
			fail_with_library_error();
	}
	close_output(out, request->output);
}

static int run(int argc, char **argv)
{
	struct request request = read_options();
	size_t n = argc - optind;
	struct pmulab_report **reports;

	if (!n)
		fail_usage("name a report that was saved as JSON");

	/* All are read before the output is opened, which may be one of them. */
	reports = zeroed(n, sizeof(struct pmulab_report *));
	for (size_t i = 0; i < n; i++) {
		reports[i] = pmulab_report_load(argv[optind + i]);
		if (!reports[i])
			fail_with_library_error();
	}

	if (n == 1 || request.each) {
		show(&request, reports, n);
	} else {
		struct pmulab_report *merged =
			pmulab_report_merge((const struct pmulab_report *const *)reports, n);

		if (!merged)
			fail("%s; --each shows them unmerged", pmulab_error());
		show(&request, &merged, 1);
		pmulab_report_free(merged);
	}

	for (size_t i = 0; i < n; i++)
		pmulab_report_free(reports[i]);
	free(reports);
	return 0;
}

const struct subcommand report_subcommand = {
	.name = "report",
	.summary = "show saved reports, or merge those of several ranks",
	.usage = "[OPTIONS] FILE...",
	.options = options,
	.details = "One file is shown. Several are merged: each value gets its total, and its\n"
		   "minimum, mean and maximum across the files. The spread is (max - min) / mean.\n"
		   "\n"
		   "Examples:\n"
		   "  PMULAB_BUNDLE=inst-and-clock PMULAB_OUTPUT=run.json ./router\n"
		   "  pmulab report run.json\n"
		   "\n"
		   "  mpirun -x PMULAB_BUNDLE=topdown -x PMULAB_OUTPUT=rank%r.json ./solver\n"
		   "  pmulab report rank*.json\n",
	.run = run,
};
