/* SPDX-License-Identifier: MIT */
/* Running the user's command as if we were not there. */
#ifndef TOOLS_CHILD_H
#define TOOLS_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define NEVER UINT64_MAX

/**
 * struct child - one run of a command
 * @pid: 0 where there is no command, and only a signal or a deadline ends the wait
 * @status: as from waitpid(), once it has ended
 */
struct child {
	pid_t pid;
	int status;
};

uint64_t now_ns(void);

/* From here on, signals that would end us go to the child, so that we live to report. */
void relay_signals(void);

/* The signal that asked us to stop since relay_signals(), or 0 */
int interruption(void);

/* Each run reads a file on stdin from the same place. Return 0, or the errno of exec. */
int child_start(struct child *child, char *const *argv);

/* Return true once it has ended, or false at @deadline, a time as from now_ns(). */
bool child_wait(struct child *child, uint64_t deadline);

/* The status that a shell would give it */
int child_exit_status(const struct child *child);

/* After Ctrl-C, die of it as the command did, so that a shell's loop ends too. */
void pass_on_interruption(int exit_status);

#endif
