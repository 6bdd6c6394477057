// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <pmulab/report.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job.h"
#include "machine.h"
#include "progress.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define RETRY_MICROSECONDS 250000
#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

/* What job_work() returns to end the runs */
#define KEEP_AND_STOP 1
#define DROP_AND_STOP (-ECANCELED)

static void count_on(struct job *job, unsigned int scope, struct cpu_list targets)
{
	free((void *)job->where.targets);
	job->where.scope = scope;
	job->where.targets = targets.cpus;
	job->where.nr_targets = targets.n;
}

void job_option(struct job *job, int key)
{
	switch (key) {
	case 'a':
		if (job->where.scope != PMULAB_SCOPE_CPU)
			count_on(job, PMULAB_SCOPE_CPU, online_cpus());
		break;
	case 'C':
		count_on(job, PMULAB_SCOPE_CPU, parse_cpus(optarg));
		break;
	case 'r':
		job->repeat = option_number(0, MAX_REPEATS);
		break;
	case 'D':
		job->delay_ns = option_number(0, MAX_MILLISECONDS) * NS_PER_MS;
		job->where.flags = job->delay_ns ? PMULAB_PROGRAM_STOPPED : 0;
		break;
	case KEY_TIMEOUT:
		job->timeout_ns = option_number(1, MAX_MILLISECONDS) * NS_PER_MS;
		break;
	case KEY_PASSES:
		job->may_rerun = true;
		break;
	case KEY_WAIT:
		job->wait = true;
		break;
	case KEY_ALL_USER:
		job->modes |= PMULAB_USER;
		break;
	case KEY_ALL_KERNEL:
		job->modes |= PMULAB_KERNEL;
		break;
	case 'p':
	case 't':
		fail("cannot attach to a running task, as the module follows a task from its exec; pin it with 'taskset -%spc CPU %s', and count that CPU with '-C CPU'",
		     key == 'p' ? "a" : "", optarg);
	}
}

void job_set_command(struct job *job, char **words)
{
	job->command = *words ? words : NULL;
	if (job->command)
		return;
	if (job->where.scope != PMULAB_SCOPE_CPU)
		fail_usage("nothing to count: give a command, or -a or -C for whole CPUs");
	if (!job->timeout_ns && (job->may_rerun || job->repeat != 1))
		fail_usage("several runs need a command or --timeout, to end each one");
}

struct pmulab_request job_request(const struct job *job, const struct pmulab_cpu *cpu)
{
	struct pmulab_request request = { .cpu = cpu, .modes = job->modes };

	if (job->where.scope == PMULAB_SCOPE_CPU &&
	    job->where.nr_targets == (unsigned int)sysconf(_SC_NPROCESSORS_ONLN))
		request.flags = PMULAB_BUNDLE_WHOLE_CORES;
	return request;
}

void wait_or_fail(bool wait, int error)
{
	static bool told;

	progress_clear();
	if (error != EBUSY || interruption())
		fail_with_library_error();
	if (!wait)
		fail("%s (--wait waits for it)", pmulab_error());
	if (!told)
		notice("waiting: %s", pmulab_error());
	told = true;
	usleep(RETRY_MICROSECONDS);
}

struct pmulab *claim_pmu(bool wait)
{
	static const struct pmulab_options options = { .scope = PMULAB_SCOPE_CLAIM };
	struct pmulab *claim;

	while (!(claim = pmulab_open_raw(NULL, 0, &options)))
		wait_or_fail(wait, errno);
	return claim;
}

/* Whether the events need passes only because another context has counters */
static bool crowded_out(const struct job *job, const struct pmulab_bundle *bundle)
{
	struct pmulab_options options = {
		.scope = job->where.scope,
		.flags = PMULAB_PROGRAM_STOPPED | PMULAB_PROGRAM_NO_RDPMC,
	};
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(bundle, &n);

	for (unsigned int i = 0; i < MAX(job->where.nr_targets, 1); i++) {
		struct pmulab *context;

		options.target = job->where.nr_targets ? job->where.targets[i] : 0;
		context = pmulab_open_raw(events, n, &options);
		if (!context)
			return errno == EBUSY;
		pmulab_close(context);
	}
	return false;
}

struct pmulab_passes *job_plan(struct job *job, const struct pmulab_bundle *bundle)
{
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(bundle, &n);

	if (n && (events[0].flags & PMULAB_UNCORE))
		count_on(job, PMULAB_SCOPE_PACKAGE,
			 packages_of(job->where.targets, job->where.nr_targets));
	for (;;) {
		struct pmulab_passes *passes = pmulab_passes_open(bundle, &job->where);

		if (!passes) {
			wait_or_fail(job->wait, errno);
			continue;
		}
		job->nr_passes = pmulab_passes_count(passes);
		if (job->nr_passes == 1 || job->may_rerun)
			return passes;
		pmulab_passes_close(passes);
		job->crowded = crowded_out(job, bundle);
		if (!job->crowded || !job->wait)
			return NULL;
		wait_or_fail(job->wait, EBUSY);
	}
}

void fail_for_passes(const struct job *job, const char *other_way)
{
	notice("%s", pmulab_error());
	fail("nothing is estimated: %s, %sor add --passes to run %u times", other_way,
	     job->crowded ? "--wait for the counters, " : "", job->nr_passes);
}

static void start_command(struct child *child, char **command)
{
	int error = child_start(child, command);

	if (!error)
		return;
	progress_clear();
	notice("cannot run %s: %s", command[0], strerror(error));
	exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void show_progress(const struct job *job)
{
	unsigned int total = job->nr_passes * job->repeat;

	if (job->interval_ns)
		return;
	if (total == 1)
		progress_set(job->command ? "counting" : "counting until Ctrl-C");
	else if (total)
		progress_set("run %u of %u", job->runs + 1, total);
	else
		progress_set("run %u", job->runs + 1);
}

/* Return false if the timeout came before the end. */
static bool count_until_end(struct job *job, struct pmulab_passes *passes, struct child *child)
{
	uint64_t start = now_ns(), end = job->timeout_ns ? start + job->timeout_ns : NEVER;

	for (;;) {
		uint64_t now = now_ns(), tick = NEVER;
		bool ended;

		if (job->interval_ns)
			tick = now + job->interval_ns - (now - start) % job->interval_ns;
		ended = child_wait(child, MIN(tick, end));
		if (job->interval_ns)
			job->on_interval(job, passes, now_ns() - start);
		if (ended || end <= tick)
			return ended;
	}
}

static void note_status(struct job *job, const struct child *child, bool timed_out)
{
	int signal = WIFSIGNALED(child->status) ? WTERMSIG(child->status) : 0;

	if (timed_out && signal == SIGTERM)
		return;
	if (!job->exit_status)
		job->exit_status = child_exit_status(child);
	if (signal)
		job->ended = true;
	if (job->command && signal && signal != SIGINT && signal != SIGPIPE) {
		progress_clear();
		notice("%s: %s", job->command[0], strsignal(signal));
	}
}

int job_work(struct pmulab_passes *passes, unsigned int pass, void *arg)
{
	struct child child = { 0 };
	struct job *job = arg;
	bool timed_out;

	(void)pass;
	relay_signals();
	if (job->runs && interruption()) {
		job->ended = true;
		return DROP_AND_STOP;
	}
	show_progress(job);
	if (job->command)
		start_command(&child, job->command);
	if (job->delay_ns && child_wait(&child, now_ns() + job->delay_ns)) {
		progress_clear();
		fail("nothing was counted: the run ended within --delay");
	}
	if (job->delay_ns && pmulab_passes_start(passes))
		fail_with_library_error();
	timed_out = !count_until_end(job, passes, &child);
	if (pmulab_passes_stop(passes))
		fail_with_library_error();

	if (timed_out && child.pid) {
		kill(child.pid, SIGTERM);
		child_wait(&child, NEVER);
	} else if (job->where.scope == PMULAB_SCOPE_COMMAND) {
		job->left_running = pmulab_live_tasks(pmulab_passes_context(passes, 0));
	}
	note_status(job, &child, timed_out);
	if (interruption())
		job->ended = true;

	/* A run that was cut short is better than none, but would spoil whole ones. */
	if (job->ended && job->runs)
		return DROP_AND_STOP;
	job->runs++;
	return job->ended ? KEEP_AND_STOP : 0;
}

void job_run(struct job *job, struct pmulab_passes *passes)
{
	for (unsigned int done = 0; !job->ended && (done < job->repeat || !job->repeat);) {
		unsigned int before = job->runs;
		int result = pmulab_passes_run(passes, job_work, job);

		if (result < 0 && !job->ended)
			wait_or_fail(job->wait && job->runs == before, -result);
		else
			done++;
	}
	progress_clear();
}

char *job_subject(const struct job *job)
{
	char *subject;
	size_t size;
	FILE *out = allocated(open_memstream(&subject, &size));

	if (job->where.nr_targets) {
		fputs(job->where.scope == PMULAB_SCOPE_CPU ? "CPU " : "package ", out);
		print_cpus(out, job->where.targets, job->where.nr_targets);
		fputs(job->command ? " during " : "", out);
	}
	for (char **word = job->command; word && *word; word++)
		fprintf(out, "%s%s%s", word == job->command ? "'" : " ", *word, word[1] ? "" : "'");
	fclose(out);
	return subject;
}

static void print_shell_word(FILE *out, const char *word)
{
	bool plain = *word && !word[strspn(word, PLAIN_IN_SHELL)];
	char *visible = allocated(pmulab_escape(word, PMULAB_FORMAT_TABLE));

	fputs(plain ? " " : " '", out);
	for (const char *c = visible; *c; c++)
		fprintf(out, *c == '\'' ? "'\\%c'" : "%c", *c);
	fputs(plain ? "" : "'", out);
	free(visible);
}

void print_job_arguments(FILE *out, const struct job *job)
{
	if (job->where.scope == PMULAB_SCOPE_CPU) {
		fputs(" -C ", out);
		print_cpus(out, job->where.targets, job->where.nr_targets);
	}
	if (job->modes & PMULAB_USER)
		fputs(" --all-user", out);
	if (job->modes & PMULAB_KERNEL)
		fputs(" --all-kernel", out);
	if (job->delay_ns)
		fprintf(out, " -D %" PRIu64, job->delay_ns / NS_PER_MS);
	if (job->timeout_ns || !job->command)
		fprintf(out, " --timeout %" PRIu64, (job->timeout_ns ?: NS_PER_SECOND) / NS_PER_MS);
	if (job->command)
		fputs(" --", out);
	for (char **word = job->command; word && *word; word++)
		print_shell_word(out, *word);
	fputc('\n', out);
}

const char *event_mode(const struct job *job, const struct pmulab_encoding *event)
{
	unsigned int by_scope = job->where.scope == PMULAB_SCOPE_CPU ? PMULAB_MODES : PMULAB_USER;

	if (event->flags & PMULAB_UNCORE)
		return "uncore";
	return pmulab_mode_name((event->flags & PMULAB_MODES) ?: job->modes ?: by_scope);
}

const char *column_mode(const struct job *job, const struct pmulab_bundle *bundle,
			const struct pmulab_column *column)
{
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(bundle, &n);
	const char *mode = event_mode(job, column->nr_inputs ? &events[column->inputs[0]] :
							       &(struct pmulab_encoding){ 0 });

	for (unsigned int i = 1; i < column->nr_inputs; i++)
		if (strcmp(mode, event_mode(job, &events[column->inputs[i]])))
			return "mixed";
	return mode;
}
