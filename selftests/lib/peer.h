/* SPDX-License-Identifier: GPL-2.0 */
/* A child process that takes turns with the test. */
#ifndef SELFTESTS_LIB_PEER_H
#define SELFTESTS_LIB_PEER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct peer {
	pid_t pid;
	int socket;
};

/* Returns true in the child. Either side then uses the same calls to reach the other. */
bool peer_fork(struct peer *peer);

/* These end the caller if the other side has gone. */
void peer_send(const struct peer *peer, uint64_t value);
uint64_t peer_receive(const struct peer *peer);

/* Let the other side go on, and wait until it hands the turn back. */
void peer_yield(const struct peer *peer);

/* Reap a child, and return its exit status or 128 plus its signal. */
int reap(pid_t pid);
int peer_wait(struct peer *peer);
int peer_kill(struct peer *peer);

/* The path of programs/NAME beside the running test, valid until the next call */
const char *program_path(const char *name);

/* Start a command without waiting for it. */
pid_t spawn(const char *const argv[]);

#define RUN(...) reap(spawn((const char *const[]){ __VA_ARGS__, NULL }))

#endif
