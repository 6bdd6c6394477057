/* SPDX-License-Identifier: MIT */
/* What stat, topdown and check share: whose work to count, when, and how often. */
#ifndef TOOLS_JOB_H
#define TOOLS_JOB_H

#include <pmulab/passes.h>

#include "child.h"
#include "command.h"

#define MAX_REPEATS 100000
#define MAX_MILLISECONDS 2000000000

enum {
	KEY_WAIT = FIRST_LONG_KEY,
	KEY_JSON,
	KEY_PASSES,
	KEY_TIMEOUT,
	KEY_ALL_USER,
	KEY_ALL_KERNEL,
	FIRST_OWN_KEY,
};

/* clang-format off */
#define WAIT_OPTION { KEY_WAIT, "wait", NULL, "wait for a busy PMU instead of failing" }

#define JOB_OPTIONS									\
	{ KEY_PASSES, "passes", NULL, "run once for each set of events that fits" },	\
	{ 'r', "repeat", "N", "run N times and show the mean; 0 is until Ctrl-C" },	\
	{ 'a', "all-cpus", NULL, "count everything on every CPU" },			\
	{ 'C', "cpu", "LIST", "count everything on these CPUs, such as 0,2-3" },	\
	{ 'D', "delay", "MS", "start counting after this many milliseconds" },		\
	{ KEY_TIMEOUT, "timeout", "MS", "stop counting, and end the command, after so long" }, \
	{ KEY_ALL_USER, "all-user", NULL, "count user mode only (a command's default)" }, \
	{ KEY_ALL_KERNEL, "all-kernel", NULL, "count kernel mode only; give both for both" }, \
	{ 'p', "pid", "PID", "refused: pin the process to a CPU, and use -C" },		\
	{ 't', "tid", "TID", "refused: pin the thread to a CPU, and use -C" },		\
	WAIT_OPTION
/* clang-format on */

/**
 * struct job - the work to count, and how it went
 * @command: its words, or NULL to count CPUs until a signal or the timeout
 * @where: the scope and its targets
 * @modes: for events that name none; 0 for the scope's default
 * @repeat: how many times to run all passes; 0 for no end
 * @delay_ns: before counting starts
 * @timeout_ns: of counting, or 0
 * @interval_ns: between calls of @on_interval, or 0
 * @on_interval: gets the time since counting started
 * @may_rerun: whether the user allowed several passes
 * @wait: whether to wait for a busy PMU
 * @nr_passes: in one round; 0 if that is not known
 * @crowded: whether there are several only because others hold counters
 * @runs: how many have been counted
 * @left_running: tasks that outlived the command
 * @exit_status: of the first run that failed
 * @ended: whether a signal has ended the runs
 */
struct job {
	char **command;
	struct pmulab_passes_options where;
	unsigned int modes;
	unsigned int repeat;
	uint64_t delay_ns;
	uint64_t timeout_ns;
	uint64_t interval_ns;
	void (*on_interval)(struct job *job, struct pmulab_passes *passes, uint64_t elapsed_ns);
	bool may_rerun;
	bool wait;
	unsigned int nr_passes;
	bool crowded;
	unsigned int runs;
	int left_running;
	int exit_status;
	bool ended;
};

/* clang-format off */
#define DEFAULT_JOB { .where.scope = PMULAB_SCOPE_COMMAND, .repeat = 1 }
/* clang-format on */

/* Take one of JOB_OPTIONS. */
void job_option(struct job *job, int key);
/* Take the words after the options. */
void job_set_command(struct job *job, char **words);

/* The scope's part of a request for a bundle */
struct pmulab_request job_request(const struct job *job, const struct pmulab_cpu *cpu);

/* Claim the PMU and plan. Return NULL if that takes passes that the user has not allowed. */
struct pmulab_passes *job_plan(struct job *job, const struct pmulab_bundle *bundle);
/* After that NULL, explain the clash and offer the ways out. */
_Noreturn void fail_for_passes(const struct job *job, const char *other_way);

/* Run every pass as often as asked. */
void job_run(struct job *job, struct pmulab_passes *passes);

/* One run, for the library to call with the job */
pmulab_work_fn job_work;

/* What is counted, for a heading: the command or the CPUs. It is to be freed. */
char *job_subject(const struct job *job);
/* End a suggested command line with what makes it count the same work. */
void print_job_arguments(FILE *out, const struct job *job);

/* The mode that an event, or all that a column is made of, counts in */
const char *event_mode(const struct job *job, const struct pmulab_encoding *event);
const char *column_mode(const struct job *job, const struct pmulab_bundle *bundle,
			const struct pmulab_column *column);

/* After a failure with @error: pause and return if it is worth another try, or else fail. */
void wait_or_fail(bool wait, int error);

/* Hold the PMU until the handle is closed. */
struct pmulab *claim_pmu(bool wait);

#endif
