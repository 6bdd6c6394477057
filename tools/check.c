// SPDX-License-Identifier: MIT
/* pmulab check: a regression gate that passes only what it could measure and compare. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compare.h"
#include "costs.h"
#include "encoding.h"
#include "job.h"
#include "machine.h"
#include "subcommands.h"

#define USUAL_BASELINE "pmulab-baseline.json"
#define USUAL_RUNS 5
#define MAX_RUNS 1000

enum {
	KEY_RECORD = FIRST_OWN_KEY,
	KEY_REGIONS_ONLY,
	KEY_MARKDOWN
};

struct request {
	struct trial trial;
	const char *baseline;
	char *events;
	json_t *limits;
	bool record;
	bool regions_only;
	bool json;
	const char *output;
	const char *markdown;
};

static void parse_options(struct request *request)
{
	int key;

	while ((key = next_option()) != -1) {
		switch (key) {
		case KEY_RECORD:
			request->record = true;
			break;
		case 'b':
			request->baseline = optarg;
			break;
		case 'e':
			extend_list(&request->events, optarg);
			break;
		case 'l':
			json_array_append_new(request->limits, json_text(optarg));
			break;
		case 'r':
			request->trial.runs = option_number(1, MAX_RUNS);
			break;
		case KEY_REGIONS_ONLY:
			request->regions_only = true;
			break;
		case KEY_MARKDOWN:
			request->markdown = optarg;
			break;
		case 'j':
			request->json = true;
			break;
		case 'o':
			request->output = optarg;
			break;
		case KEY_WAIT:
			request->trial.wait = true;
			break;
		}
	}
	if (request->record && (request->json || request->output || request->markdown))
		fail_usage("--record writes only the baseline, which --baseline names");
	if (!request->record && request->events)
		fail_usage("the baseline fixes the events, so -e goes with --record");
}

/* All of a baseline that is known before a run */
static struct baseline prepare(struct request *request)
{
	struct pmulab_names *names = split_events(request->events ?: "instructions");
	struct trial *trial = &request->trial;
	struct baseline baseline = {
		.command = json_words(trial->command),
		.machine = describe_machine(),
		.events = allocated(json_object()),
		.limits = request->limits,
	};

	trial->events = zeroed(names->n, sizeof(*trial->events));
	for (unsigned int i = 0; i < names->n; i++) {
		struct pmulab_encoding *event = &trial->events[trial->nr_events];
		char *key;

		if (pmulab_encode(this_cpu(), names->name[i], event) || pmulab_countable(event))
			fail_with_library_error();
		key = key_of(event);
		if (!json_object_get(baseline.events, key))
			trial->nr_events++;
		json_object_set_new(baseline.events, key, json_encoding(event));
		free(key);
	}
	return baseline;
}

static void measure(const struct trial *trial, struct baseline *baseline, bool whole, bool regions)
{
	struct pmulab *claim = claim_pmu(trial->wait);

	baseline->whole = whole ? measure_whole(trial) : allocated(json_object());
	baseline->regions = regions ? measure_regions(trial) : allocated(json_object());
	pmulab_close(claim);
}

static int record_baseline(struct request *request)
{
	struct baseline baseline = prepare(request);
	struct comparison comparison = start_comparison();
	size_t nr_regions;

	validate_limits(baseline.limits, &baseline);
	require_writable(request->baseline);
	measure(&request->trial, &baseline, !request->regions_only, true);
	nr_regions = json_object_size(baseline.regions);
	if (request->regions_only && !nr_regions)
		fail("nothing to record: %s has no regions with items", request->trial.command[0]);
	validate_limits(baseline.limits, &baseline);
	save_baseline(&baseline, request->baseline);
	notice("recorded %s: %s%zu region%s", request->baseline,
	       request->regions_only ? "" : "the whole command and ", nr_regions,
	       nr_regions == 1 ? "" : "s");

	compare_costs(&comparison, &baseline, &baseline);
	if (comparison.verdict != PASS)
		notice("the runs differ by more than the limits, so a check would be too noisy to judge: raise --limit, or try --regions-only");
	pmulab_report_free(comparison.report);
	return 0;
}

/* It is emptied now, so that no failure leaves an earlier run's verdict standing. */
static FILE *open_result(const struct request *request, const char *path, FILE *otherwise)
{
	struct stat result, baseline;

	if (path && !stat(path, &result) && !stat(request->baseline, &baseline) &&
	    result.st_dev == baseline.st_dev && result.st_ino == baseline.st_ino)
		fail("%s is the baseline; the result needs another file", path);
	return open_output(path, otherwise);
}

static void write_result(const struct comparison *comparison, FILE *out, const char *path,
			 unsigned int format)
{
	if (pmulab_report_write(comparison->report, out, format))
		fail_with_library_error();
	close_output(out, path);
}

static int conclude(enum verdict verdict, bool quietly)
{
	static const struct {
		int status;
		enum style style;
		const char *advice;
	} endings[] = {
		[PASS] = { 0, GOOD, "" },
		[TOO_NOISY] = { 2, WARNING, ": the runs straddle a limit; raise -r or --limit" },
		[REGRESSION] = { 1, BAD, ": if it is intended, run again with --record" },
		[INCOMPARABLE] = { EXIT_OWN_FAILURE, BAD,
				   ": restore what changed, or run again with --record" },
	};

	if (!quietly)
		fprintf(stderr, "pmulab: %s%s%s%s\n", style(stderr, endings[verdict].style),
			verdict_name(verdict), style(stderr, PLAIN), endings[verdict].advice);
	return endings[verdict].status;
}

static int check_baseline(struct request *request)
{
	FILE *out = open_result(request, request->output, stderr);
	FILE *markdown = request->markdown ? open_result(request, request->markdown, NULL) : NULL;
	struct baseline old = load_baseline(request->baseline), new;
	struct comparison comparison = start_comparison();
	const char *event;
	json_t *unused;

	if (request->regions_only && !json_object_size(old.regions))
		fail("%s has no regions", request->baseline);
	if (request->regions_only)
		json_object_clear(old.whole);
	json_object_foreach(old.events, event, unused)
		extend_list(&request->events, event);
	json_array_extend(old.limits, request->limits);
	request->limits = old.limits;
	validate_limits(old.limits, &old);

	new = prepare(request);
	compare_conditions(&comparison, &old, &new);
	if (comparison.verdict == PASS) {
		measure(&request->trial, &new, json_object_size(old.whole),
			json_object_size(old.regions));
		compare_costs(&comparison, &old, &new);
	}

	pmulab_report_set_fact(comparison.report, "program", request->trial.command[0]);
	pmulab_report_set_fact(comparison.report, "verdict", verdict_name(comparison.verdict));
	write_result(&comparison, out, request->output,
		     request->json ? PMULAB_FORMAT_JSON : PMULAB_FORMAT_TABLE);
	if (markdown)
		write_result(&comparison, markdown, request->markdown, PMULAB_FORMAT_MARKDOWN);
	pmulab_report_free(comparison.report);
	return conclude(comparison.verdict, request->json && out == stderr);
}

static int run_check(int argc, char **argv)
{
	static struct request request = { .trial.runs = USUAL_RUNS, .baseline = USUAL_BASELINE };

	request.limits = allocated(json_array());
	parse_options(&request);
	if (optind == argc)
		fail_usage("nothing to check: give a command");
	request.trial.command = argv + optind;
	return request.record ? record_baseline(&request) : check_baseline(&request);
}

static const struct option_help options[] = {
	{ KEY_RECORD, "record", NULL, "measure, and replace the baseline" },
	{ 'b', "baseline", "FILE", "its file (" USUAL_BASELINE ")" },
	{ 'e', "event", "LIST", "the events to record (instructions)" },
	{ 'l', "limit", "LIMIT", "+N or +N%, also as EVENT[@REGION]=+N% (+0.5%)" },
	{ 'r', "repeat", "N", "runs of the command, and as many for regions (5)" },
	{ KEY_REGIONS_ONLY, "regions-only", NULL, "leave out the whole command, as when it polls" },
	WAIT_OPTION,
	{ KEY_MARKDOWN, "markdown", "FILE", "also write the table as Markdown" },
	{ 'j', "json", NULL, "write JSON" },
	{ 'o', "output", "FILE", "write there instead of stderr; - is stdout" },
	{},
};

const struct subcommand check_subcommand = {
	.name = "check",
	.summary = "fail if a command costs more than its baseline",
	.usage = "[--record] [OPTION]... [--] COMMAND...",
	.options = options,
	.details = "It compares the whole command per run, and each of its regions per item,\n"
		   "without empty polls. Limits given with --record are kept in the baseline.\n"
		   "It exits with 0 for a pass, 1 for a regression, 2 if the runs are too noisy\n"
		   "to judge, and 125 if it could not measure or compare.\n"
		   "\n"
		   "Examples:\n"
		   "  pmulab check --record -- ./bench\n"
		   "  pmulab check -- ./bench\n"
		   "  pmulab check --record -e instructions,cycles -l cycles=+5% -- ./bench\n"
		   "  pmulab check -l instructions@parse=+2 --markdown summary.md -- ./bench\n",
	.takes_command = true,
	.run = run_check,
};
