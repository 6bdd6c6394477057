// SPDX-License-Identifier: GPL-2.0
/* However a context's owner goes, the PMU comes back. */
#include <sched.h>
#include <sys/socket.h>

#include "testing.h"

FIXTURE(scope)
{
	bool watchdog;
};

FIXTURE_VARIANT(scope)
{
	unsigned int scope;
};

FIXTURE_VARIANT_ADD(scope, thread){ PMULAB_SCOPE_THREAD };
FIXTURE_VARIANT_ADD(scope, command){ PMULAB_SCOPE_COMMAND };
FIXTURE_VARIANT_ADD(scope, cpu){ PMULAB_SCOPE_CPU };

FIXTURE_SETUP(scope)
{
	REQUIRE(variant->scope != PMULAB_SCOPE_CPU || !geteuid(), "root");
	ASSERT_TRUE(eventually(!perf_is_locked_out()));
	self->watchdog = watchdog_runs();
}

FIXTURE_TEARDOWN(scope)
{
}

#define EXPECT_RELEASED() \
	EXPECT_TRUE(eventually(watchdog_runs() == self->watchdog && perf_counts()))

union descriptor_message {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

/* Send the descriptor to the peer or, if it is negative, receive one. */
static int pass_descriptor(const struct peer *peer, int fd)
{
	union descriptor_message control = {
		.header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS },
	};
	struct iovec data = { &(char){ 0 }, 1 };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	if ((fd < 0 ? recvmsg(peer->socket, &message, 0) : sendmsg(peer->socket, &message, 0)) != 1)
		return -1;
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

TEST_F(scope, killed_while_it_counts)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		ASSERT_LE(0, device_start_loop(variant->scope, 0));
		peer_send(&peer, 0);
		for (;;)
			loop_run(LOOP_ITERATIONS);
	}
	peer_receive(&peer);
	EXPECT_FALSE(perf_counts());
	EXPECT_EQ(128 + SIGKILL, peer_kill(&peer));
	EXPECT_RELEASED();
}

/* A script that runs perf straight after a benchmark must find the PMU free. */
TEST_F(scope, exits_without_closing)
{
	struct pmulab_options options = { .scope = variant->scope };
	struct peer peer;

	for (int run = 0; run < 3; run++) {
		if (peer_fork(&peer))
			_exit(!loop_open(&options));
		ASSERT_EQ(0, peer_wait(&peer));
		EXPECT_TRUE(perf_counts());
	}
	EXPECT_RELEASED();
}

TEST_F(scope, passed_on_by_an_owner_that_then_exits)
{
	struct pmulab_detail detail;
	struct peer peer;
	uint64_t total;
	int fd;

	if (peer_fork(&peer)) {
		ASSERT_LE(0, pass_descriptor(&peer, device_start_loop(variant->scope, 0)));
		peer_receive(&peer);
		PEER_EXIT();
	}
	fd = pass_descriptor(&peer, -1);
	ASSERT_LE(0, fd);
	EXPECT_EQ(-EPERM, device_read(fd, &total, 1));
	EXPECT_EQ(-EPERM, device_detail(fd, 0, &detail));
	EXPECT_EQ(-EPERM, device_ioctl(fd, PMULAB_STOP, 0));
	EXPECT_EQ(-EPERM, device_ioctl(fd, PMULAB_END, 0));
	EXPECT_EQ(NULL, device_map(fd));
	EXPECT_FALSE(perf_counts());

	peer_send(&peer, 0);
	EXPECT_EQ(0, peer_wait(&peer));
	EXPECT_RELEASED();
	EXPECT_EQ(-EPERM, device_read(fd, &total, 1));
}

/* The owner has no descriptor left, so its exit closes nothing. */
TEST_F(scope, given_away_by_an_owner_that_then_exits)
{
	struct peer peer;

	if (peer_fork(&peer))
		_exit(close(pass_descriptor(&peer, device_start_loop(variant->scope, 0))));
	ASSERT_LE(0, pass_descriptor(&peer, -1));
	EXPECT_EQ(0, peer_wait(&peer));
	EXPECT_RELEASED();
}

TEST_F(scope, closed_last_by_another_process)
{
	struct peer peer;
	int fd;

	if (peer_fork(&peer)) {
		close(pass_descriptor(&peer, device_start_loop(variant->scope, 0)));
		peer_send(&peer, 0);
		while (recv(peer.socket, &fd, 1, MSG_DONTWAIT) < 0)
			loop_run(1000);
		_exit(setting_get(SETTING_RDPMC) == 1 && may_rdpmc());
	}
	fd = pass_descriptor(&peer, -1);
	peer_receive(&peer);
	EXPECT_FALSE(perf_counts());
	ASSERT_EQ(0, close(fd));
	EXPECT_TRUE(perf_counts());
	peer_send(&peer, 0);
	EXPECT_EQ(0, peer_wait(&peer));
}

static void *exec_cat(void *unused)
{
	_exit(execlp("cat", "cat", NULL));
}

/* The descriptor stays open. The second time, it is another thread that calls exec. */
TEST_F(scope, execs)
{
	for (int sibling = 0; sibling < 2; sibling++) {
		struct peer peer;
		pthread_t thread;

		if (peer_fork(&peer)) {
			ASSERT_LE(0, dup(device_start_loop(variant->scope, 0)));
			dup2(peer.socket, STDIN_FILENO);
			dup2(peer.socket, STDOUT_FILENO);
			if (sibling && !pthread_create(&thread, NULL, exec_cat, NULL))
				pause();
			exec_cat(NULL);
		}
		peer_yield(&peer);
		EXPECT_RELEASED();
		peer_kill(&peer);
	}
}

TEST_F(scope, closed_while_a_child_has_the_descriptor)
{
	struct pmulab_options options = { .scope = variant->scope };
	struct pmulab *p = loop_open(&options);
	struct peer peer;

	ASSERT_OPEN(p);
	if (peer_fork(&peer))
		pause();
	pmulab_close(p);
	EXPECT_TRUE(perf_counts());
	peer_kill(&peer);
}

TEST_F(scope, outlived_by_its_page)
{
	int fd = device_start_loop(variant->scope, 0);
	const struct pmulab_page *page = device_map(fd);

	ASSERT_NE(NULL, page);
	close(fd);
	usleep(1000);
	EXPECT_EQ(PMULAB_PAGE_VERSION, page->version);
	device_unmap(page);
	EXPECT_TRUE(perf_counts());
}

struct owner {
	pthread_barrier_t barrier;
	bool sleeps, closed, exact;
	int fd;
};

static void *own_a_context(void *argument)
{
	struct owner *owner = argument;
	struct pmulab *p;

	pin(1);
	owner->fd = device_start_loop(PMULAB_SCOPE_THREAD, 0);
	pthread_barrier_wait(&owner->barrier);
	while (!owner->sleeps && !__atomic_load_n(&owner->closed, __ATOMIC_RELAXED))
		;
	pthread_barrier_wait(&owner->barrier);

	p = loop_open(NULL);
	owner->exact = library_agreed(p) && loop_is_exact(p, LOOP_ITERATIONS);
	pmulab_close(p);
	return NULL;
}

TEST(closed_by_another_thread)
{
	pin(0);
	for (int sleeps = 0; sleeps < 2; sleeps++) {
		struct owner owner = { .sleeps = sleeps };
		pthread_t thread;

		pthread_barrier_init(&owner.barrier, NULL, 2);
		ASSERT_EQ(0, pthread_create(&thread, NULL, own_a_context, &owner));
		pthread_barrier_wait(&owner.barrier);
		usleep(5000);
		ASSERT_EQ(0, close(owner.fd));
		EXPECT_TRUE(perf_counts());
		__atomic_store_n(&owner.closed, true, __ATOMIC_RELAXED);
		pthread_barrier_wait(&owner.barrier);
		pthread_join(thread, NULL);
		EXPECT_TRUE(owner.exact);
	}
}

static void *exit_with_own_descriptors(void *unused)
{
	return unshare(CLONE_FILES) ? "unshare" : NULL;
}

TEST(the_exit_of_a_thread_with_copied_descriptors_ends_nothing)
{
	struct pmulab *p = loop_open(NULL);
	pthread_t thread;
	void *failed;

	ASSERT_OPEN(p);
	ASSERT_EQ(0, pthread_create(&thread, NULL, exit_with_own_descriptors, NULL));
	pthread_join(thread, &failed);
	EXPECT_EQ(NULL, failed);
	/* The join returns before the thread has closed its files. */
	usleep(100000);
	EXPECT_LOOP(p);
}

static void *count_and_exit(void *fd)
{
	*(int *)fd = device_start_loop(PMULAB_SCOPE_THREAD, 0);
	loop_run(LOOP_ITERATIONS);
	return NULL;
}

TEST(a_thread_exits_and_leaves_its_totals)
{
	pthread_t thread;
	uint64_t total;
	int fd;

	ASSERT_EQ(0, pthread_create(&thread, NULL, count_and_exit, &fd));
	pthread_join(thread, NULL);
	ASSERT_EQ(0, device_read(fd, &total, 1));
	EXPECT_GT(LOOP_ITERATIONS / 2, total - 2 * LOOP_ITERATIONS);
	EXPECT_TRUE(eventually(perf_counts()));
	EXPECT_EQ(-ESRCH, device_ioctl(fd, PMULAB_START, 0));
}

TEST_HARNESS_MAIN
