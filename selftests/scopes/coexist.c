// SPDX-License-Identifier: GPL-2.0
/* Each pairing of contexts in the table of docs/lab-box.md. */
#include <sys/prctl.h>

#include "scopes.h"

#define HOLDER "the-holder"

FIXTURE(pair){};

FIXTURE_SETUP(pair)
{
	REQUIRE(__builtin_popcount(device_free_counters()) >= 4, "four general counters");
}

FIXTURE_TEARDOWN(pair)
{
}

/* Take every general counter that the scope is offered. */
static struct pmulab *open_greedily(const struct pmulab_options *options)
{
	struct pmulab_encoding events[PMULAB_MAX_EVENTS], pair[2];
	unsigned int n = __builtin_popcount(device_free_counters());

	loop_events(pair, PMULAB_USER);
	for (unsigned int i = 0; i < n; i++)
		events[i] = pair[i % 2];
	return pmulab_open_raw(events, n, options);
}

/* Whether the last open was refused in the name of that process */
static bool refused_for(pid_t holder)
{
	bool busy = errno == EBUSY;
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", holder);
	return message_has(HOLDER) && message_has(pid) && busy;
}

TEST_F(pair, two_handles_in_a_thread)
{
	struct pmulab *first = loop_open(NULL), *second = loop_open(NULL);

	ASSERT_OPEN(first);
	ASSERT_OPEN(second);
	for (int n = 0; n < 2; n++) {
		pin(n);
		EXPECT_LOOP(first);
		EXPECT_LOOP(second);
	}
	ASSERT_OK(pmulab_stop(first));
	ASSERT_OK(pmulab_reset(first));
	EXPECT_LOOP(second);
	ASSERT_OK(pmulab_start(first));
	pmulab_close(second);
	EXPECT_LOOP(first);
}

TEST_F(pair, fixed_counters_are_shared_out_too)
{
	struct pmulab *first, *second;

	REQUIRE(device_free_counters() & PMULAB_FIXED_MASK, "fixed counters");
	first = pmulab_open("instructions,branches");
	second = pmulab_open("instructions,branches,cycles");
	ASSERT_OPEN(first);
	ASSERT_OPEN(second);
	EXPECT_NE(pmulab_event_counter(first, 0), pmulab_event_counter(second, 0));
	EXPECT_LOOP(second);
	pmulab_close(second);
	EXPECT_LOOP(first);
}

TEST_F(pair, the_later_is_refused_when_counters_run_out)
{
	struct pmulab_event event = device_event(0, CONFIG_INSTRUCTIONS, PMULAB_USER);
	struct pmulab_program request = device_request(PMULAB_SCOPE_THREAD, &event, 1);
	struct pmulab *first;

	prctl(PR_SET_NAME, HOLDER);
	first = open_greedily(NULL);
	ASSERT_OPEN(first);
	EXPECT_EQ(NULL, loop_open(NULL));
	EXPECT_TRUE(refused_for(getpid()));

	EXPECT_EQ(-EBUSY, device_start(&request));
	EXPECT_EQ(PMULAB_CAUSE_CONTEXT, request.refusal.cause);
	EXPECT_NE(0, request.refusal.busy & 1);
	EXPECT_EQ((uint32_t)getpid(), request.refusal.holder_pid);
	EXPECT_EQ(getuid(), request.refusal.holder_uid);
	EXPECT_EQ(PMULAB_SCOPE_THREAD, request.refusal.holder_scope);

	EXPECT_LOOP(first);
	pmulab_close(first);
	ASSERT_OPEN(loop_open(NULL));
}

/* A set that is not selected must still find its counters free. */
TEST_F(pair, counters_of_every_set_are_held)
{
	struct pmulab_event events[] = {
		device_event(0, CONFIG_INSTRUCTIONS, PMULAB_USER),
		device_event(1, CONFIG_INSTRUCTIONS, PMULAB_USER),
	};
	struct pmulab_program both = device_request(PMULAB_SCOPE_THREAD, events, 2);

	events[1].set = 1;
	both.flags = PMULAB_PROGRAM_STOPPED;
	ASSERT_LE(0, device_start(&both));
	EXPECT_EQ(0, device_free_counters() & 3);
}

TEST_F(pair, an_event_that_must_be_alone)
{
	struct pmulab_encoding loner = raw_encoding("loner", CONFIG_INSTRUCTIONS,
						    PMULAB_GENERAL_MASK, PMULAB_ALONE);
	struct pmulab *first = pmulab_open_raw(&loner, 1, NULL);

	ASSERT_OPEN(first);
	EXPECT_EQ(NULL, loop_open(NULL));
	EXPECT_EQ(EBUSY, errno);
	pmulab_close(first);

	ASSERT_OPEN(loop_open(NULL));
	EXPECT_EQ(NULL, pmulab_open_raw(&loner, 1, NULL));
	EXPECT_EQ(EBUSY, errno);
}

TEST_F(pair, a_thread_under_a_command)
{
	struct pmulab *p = loop_open(&command_scope);
	uint64_t total;

	ASSERT_OPEN(p);
	EXPECT_EQ(0, RUN(WORK, "count"));
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_LE(20 * LOOP_ITERATIONS, total);
}

TEST_F(pair, a_thread_under_a_command_that_left_no_room)
{
	prctl(PR_SET_NAME, HOLDER);
	ASSERT_OPEN(open_greedily(&command_scope));
	EXPECT_EQ(1, RUN(WORK, "count"));
}

/* The launcher is no part of its command, so they never meet on a CPU. */
TEST_F(pair, a_command_and_its_launcher_each_have_every_counter)
{
	struct pmulab *command = open_greedily(&command_scope), *thread = open_greedily(NULL);
	uint64_t before, after, total;

	ASSERT_OPEN(command);
	ASSERT_OPEN(thread);
	pin(0);
	ASSERT_OK(pmulab_read(thread, &before, 1));
	EXPECT_EQ(0, RUN(WORK, "loop", "5000000"));
	ASSERT_OK(pmulab_read(thread, &after, 1));
	loop_run(5000000);
	ASSERT_OK(pmulab_read(command, &total, 1));
	EXPECT_GT(1000000, after - before);
	EXPECT_GT(1000000, total - 10000000);
}

TEST_F(pair, two_commands_count_the_same)
{
	struct pmulab *first = loop_open(&command_scope), *second = loop_open(&command_scope);
	uint64_t totals[2];

	ASSERT_OPEN(first);
	ASSERT_OPEN(second);
	EXPECT_EQ(0, RUN(WORK, "loop", "100000"));
	ASSERT_OK(pmulab_read(first, &totals[0], 1));
	ASSERT_OK(pmulab_read(second, &totals[1], 1));
	EXPECT_LT(200000, totals[0]);
	EXPECT_COUNT(totals[0], totals[1]);
}

TEST_F(pair, a_cpu_with_a_thread_in_either_order)
{
	REQUIRE_ROOT();
	for (int cpu_first = 0; cpu_first < 2; cpu_first++) {
		struct pmulab *cpu = cpu_first ? open_on_cpu(0) : NULL;
		struct pmulab *thread = loop_open(NULL);
		uint64_t before, after;

		cpu = cpu ?: open_on_cpu(0);
		ASSERT_OPEN(cpu);
		ASSERT_OPEN(thread);
		ASSERT_OK(pmulab_read(cpu, &before, 1));
		for (int n = 0; n < 6; n++) {
			pin(n % 2);
			EXPECT_LOOP(thread);
			usleep(1000);
		}
		pmulab_close(thread);
		pin(0);
		loop_run(LOOP_ITERATIONS);
		ASSERT_OK(pmulab_read(cpu, &after, 1));
		EXPECT_LE(4 * 2 * LOOP_ITERATIONS, after - before);
		pmulab_close(cpu);
	}
}

TEST_F(pair, a_cpu_and_a_thread_hold_counters_against_each_other)
{
	struct pmulab_options on_cpu = { .scope = PMULAB_SCOPE_CPU, .target = nth_cpu(1) };
	struct peer peer;

	REQUIRE_ROOT();
	if (peer_fork(&peer)) {
		struct pmulab *p;

		prctl(PR_SET_NAME, HOLDER);
		p = open_greedily(NULL);
		ASSERT_OPEN(p);
		peer_yield(&peer);
		pmulab_close(p);
		ASSERT_OPEN(open_greedily(&on_cpu));
		peer_yield(&peer);
		PEER_EXIT();
	}
	peer_receive(&peer);
	EXPECT_EQ(NULL, open_on_cpu(0));
	EXPECT_TRUE(refused_for(peer.pid));

	peer_yield(&peer);
	EXPECT_EQ(NULL, loop_open(NULL));
	EXPECT_TRUE(refused_for(peer.pid));
	EXPECT_EQ(NULL, open_on_cpu(1));
	EXPECT_TRUE(refused_for(peer.pid));
	EXPECT_EQ(nr_cpus() > 1, !!open_on_cpu(0));
	peer_send(&peer, 0);
	EXPECT_EQ(0, peer_wait(&peer));
}

TEST_F(pair, two_scopes_on_one_cpu)
{
	struct pmulab *first, *second;
	uint64_t before, after;

	REQUIRE_ROOT();
	first = open_on_cpu(0);
	second = open_on_cpu(0);
	ASSERT_OPEN(first);
	ASSERT_OPEN(second);
	pin(0);
	ASSERT_OK(pmulab_read(second, &before, 1));
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(first, &after, 1));
	EXPECT_LE(2 * LOOP_ITERATIONS, after);
	pmulab_close(first);
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(second, &after, 1));
	EXPECT_LE(4 * LOOP_ITERATIONS, after - before);
}

/* They take turns on one CPU, in the middle of each other's measurements. */
TEST_F(pair, two_users_each_have_every_counter)
{
	uint64_t before, after;
	struct peer peer;
	struct pmulab *p;
	bool child;

	REQUIRE_ROOT();
	delegate_device();
	pin(0);
	child = peer_fork(&peer);
	become_user(child ? SECOND_USER : FIRST_USER);
	p = open_greedily(NULL);
	ASSERT_OPEN(p);
	if (child)
		peer_receive(&peer);
	for (int turn = 0; turn < 10; turn++) {
		EXPECT_LOOP(p);
		ASSERT_OK(pmulab_read(p, &before, 1));
		peer_yield(&peer);
		ASSERT_OK(pmulab_read(p, &after, 1));
		EXPECT_GT(10000, after - before);
	}
	if (child)
		PEER_EXIT();
	peer_send(&peer, 0);
	EXPECT_EQ(0, peer_wait(&peer));
}

TEST_HARNESS_MAIN
