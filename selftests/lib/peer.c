// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peer.h"

bool peer_fork(struct peer *peer)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		err(1, "socketpair");
	peer->pid = fork();
	if (peer->pid < 0)
		err(1, "fork");
	peer->socket = ends[!peer->pid];
	close(ends[!!peer->pid]);
	if (!peer->pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return !peer->pid;
}

void peer_send(const struct peer *peer, uint64_t value)
{
	if (send(peer->socket, &value, sizeof(value), MSG_NOSIGNAL) != sizeof(value))
		errx(1, "the peer has gone");
}

uint64_t peer_receive(const struct peer *peer)
{
	uint64_t value;

	if (recv(peer->socket, &value, sizeof(value), 0) != sizeof(value))
		errx(1, "the peer has gone");
	return value;
}

void peer_yield(const struct peer *peer)
{
	peer_send(peer, 0);
	peer_receive(peer);
}

int reap(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) != pid)
		err(1, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int peer_wait(struct peer *peer)
{
	int status = reap(peer->pid);

	close(peer->socket);
	return status;
}

int peer_kill(struct peer *peer)
{
	kill(peer->pid, SIGKILL);
	return peer_wait(peer);
}

const char *program_path(const char *name)
{
	static char path[PATH_MAX];
	char self[PATH_MAX];

	if (!realpath("/proc/self/exe", self))
		err(1, "/proc/self/exe");
	snprintf(path, sizeof(path), "%s/programs/%s", dirname(self), name);
	return path;
}

pid_t spawn(const char *const argv[])
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		execvp(argv[0], (char *const *)argv);
		warn("%s", argv[0]);
		_exit(127);
	}
	return pid;
}
