// SPDX-License-Identifier: MIT
/* Signals are blocked and taken with sigtimedwait(), so there are no handlers and no races. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "child.h"
#include "command.h"
#include "progress.h"

#define SIGNAL_STATUS 128

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

static sigset_t inherited_mask, stopping, awaited;
static sighandler_t inherited_sigchld;
static int interrupted_by;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void relay_signals(void)
{
	if (sigismember(&awaited, SIGCHLD))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		struct sigaction action;

		/* What nohup ignores must not stop us. */
		if (!sigaction(stop_signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&stopping, stop_signals[i]);
	}
	awaited = stopping;
	sigaddset(&awaited, SIGUSR1);
	sigaddset(&awaited, SIGUSR2);
	sigaddset(&awaited, SIGCHLD);
	inherited_sigchld = signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &inherited_mask);
}

int interruption(void)
{
	if (!interrupted_by)
		interrupted_by = MAX(sigtimedwait(&stopping, NULL, &(struct timespec){ 0 }), 0);
	return interrupted_by;
}

static void rewind_input(void)
{
	static bool started;
	static off_t start;

	if (!started)
		start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	else if (start >= 0)
		lseek(STDIN_FILENO, start, SEEK_SET);
	started = true;
}

/* posix_spawnp() would refuse a script with no #! line, which shells and perf run. */
int child_start(struct child *child, char *const *argv)
{
	static volatile int exec_error;
	pid_t pid;

	rewind_input();
	exec_error = 0;
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
	pid = vfork();
	if (!pid) {
		signal(SIGCHLD, inherited_sigchld);
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		execvp(argv[0], argv);
		exec_error = errno;
		_exit(EXIT_OWN_FAILURE);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
	if (pid < 0)
		return errno;
	if (exec_error)
		waitpid(pid, NULL, 0);
	child->pid = pid;
	return exec_error;
}

/* The terminal sends its keys' signals to the child as well, and once is enough. */
static bool from_keyboard(const siginfo_t *info)
{
	return info->si_code == SI_KERNEL &&
	       (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

static bool has_ended(struct child *child, const siginfo_t *info)
{
	if (info->si_signo == SIGCHLD)
		return child->pid && waitpid(child->pid, &child->status, WNOHANG) == child->pid;
	if (sigismember(&stopping, info->si_signo))
		interrupted_by = info->si_signo;
	if (child->pid && !from_keyboard(info))
		kill(child->pid, info->si_signo);
	return !child->pid && interrupted_by;
}

bool child_wait(struct child *child, uint64_t deadline)
{
	for (;;) {
		uint64_t now = now_ns(), wake = MIN(deadline, progress_update(now));
		uint64_t left = wake > now ? wake - now : 0;
		struct timespec timeout = { (time_t)(left / NS_PER_SECOND),
					    (long)(left % NS_PER_SECOND) };
		siginfo_t info;

		if (sigtimedwait(&awaited, &info, wake == NEVER ? NULL : &timeout) > 0) {
			if (has_ended(child, &info))
				return true;
		} else if (now_ns() >= deadline) {
			return false;
		}
	}
}

int child_exit_status(const struct child *child)
{
	if (WIFSIGNALED(child->status))
		return SIGNAL_STATUS + WTERMSIG(child->status);
	return WEXITSTATUS(child->status);
}

void pass_on_interruption(int exit_status)
{
	if (interrupted_by != SIGINT || exit_status != SIGNAL_STATUS + SIGINT)
		return;
	fflush(NULL);
	raise(SIGINT);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}
