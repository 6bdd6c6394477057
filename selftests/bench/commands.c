// SPDX-License-Identifier: GPL-2.0
/* The pmulab command beside perf, and what being counted costs a command. */
#include <fcntl.h>
#include <unistd.h>

#include "events.h"
#include "peer.h"
#include "row.h"

#define RUNS 8
#define NOT_FOUND 127

/* What it prints is thrown away. posix_spawn() would add a hundred system calls. */
static int execute(void *argument)
{
	char **argv = argument;
	pid_t pid = vfork();
	int status;

	if (!pid) {
		int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

		dup2(null, STDOUT_FILENO);
		dup2(null, STDERR_FILENO);
		execvp(argv[0], argv);
		_exit(NOT_FOUND);
	}
	status = pid < 0 ? -1 : reap(pid);
	if (status == NOT_FOUND)
		skip("it is not installed");
	return status;
}

#define TIME(...) cheapest(RUNS, execute, ARGV(__VA_ARGS__))

static struct cost true_alone(unsigned int n)
{
	return TIME("/bin/true");
}

static struct cost stat_ours(unsigned int n)
{
	return TIME("pmulab", "stat", "-e", usual_events(n)->names, "--", "/bin/true");
}

static struct cost stat_perf(unsigned int n)
{
	return TIME("perf", "stat", "--all-user", "-e", usual_events(n)->names, "--", "/bin/true");
}

static struct cost topdown_ours(unsigned int n)
{
	topdown_events();
	return TIME("pmulab", "stat", "-M", "TopdownL1", "--", "/bin/true");
}

static struct cost topdown_perf(unsigned int n)
{
	topdown_events();
	return TIME("perf", "stat", "--all-user", "-M", "TopdownL1", "--", "/bin/true");
}

/* What programs/counted finds under a tool, less what it finds alone */
static struct cost added_by(const char *tool, const char *what)
{
	const char *program = program_path("counted"), *events = usual_events(USUAL_EVENTS)->names;
	struct cost alone = cost_read(1, ARGV(program, what));

	return cost_minus(cost_read(1, ARGV(tool, "stat", "--all-user", "-o", "/dev/null", "-e",
					    events, "--", program, what)),
			  alone);
}

static struct cost fork_ours(unsigned int n)
{
	return added_by("pmulab", "fork");
}

static struct cost fork_perf(unsigned int n)
{
	return added_by("perf", "fork");
}

static struct cost task_ours(unsigned int n)
{
	return added_by("pmulab", "thread");
}

static struct cost task_perf(unsigned int n)
{
	return added_by("perf", "thread");
}

const struct row command_rows[] = {
	{ "loaded/true", true_alone, 0, "unloaded", true_alone, .flags = EMULATED },
	{ "stat/1", stat_ours, 1, "perf stat", stat_perf, .times_cheaper = 5 },
	{ "stat/12", stat_ours, 12, "perf stat", stat_perf, .times_cheaper = 5 },
	{ "stat/watchdog", stat_ours, 1, "perf stat", stat_perf, .flags = WATCHDOG,
	  .times_cheaper = 2 },
	{ "stat/topdown", topdown_ours, 0, "perf stat", topdown_perf, .times_cheaper = 5 },
	{ "fork", fork_ours, 0, "perf stat", fork_perf, .times_cheaper = 2 },
	{ "memory/task", task_ours, 0, "perf stat", task_perf, .flags = MEMORY | EMULATED,
	  .at_most = 1024 },
	{},
};
