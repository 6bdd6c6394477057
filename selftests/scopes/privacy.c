// SPDX-License-Identifier: GPL-2.0
/* Who may run rdpmc, and that it never shows another user's counts. */
#include "scopes.h"

/* A count of a few thousand is the observer's own; the other user's are all above this. */
#define SECRET_LOOP 5000000
#define SECRET_LOOP_TEXT "5000000"

FIXTURE(grant){};

FIXTURE_SETUP(grant)
{
	REQUIRE(setting_get(SETTING_RDPMC) == 1, "sysfs rdpmc=1");
}

FIXTURE_TEARDOWN(grant)
{
}

static unsigned int cpus_allowing_rdpmc(void)
{
	unsigned int allowing = 0;

	for (int n = 0; n < 2; n++) {
		pin(n);
		allowing += may_rdpmc();
	}
	return allowing;
}

TEST_F(grant, lasts_from_the_first_context_to_the_last)
{
	struct pmulab_options no_rdpmc = { .flags = PMULAB_PROGRAM_NO_RDPMC };
	struct pmulab *first, *second;

	ASSERT_LE(0, device_open());
	first = loop_open(&no_rdpmc);
	ASSERT_OPEN(first);
	EXPECT_EQ(0, cpus_allowing_rdpmc());
	pmulab_close(first);

	first = loop_open(NULL);
	second = pmulab_open("cycles");
	ASSERT_OPEN(first);
	ASSERT_OPEN(second);
	EXPECT_EQ(2, cpus_allowing_rdpmc());
	pmulab_close(second);
	EXPECT_EQ(2, cpus_allowing_rdpmc());
	pmulab_close(first);
	EXPECT_EQ(0, cpus_allowing_rdpmc());
}

TEST_F(grant, is_no_other_processes)
{
	struct peer stranger, child;

	if (peer_fork(&stranger)) {
		peer_receive(&stranger);
		_exit(cpus_allowing_rdpmc());
	}
	ASSERT_OPEN(loop_open(NULL));
	EXPECT_EQ(2, cpus_allowing_rdpmc());
	peer_send(&stranger, 0);
	EXPECT_EQ(0, peer_wait(&stranger));

	if (peer_fork(&child))
		_exit(cpus_allowing_rdpmc());
	EXPECT_EQ(0, peer_wait(&child));
}

TEST_F(grant, does_not_survive_exec)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		ASSERT_OPEN(loop_open(NULL));
		_exit(execl(WORK, "work", "rdpmc", NULL));
	}
	EXPECT_EQ(0, peer_wait(&peer));
}

TEST_F(grant, is_not_part_of_a_command)
{
	ASSERT_OPEN(loop_open(&command_scope));
	EXPECT_EQ(0, cpus_allowing_rdpmc());
	EXPECT_EQ(0, RUN(WORK, "rdpmc"));
}

static void *spin_until_told(void *state)
{
	pin(1);
	__atomic_store_n((int *)state, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n((int *)state, __ATOMIC_SEQ_CST) == 1)
		;
	return may_rdpmc() ? state : NULL;
}

/* The sibling never leaves its CPU, so no switch of address space does the work. */
TEST_F(grant, is_taken_from_a_running_sibling)
{
	struct pmulab *p = loop_open(NULL);
	pthread_t sibling;
	void *allowed;
	int state = 0;

	ASSERT_OPEN(p);
	pin(0);
	ASSERT_EQ(0, pthread_create(&sibling, NULL, spin_until_told, &state));
	ASSERT_TRUE(eventually(__atomic_load_n(&state, __ATOMIC_SEQ_CST)));
	pmulab_close(p);
	__atomic_store_n(&state, 2, __ATOMIC_SEQ_CST);
	pthread_join(sibling, &allowed);
	EXPECT_EQ(NULL, allowed);
}

FIXTURE(users)
{
	const char *work;
};

FIXTURE_VARIANT(users)
{
	struct pmulab_options options; /* of the other user's context */
	bool observer_first;
	bool closes;
};

FIXTURE_VARIANT_ADD(users, thread){ .observer_first = true };
FIXTURE_VARIANT_ADD(users, earlier_thread){};
FIXTURE_VARIANT_ADD(users, closed_thread){ .closes = true };
FIXTURE_VARIANT_ADD(users, ungranted){ { .flags = PMULAB_PROGRAM_NO_RDPMC }, true, false };
FIXTURE_VARIANT_ADD(users, command){ { .scope = PMULAB_SCOPE_COMMAND }, true, false };
FIXTURE_VARIANT_ADD(users, earlier_command){ { .scope = PMULAB_SCOPE_COMMAND }, false, false };

FIXTURE_SETUP(users)
{
	REQUIRE_ROOT();
	REQUIRE(setting_get(SETTING_RDPMC) == 1, "sysfs rdpmc=1");
	self->work = share_with_users(0, 0755);
}

FIXTURE_TEARDOWN(users)
{
}

static uint64_t largest_in_sight(uint64_t counters)
{
	uint64_t largest = 0, value;

	for (counters &= PMULAB_GENERAL_MASK | PMULAB_FIXED_MASK; counters;
	     counters &= counters - 1) {
		unsigned int counter = __builtin_ctzll(counters);
		uint32_t index = counter < 32 ? counter : 1 << 30 | (counter - 32);

		if (try_rdpmc(index, &value) && value > largest)
			largest = value;
	}
	return largest;
}

/* A stopped context on a low counter, which the other user's events leave alone, has a grant. */
static struct pmulab *open_observer(void)
{
	struct pmulab_encoding event = raw_encoding(NULL, CONFIG_INSTRUCTIONS, 0x3, 0);
	struct pmulab_options options = { .flags = PMULAB_PROGRAM_STOPPED };

	return pmulab_open_raw(&event, 1, &options);
}

TEST_F(users, see_nothing_of_each_other)
{
	uint64_t counters = device_free_counters();
	struct pmulab *observer = NULL;
	struct peer peer;

	pin(0);
	if (peer_fork(&peer)) {
		struct pmulab *p;

		become_user(SECOND_USER);
		peer_receive(&peer);
		p = pmulab_open_with("instructions,branches", &variant->options);
		ASSERT_OPEN(p);
		if (variant->options.scope == PMULAB_SCOPE_COMMAND)
			RUN(self->work, "loop", SECRET_LOOP_TEXT);
		else
			loop_run(SECRET_LOOP);
		if (variant->closes)
			pmulab_close(p);
		peer_yield(&peer);
		PEER_EXIT();
	}

	/* The opener runs on another CPU, so its own switch does not clean this one. */
	become_user(FIRST_USER);
	pin(1);
	if (variant->observer_first)
		observer = open_observer();
	peer_yield(&peer);
	observer = observer ?: open_observer();
	ASSERT_OPEN(observer);
	pin(0);
	EXPECT_TRUE(may_rdpmc());
	EXPECT_GT(SECRET_LOOP, largest_in_sight(counters));
	peer_send(&peer, 0);
	EXPECT_EQ(0, peer_wait(&peer));
}

TEST_F(grant, of_another_user_refuses_a_cpu_scope)
{
	struct pmulab_event event = device_event(1, CONFIG_INSTRUCTIONS, PMULAB_USER);
	struct pmulab_program request = device_request(PMULAB_SCOPE_CPU, &event, 1);
	struct peer peer;

	REQUIRE_ROOT();
	delegate_device();
	if (peer_fork(&peer)) {
		struct pmulab *p;

		become_user(FIRST_USER);
		p = loop_open(NULL);
		ASSERT_OPEN(p);
		peer_yield(&peer);
		EXPECT_LOOP(p);
		pmulab_close(p);
		PEER_EXIT();
	}
	peer_receive(&peer);
	EXPECT_EQ(-EBUSY, device_start(&request));
	EXPECT_EQ(PMULAB_CAUSE_PRIVACY, request.refusal.cause);
	EXPECT_EQ((uint32_t)peer.pid, request.refusal.holder_pid);
	EXPECT_EQ(FIRST_USER, request.refusal.holder_uid);
	EXPECT_EQ(NULL, open_on_cpu(0));
	EXPECT_MESSAGE("rdpmc");

	peer_send(&peer, 0);
	EXPECT_EQ(0, peer_wait(&peer));
	ASSERT_OPEN(open_on_cpu(0));
}

TEST_F(grant, is_withheld_beside_another_users_cpu_scope)
{
	struct peer peer;

	REQUIRE_ROOT();
	delegate_device();
	ASSERT_OPEN(open_on_cpu(0));
	if (peer_fork(&peer)) {
		struct pmulab *p;

		become_user(FIRST_USER);
		p = loop_open(NULL);
		ASSERT_OPEN(p);
		EXPECT_FALSE(pmulab_direct(p));
		EXPECT_EQ(0, cpus_allowing_rdpmc());
		EXPECT_LOOP(p);
		PEER_EXIT();
	}
	EXPECT_EQ(0, peer_wait(&peer));
}

TEST_HARNESS_MAIN
