// SPDX-License-Identifier: MIT
/* pmulab stat: perf stat's options, with counts that are never estimated. */
#include <pmulab/events.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "machine.h"
#include "stat.h"
#include "subcommands.h"

#define USUAL_EVENTS "cycles,instructions,branches,branch-misses"
/* For a PMU with two counters, or one that is mostly taken */
#define FEWEST_EVENTS "cycles,instructions"

enum {
	KEY_APPEND = FIRST_OWN_KEY
};

struct choice {
	char *events;
	char *metrics;
	const char *bundle;
	const char *output;
	bool append;
};

static void parse_options(struct counting *counting, struct choice *choice)
{
	int key;

	while ((key = next_option()) != -1) {
		switch (key) {
		case 'e':
			extend_list(&choice->events, optarg);
			break;
		case 'M':
			extend_list(&choice->metrics, optarg);
			break;
		case 'b':
			if (choice->bundle)
				fail_usage("one --bundle at a time; -e and -M can add to it");
			choice->bundle = optarg;
			break;
		case 'A':
			counting->per_target = true;
			break;
		case 'I':
			counting->job.interval_ns = option_number(1, MAX_MILLISECONDS) * NS_PER_MS;
			break;
		case 'x':
			counting->separator = optarg;
			break;
		case 'j':
			counting->json = true;
			break;
		case 'o':
			choice->output = optarg;
			break;
		case KEY_APPEND:
			choice->append = true;
			break;
		default:
			job_option(&counting->job, key);
		}
	}
}

static void refuse_contradictions(const struct counting *counting)
{
	const struct job *job = &counting->job;

	if (counting->separator && !*counting->separator)
		fail_usage("-x needs a separator, such as -x,");
	if (counting->separator && counting->json)
		fail_usage("choose -x or --json");
	if (counting->per_target && job->where.scope != PMULAB_SCOPE_CPU)
		fail_usage("-A shows each CPU, so it needs -a or -C");
	if (job->interval_ns && (job->may_rerun || job->repeat != 1))
		fail_usage("-I follows one run, so it goes with neither --passes nor -r");
}

static struct pmulab_passes *plan(struct counting *counting, const struct pmulab_request *request)
{
	counting->bundle = pmulab_bundle_open(request);
	if (!counting->bundle)
		fail_with_library_error();
	return job_plan(&counting->job, counting->bundle);
}

static int run_stat(int argc, char **argv)
{
	struct counting counting = { .job = DEFAULT_JOB };
	struct job *job = &counting.job;
	struct pmulab_request request;
	struct choice choice = { 0 };
	struct pmulab_passes *passes;
	bool chosen;

	(void)argc;
	parse_options(&counting, &choice);
	job_set_command(job, argv + optind);
	refuse_contradictions(&counting);
	if (counting.separator && !strcmp(counting.separator, "\\t"))
		counting.separator = "\t";
	job->on_interval = print_interval;
	counting.cpu = this_cpu();
	counting.show_inputs = choice.bundle || choice.metrics;
	chosen = choice.events || counting.show_inputs;

	request = job_request(job, counting.cpu);
	if (counting.per_target)
		request.flags &= ~PMULAB_BUNDLE_WHOLE_CORES;
	request.events = chosen ? choice.events : USUAL_EVENTS;
	request.bundle = choice.bundle;
	request.metrics = choice.metrics;
	passes = plan(&counting, &request);
	if (!passes && !chosen) {
		request.events = FEWEST_EVENTS;
		passes = plan(&counting, &request);
	}
	if (!passes)
		fail_for_passes(job, "count fewer events");

	counting.out = choice.append ? append_output(choice.output, stderr) :
				       open_output(choice.output, stderr);
	job_run(job, passes);
	if (!job->interval_ns)
		print_totals(&counting, passes);
	close_output(counting.out, choice.output);
	pmulab_passes_close(passes);
	pass_on_interruption(job->exit_status);
	return job->exit_status;
}

static const struct option_help options[] = {
	{ 'e', "event", "LIST", "events and presets; 'pmulab list' names them" },
	{ 'M', "metrics", "LIST", "perf's metrics and metric groups" },
	{ 'b', "bundle", "NAME", "a bundle of events and formulas, or its file" },
	JOB_OPTIONS,
	{ 'A', "no-aggr", NULL, "with -a or -C, show each CPU" },
	{ 'I', "interval-print", "MS", "show what was counted in each interval" },
	{ 'x', "field-separator", "SEP", "write rows for scripts: count, unit, event, ..." },
	{ 'j', "json", NULL, "write JSON" },
	{ 'o', "output", "FILE", "write there instead of stderr; - is stdout" },
	{ KEY_APPEND, "append", NULL, "add to that file" },
	{},
};

const struct subcommand stat_subcommand = {
	.name = "stat",
	.summary = "count a command's events, as perf stat does",
	.usage = "[OPTION]... [--] COMMAND...\n       pmulab stat [OPTION]... -a|-C LIST",
	.options = options,
	.details = "It counts the command with all its threads and children, in user mode.\n"
		   "EVENT:k counts kernel mode and EVENT:uk both; those, -a and -C need root.\n"
		   "It exits with the command's status, or 125 if it fails itself.\n"
		   "\n"
		   "Examples:\n"
		   "  pmulab stat -- ./bench\n"
		   "  pmulab stat -e cycles,instructions:uk,PAPI_L1_DCM -r 5 -- ./bench\n"
		   "  pmulab stat -b cache-hierarchy -- ./bench\n"
		   "  pmulab stat -M TopdownL2 --passes -x, -o counts.csv -- ./bench\n"
		   "  pmulab stat -C 2,3 -A -I 1000\n",
	.takes_command = true,
	.run = run_stat,
};
