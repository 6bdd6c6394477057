// SPDX-License-Identifier: GPL-2.0
/* The command scope: everything that a thread starts, from its exec. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "scopes.h"

FIXTURE(command){};

FIXTURE_SETUP(command)
{
	REQUIRE(personality(ADDR_NO_RANDOMIZE) != -1, "fixed addresses");
}

FIXTURE_TEARDOWN(command)
{
}

/* Its user instructions as perf counts them */
static uint64_t perf_count_of(const char *job, const char *argument)
{
	int fd = perf_open_command(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PMULAB_USER);
	uint64_t count;

	if (fd < 0 || RUN(WORK, job, argument))
		errx(1, "perf cannot count the workload");
	count = perf_read(fd);
	close(fd);
	return count;
}

TEST_F_TIMEOUT(command, equals_perf_on_a_tree_of_600_threads, 120)
{
	uint64_t expected = perf_count_of("tree", NULL), totals[2];
	struct pmulab *p = loop_open(&command_scope);

	ASSERT_OPEN(p);
	ASSERT_EQ(0, RUN(WORK, "tree"));
	ASSERT_OK(pmulab_read(p, totals, 2));
	EXPECT_LT(600 * 2 * 10000, expected);
	EXPECT_NEAR(expected, totals[0], command_bound(expected));
	EXPECT_EQ(0, pmulab_live_tasks(p));
}

/* waitpid() can return while the child is still on another CPU. */
TEST_F_TIMEOUT(command, totals_are_complete_once_it_is_reaped, 120)
{
	uint64_t expected = perf_count_of("loop", "1000"), before = 0, total;
	struct pmulab *p = loop_open(&command_scope);

	ASSERT_OPEN(p);
	for (int run = 0; run < 20; run++) {
		pid_t pid;

		pin(1);
		pid = spawn((const char *const[]){ WORK, "loop", "1000", NULL });
		pin(0);
		while (!waitpid(pid, NULL, WNOHANG))
			;
		ASSERT_OK(pmulab_read(p, &total, 1));
		EXPECT_NEAR(expected, total - before, command_bound(expected));
		EXPECT_EQ(0, pmulab_live_tasks(p));
		before = total;
	}
}

TEST_F(command, starts_at_exec)
{
	uint64_t expected = perf_count_of("loop", "1000"), total;
	char *argv[4] = { (char *)WORK, "loop", "1000", NULL };
	struct pmulab *p = loop_open(&command_scope);
	struct peer peer;
	pid_t pid;

	ASSERT_OPEN(p);
	loop_run(LOOP_ITERATIONS);
	if (peer_fork(&peer)) {
		loop_run(LOOP_ITERATIONS);
		execl("/no/such/program", "", NULL);
		peer_yield(&peer);
		_exit(execv(argv[0], argv));
	}
	peer_receive(&peer);
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_EQ(0, total);
	peer_send(&peer, 0);
	ASSERT_EQ(0, peer_wait(&peer));
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_NEAR(expected, total, command_bound(expected));

	/* This one shares the launcher's memory until its exec. */
	ASSERT_OK(pmulab_reset(p));
	ASSERT_EQ(0, posix_spawn(&pid, argv[0], NULL, NULL, argv, environ));
	ASSERT_EQ(0, reap(pid));
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_NEAR(expected, total, command_bound(expected));
}

static void *run_work(void *status)
{
	*(int *)status = RUN(WORK, "loop", "1000");
	return NULL;
}

TEST_F(command, leaves_out_what_others_start)
{
	struct pmulab *p;
	pthread_t thread;
	struct peer peer;
	uint64_t total;
	int status;

	if (peer_fork(&peer)) {
		peer_receive(&peer);
		_exit(RUN(WORK, "loop", "1000"));
	}
	p = loop_open(&command_scope);
	ASSERT_OPEN(p);
	peer_send(&peer, 0);
	EXPECT_EQ(0, peer_wait(&peer));
	ASSERT_EQ(0, pthread_create(&thread, NULL, run_work, &status));
	pthread_join(thread, NULL);
	EXPECT_EQ(0, status);
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_EQ(0, total);
}

/* Leave an orphan that loops and exits once the returned descriptor is closed. */
static int leave_orphan(void)
{
	int ends[2];

	if (prctl(PR_SET_CHILD_SUBREAPER, 1) || pipe2(ends, O_CLOEXEC) ||
	    dup2(ends[0], STDIN_FILENO) < 0 || RUN(WORK, "linger"))
		err(1, "starting the workload");
	return ends[1];
}

TEST_F(command, follows_a_child_that_outlives_it)
{
	struct pmulab *p = loop_open(&command_scope);
	uint64_t before, after;
	int release;

	ASSERT_OPEN(p);
	release = leave_orphan();
	EXPECT_EQ(1, pmulab_live_tasks(p));
	ASSERT_OK(pmulab_read(p, &before, 1));
	close(release);
	ASSERT_LT(0, wait(NULL));
	ASSERT_OK(pmulab_read(p, &after, 1));
	EXPECT_LE(2 * LOOP_ITERATIONS, after - before);
	EXPECT_EQ(0, pmulab_live_tasks(p));
}

TEST_F(command, lets_go_of_live_tasks_at_close)
{
	struct pmulab *p = loop_open(&command_scope);
	int release, status;

	ASSERT_OPEN(p);
	release = leave_orphan();
	pmulab_close(p);
	EXPECT_TRUE(perf_counts());
	close(release);
	ASSERT_LT(0, wait(&status));
	EXPECT_EQ(0, status);
}

TEST_F(command, is_read_stopped_and_started_while_it_runs)
{
	struct pmulab *p = loop_open(&command_scope);
	uint64_t stopped, total;
	pid_t pid;

	ASSERT_OPEN(p);
	pin(1);
	pid = spawn((const char *const[]){ WORK, "loop", "4000000000", NULL });
	pin(0);
	EXPECT_TRUE(eventually(!pmulab_read(p, &total, 1) && total > 2000000));

	ASSERT_OK(pmulab_stop(p));
	ASSERT_OK(pmulab_read(p, &stopped, 1));
	usleep(20000);
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_EQ(stopped, total);

	ASSERT_OK(pmulab_reset(p));
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_EQ(0, total);

	ASSERT_OK(pmulab_start(p));
	EXPECT_TRUE(eventually(!pmulab_read(p, &total, 1) && total));
	stopped = total;
	kill(pid, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(pid));
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_LE(stopped, total);
}

FIXTURE(protected){};

FIXTURE_VARIANT(protected)
{
	mode_t mode;
};

FIXTURE_VARIANT_ADD(protected, setuid){ 04755 };
FIXTURE_VARIANT_ADD(protected, setgid){ 02755 };
FIXTURE_VARIANT_ADD(protected, unreadable){ 0711 };

FIXTURE_SETUP(protected)
{
	REQUIRE_ROOT();
}

FIXTURE_TEARDOWN(protected)
{
}

TEST_F(protected, program_stops_the_count_and_says_so)
{
	const char *work = share_with_users(SECOND_USER, variant->mode);
	struct pmulab_count count;
	struct pmulab *p;
	uint64_t total;

	become_user(FIRST_USER);
	p = loop_open(&command_scope);
	ASSERT_OPEN(p);
	ASSERT_EQ(0, RUN(work, "loop", "1000"));
	ASSERT_OK(pmulab_read_detail(p, &count, 1));
	EXPECT_EQ(0, count.value);
	EXPECT_EQ(PMULAB_GAP_SETUID, count.gaps);
	EXPECT_EQ(-ENODATA, pmulab_read(p, &total, 1));
	EXPECT_MESSAGE("setuid");

	/* For all that the module knows, the program or a child of it is still running. */
	ASSERT_OK(pmulab_reset(p));
	EXPECT_EQ(-ENODATA, pmulab_read(p, &total, 1));

	/* The same from a task that was being counted */
	pmulab_close(p);
	p = loop_open(&command_scope);
	ASSERT_OPEN(p);
	ASSERT_EQ(0, RUN("env", work, "loop", "10000000"));
	ASSERT_OK(pmulab_read_detail(p, &count, 1));
	EXPECT_LT(0, count.value);
	EXPECT_GT(10000000, count.value);
	EXPECT_EQ(PMULAB_GAP_SETUID, count.gaps);
}

TEST_HARNESS_MAIN
