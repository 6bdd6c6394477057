// SPDX-License-Identifier: MIT
/* pmulab snippet: what a few instructions cost. They run in a child, which may die of them. */
#include <errno.h>
#include <pmulab/snippet.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "job.h"
#include "subcommands.h"

#define MAX_SNIPPETS 64
#define MAX_COPIES 100000
#define USUAL_COPIES 100
/* Twice this, in a loop, still fits a first-level instruction cache. */
#define USUAL_LOOP_BYTES 8192
#define USUAL_TIMEOUT_MS 10000

enum {
	KEY_INTEL = FIRST_OWN_KEY,
	KEY_ATT,
	KEY_LATENCY,
	KEY_CSV
};

struct snippet {
	const char *name;
	const char *source;
	bool in_file;
	struct code code;
};

struct request {
	struct snippet snippets[MAX_SNIPPETS];
	unsigned int nr_snippets;
	const char *init;
	enum syntax syntax;
	struct loop_plan plan;
	char *events;
	struct pmulab_snippet_options options;
	unsigned long timeout_ms;
	unsigned int format;
	const char *output;
	bool wait;
};

/* What the child leaves for its parent */
static struct outcome {
	const struct snippet *running;
	bool finished;
} * outcome;

static void add_snippet(struct request *request, const char *name, bool in_file)
{
	if (request->nr_snippets == MAX_SNIPPETS)
		fail_usage("at most %d snippets at a time", MAX_SNIPPETS);
	request->snippets[request->nr_snippets++] = (struct snippet){
		.name = name,
		.source = in_file ? read_text(name) : name,
		.in_file = in_file,
	};
}

static void parse_options(struct request *request)
{
	int key;

	while ((key = next_option()) != -1) {
		switch (key) {
		case 'e':
			extend_list(&request->events, optarg);
			break;
		case 'b':
			request->options.bundle = optarg;
			break;
		case 'f':
			add_snippet(request, optarg, true);
			break;
		case 'i':
			request->init = optarg;
			break;
		case 'u':
			request->plan.copies = option_number(1, MAX_COPIES);
			break;
		case 'o':
			request->output = optarg;
			break;
		case 'j':
		case KEY_CSV:
			request->format = key == 'j' ? PMULAB_FORMAT_JSON : PMULAB_FORMAT_CSV;
			break;
		case KEY_INTEL:
		case KEY_ATT:
			request->syntax = key == KEY_ATT ? ATT_SYNTAX : INTEL_SYNTAX;
			break;
		case KEY_LATENCY:
			request->plan.fenced = true;
			break;
		case KEY_TIMEOUT:
			request->timeout_ms = option_number(1, MAX_MILLISECONDS);
			break;
		case KEY_WAIT:
			request->wait = true;
			break;
		}
	}
	if (request->events && request->options.bundle)
		fail_usage("choose -e or --bundle");
	if (!request->events && !request->options.bundle)
		extend_list(&request->events, "instructions,cycles");
}

static void set_alarm(unsigned long milliseconds)
{
	struct itimerval timer = { .it_value = { (time_t)(milliseconds / 1000),
						 (suseconds_t)(milliseconds % 1000 * 1000) } };

	setitimer(ITIMER_REAL, &timer, NULL);
}

static void measure(struct pmulab_snippets *snippets, const struct request *request,
		    const struct snippet *snippet)
{
	struct loop_plan plan = request->plan;
	int error;

	plan.body = snippet->code;
	if (!plan.copies)
		plan.copies = MIN(USUAL_COPIES, USUAL_LOOP_BYTES / (plan.body.size + 1) ?: 1);
	build_loops(&plan);

	outcome->running = snippet;
	set_alarm(request->timeout_ms);
	error = pmulab_snippet_call(snippets, snippet->name, run_measured_loop, run_baseline_loop,
				    plan.copies);
	set_alarm(0);
	outcome->running = NULL;
	if (error)
		fail_with_library_error();
}

static void explain_cycles(struct pmulab_report *report, bool fenced)
{
	pmulab_report_set_fact(report, "copies", fenced ? "fenced" : "back to back");
	if (fenced)
		pmulab_report_add_note(
			report,
			"Cycles are latency: a fence makes each copy finish before the next starts.");
	else
		pmulab_report_add_note(
			report,
			"Cycles are throughput, unless each copy needs a result of the one before: then they are latency.");
}

static void measure_all(const struct request *request)
{
	struct pmulab_snippets *snippets;
	struct pmulab_report *report;
	FILE *out;

	while (!(snippets = pmulab_snippets_open(request->events, &request->options)))
		wait_or_fail(request->wait, errno);
	for (unsigned int i = 0; i < request->nr_snippets; i++)
		measure(snippets, request, &request->snippets[i]);
	report = pmulab_snippets_report(snippets);
	if (!report)
		fail_with_library_error();
	pmulab_snippets_close(snippets);

	explain_cycles(report, request->plan.fenced);
	out = open_output(request->output, stdout);
	if (pmulab_report_write(report, out, request->format))
		fail_with_library_error();
	close_output(out, request->output);
	pmulab_report_free(report);
	outcome->finished = true;
}

static const char *likely_cause(int signal)
{
	switch (signal) {
	case SIGSEGV:
	case SIGBUS:
		return "; is an address wild or misaligned, or an instruction privileged?";
	case SIGILL:
		return "; this CPU lacks one of its instructions";
	case SIGFPE:
		return "; registers start at 0, so give a divisor with --init";
	default:
		return "";
	}
}

static int judge_child(const struct request *request, int status)
{
	const struct snippet *snippet = outcome->running;

	if (outcome->finished)
		return 0;
	if (!snippet && WIFSIGNALED(status))
		fail("measuring ended: %s", strsignal(WTERMSIG(status)));
	if (!snippet)
		return EXIT_OWN_FAILURE;
	if (WIFEXITED(status))
		fail("'%s' ended its process", snippet->name);
	if (WTERMSIG(status) == SIGALRM)
		fail("'%s' did not end within %lu ms; if it is only slow, raise --timeout or lower --unroll",
		     snippet->name, request->timeout_ms);
	fail("'%s' faulted: %s%s", snippet->name, strsignal(WTERMSIG(status)),
	     likely_cause(WTERMSIG(status)));
}

static int measure_in_child(const struct request *request)
{
	sigset_t none;
	int status;
	pid_t pid;

	outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	pid = outcome == MAP_FAILED ? -1 : fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_DUMPABLE, 0);
		signal(SIGALRM, SIG_DFL);
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		measure_all(request);
		exit(0);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		fail("cannot run the snippet in a process of its own: %s", strerror(errno));
	return judge_child(request, status);
}

static int run_snippet(int argc, char **argv)
{
	static struct request request = { .timeout_ms = USUAL_TIMEOUT_MS };

	parse_options(&request);
	for (int i = optind; i < argc; i++) {
		if (*argv[i] && strchr(argv[i], '\0')[-1] == ',')
			fail_usage("put each snippet in quotes, as in 'add rax, rbx'");
		add_snippet(&request, argv[i], false);
	}
	if (!request.nr_snippets)
		fail_usage("nothing to measure: give assembly in quotes, or -f FILE");

	if (request.init)
		request.plan.init = assemble(request.init, "--init", request.syntax);
	for (unsigned int i = 0; i < request.nr_snippets; i++) {
		struct snippet *snippet = &request.snippets[i];
		char *origin = formatted(snippet->in_file ? "%s" : "'%s'", snippet->name);

		if (!snippet->in_file && strchr(snippet->name, '.') && !access(snippet->name, R_OK))
			fail_usage("%s is a file: give it with -f", origin);
		snippet->code = assemble(snippet->source, origin, request.syntax);
		if (snippet->in_file && !snippet->code.size)
			fail("%s has no instructions", origin);
		free(origin);
	}
	return measure_in_child(&request);
}

static const struct option_help options[] = {
	{ 'e', "event", "LIST", "any number of events (instructions,cycles)" },
	{ 'b', "bundle", "NAME", "a bundle of events and formulas, or its file" },
	{ 'f', "file", "FILE", "read a snippet from a file; - is stdin" },
	{ 'i', "init", "ASSEMBLY", "run this first, unmeasured" },
	{ KEY_INTEL, "intel", NULL, "Intel's syntax (unless it has %registers)" },
	{ KEY_ATT, "att", NULL, "AT&T's syntax" },
	{ KEY_LATENCY, "latency", NULL, "let each copy finish before the next starts" },
	{ 'u', "unroll", "N", "copies in a row (100; fewer of long code)" },
	{ KEY_TIMEOUT, "timeout", "MS", "give up on a snippet after so long (10000)" },
	WAIT_OPTION,
	{ KEY_CSV, "csv", NULL, "write CSV" },
	{ 'j', "json", NULL, "write JSON" },
	{ 'o', "output", "FILE", "write there instead of stdout" },
	{},
};

const struct subcommand snippet_subcommand = {
	.name = "snippet",
	.summary = "measure a few lines of assembly",
	.usage = "[OPTION]... 'ASSEMBLY'...",
	.options = options,
	.details = "It runs many copies of each snippet in a row, and shows the cost of one.\n"
		   "Cycles are latency if each copy needs a result of the one before, and\n"
		   "throughput if not. Any register may be changed. rsi, rdi, rbp, rsp and r14\n"
		   "each point to the middle of their own megabyte; the others start at 0.\n"
		   "\n"
		   "Examples:\n"
		   "  pmulab snippet 'imul rax, rax' 'imul rax, rbx, 3'    # latency, throughput\n"
		   "  pmulab snippet -i 'mov [r14], r14' 'mov r14, [r14]'  # a load's latency\n"
		   "  pmulab snippet -e branches,branch-misses 'jmp 1f; 1:'\n"
		   "  pmulab snippet --json -f kernel.s\n",
	.run = run_snippet,
};
