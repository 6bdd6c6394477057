// SPDX-License-Identifier: MIT
/* pmulab topdown: where a command's issue slots go. */
#include <errno.h>
#include <pmulab/topdown.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine.h"
#include "progress.h"
#include "results.h"
#include "subcommands.h"
#include "tree.h"

enum {
	KEY_DRILL = FIRST_OWN_KEY,
	KEY_SVG
};

struct choice {
	unsigned int level;
	bool drill;
	bool json;
	const char *output;
	const char *svg;
};

static void parse_options(struct job *job, struct choice *choice)
{
	int key;

	while ((key = next_option()) != -1) {
		switch (key) {
		case 'l':
			choice->level = option_number(1, PMULAB_TOPDOWN_MAX_LEVEL);
			break;
		case KEY_DRILL:
			choice->drill = true;
			break;
		case KEY_SVG:
			choice->svg = optarg;
			break;
		case 'j':
			choice->json = true;
			break;
		case 'o':
			choice->output = optarg;
			break;
		default:
			job_option(job, key);
		}
	}
	if (choice->drill && job->repeat != 1)
		fail_usage("--drill chooses its own runs, so it does not go with -r");
	job->may_rerun |= choice->drill;
}

static struct pmulab_passes *plan(struct analysis *analysis, struct job *job,
				  struct pmulab_request request)
{
	struct pmulab_passes *passes;

	if (!request.topdown_level)
		request.bundle = "topdown";
	analysis->bundle = pmulab_bundle_open(&request);
	if (!analysis->bundle)
		fail_with_library_error();
	passes = job_plan(job, analysis->bundle);
	if (!passes)
		fail_for_passes(job, "follow only the bottleneck with --drill");
	return passes;
}

static void measure(struct analysis *analysis, struct job *job, struct pmulab_passes *passes)
{
	unsigned int nr_columns, nr_events;

	job_run(job, passes);
	pmulab_bundle_columns(analysis->bundle, &nr_columns);
	pmulab_bundle_events(analysis->bundle, &nr_events);
	analysis->values = zeroed(nr_columns, sizeof(*analysis->values));
	analysis->counts = zeroed(nr_events, sizeof(*analysis->counts));
	if (pmulab_passes_values(passes, PMULAB_ALL_TARGETS, analysis->values, analysis->counts))
		fail_with_library_error();
	pmulab_passes_summarize(passes, &analysis->summary);
	pmulab_passes_close(passes);
}

static void drill(struct analysis *analysis, struct job *job, const struct pmulab_request *request)
{
	while (!(analysis->bundle = pmulab_topdown_drill(request, &job->where, job_work, job,
							 &analysis->values, &analysis->summary)))
		wait_or_fail(job->wait && !job->runs, errno);
	progress_clear();
}

static struct tree find_tree(const struct analysis *analysis, unsigned int nr_columns, int type)
{
	struct tree tree = { .nodes = zeroed(nr_columns, sizeof(*tree.nodes)) };

	for (unsigned int i = 0; i < nr_columns; i++) {
		const struct pmulab_column *column = &analysis->columns[i];

		if (!column->level ||
		    (column->core_type != type && column->core_type != PMULAB_ALL_CORES))
			continue;
		if (column->core_type != PMULAB_ALL_CORES)
			tree.core = pmulab_cpu_pmu_name(analysis->cpu, type);
		tree.nodes[tree.nr_nodes++] = (int)i;
		note_value(&analysis->values[i]);
	}
	tree.bottleneck = pmulab_topdown_bottleneck(analysis->bundle, analysis->values, type);
	if (tree.bottleneck >= 0)
		tree.advice = pmulab_topdown_advice(analysis->bundle, tree.bottleneck);
	return tree;
}

static int by_time(const void *a, const void *b)
{
	const struct tree *x = a, *y = b;

	return (x->time_share < y->time_share) - (x->time_share > y->time_share);
}

/* A core type that the work never ran on has no tree. */
static void find_trees(struct analysis *analysis)
{
	const uint64_t *counted_ns = analysis->summary.counted_ns;
	unsigned int nr_columns;
	uint64_t total_ns = 0;

	analysis->columns = pmulab_bundle_columns(analysis->bundle, &nr_columns);
	analysis->mode = column_mode(analysis->job, analysis->bundle, &analysis->columns[0]);
	for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
		total_ns += counted_ns[type];
	if (!total_ns)
		fail("nothing ran while counting");
	for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		struct tree *tree = &analysis->trees[analysis->nr_trees];

		if (!counted_ns[type])
			continue;
		*tree = find_tree(analysis, nr_columns, type);
		tree->time_share = 100.0 * (double)counted_ns[type] / (double)total_ns;
		analysis->nr_trees++;
	}
	qsort(analysis->trees, analysis->nr_trees, sizeof(*analysis->trees), by_time);
	note_job(analysis->job, &analysis->summary);
}

static int run_topdown(int argc, char **argv)
{
	struct job job = DEFAULT_JOB;
	struct analysis analysis = { .job = &job };
	struct pmulab_passes *passes = NULL;
	struct pmulab_request request;
	struct choice choice = { 0 };
	FILE *out, *svg;

	(void)argc;
	parse_options(&job, &choice);
	job_set_command(&job, argv + optind);
	analysis.cpu = this_cpu();
	request = job_request(&job, analysis.cpu);
	request.topdown_level = choice.level;
	if (!choice.drill)
		passes = plan(&analysis, &job, request);

	out = open_output(choice.output, stderr);
	svg = choice.svg ? open_output(choice.svg, NULL) : NULL;
	if (choice.drill)
		drill(&analysis, &job, &request);
	else
		measure(&analysis, &job, passes);
	find_trees(&analysis);

	if (choice.json)
		print_document(out, json_trees(&analysis));
	else
		print_trees(out, &analysis);
	close_output(out, choice.output);
	if (svg) {
		draw_trees(svg, &analysis);
		close_output(svg, choice.svg);
	}
	pass_on_interruption(job.exit_status);
	return job.exit_status;
}

static const struct option_help options[] = {
	{ 'l', "level", "N", "1 to 6; by default, as deep as one run can go" },
	{ KEY_DRILL, "drill", NULL, "rerun to go down the limiting branch only" },
	JOB_OPTIONS,
	{ KEY_SVG, "svg", "FILE", "also draw the tree" },
	{ 'j', "json", NULL, "write JSON" },
	{ 'o', "output", "FILE", "write there instead of stderr; - is stdout" },
	{},
};

const struct subcommand topdown_subcommand = {
	.name = "topdown",
	.summary = "find what limits a command, by top-down analysis",
	.usage = "[OPTION]... [--] COMMAND...\n       pmulab topdown [OPTION]... -a|-C LIST",
	.options = options,
	.details = "In each cycle a core can issue a few operations. Top-down says what became\n"
		   "of those slots: useful work (retiring), work thrown away (bad speculation),\n"
		   "nothing to issue (frontend bound) or no room for it (backend bound).\n"
		   "It exits with the command's status, or 125 if it fails itself.\n"
		   "\n"
		   "Examples:\n"
		   "  pmulab topdown -- ./bench\n"
		   "  pmulab topdown --drill -- ./bench\n"
		   "  pmulab topdown -l 3 --passes --svg tree.svg -- ./bench\n"
		   "  pmulab topdown --json -o - -C 2 --timeout 1000\n",
	.takes_command = true,
	.run = run_topdown,
};
