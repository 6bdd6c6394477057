// SPDX-License-Identifier: GPL-2.0
/* Who may count what. */
#include <linux/capability.h>
#include <sched.h>

#include "scopes.h"

FIXTURE(policy)
{
	const char *work;
};

FIXTURE_SETUP(policy)
{
	REQUIRE_ROOT();
	self->work = share_with_users(0, 0755);
}

FIXTURE_TEARDOWN(policy)
{
}

TEST(the_node_is_roots_alone)
{
	struct stat node;

	ASSERT_EQ(0, stat(PMULAB_DEVICE, &node));
	REQUIRE(!node.st_gid, "a node that udev has not delegated");
	EXPECT_EQ(0, node.st_uid);
	EXPECT_EQ(S_IFCHR | 0600, node.st_mode);
}

TEST_F(policy, a_delegated_user_counts_its_own_tasks)
{
	struct pmulab *thread, *command;
	uint64_t total;

	become_user(FIRST_USER);
	thread = loop_open(NULL);
	ASSERT_OPEN(thread);
	EXPECT_LOOP(thread);
	pmulab_close(thread);

	command = loop_open(&command_scope);
	ASSERT_OPEN(command);
	EXPECT_EQ(0, RUN(self->work, "loop", "100000"));
	ASSERT_OK(pmulab_read(command, &total, 1));
	EXPECT_LT(200000, total);
}

static bool needs_privilege(unsigned int scope, struct pmulab_event event)
{
	struct pmulab_program request = device_request(scope, &event, 1);
	int fd = device_start(&request);

	if (fd >= 0)
		close(fd);
	return fd == -EACCES && request.refusal.cause == PMULAB_CAUSE_PRIVILEGE;
}

/* Bit i is set if the ith of the things that need CAP_PERFMON is refused for the lack of it. */
static unsigned int refusals(void)
{
	struct pmulab_event user = device_event(0, CONFIG_INSTRUCTIONS, PMULAB_USER);
	struct pmulab_event kernel = device_event(0, CONFIG_INSTRUCTIONS, PMULAB_KERNEL);
	struct pmulab_event both = device_event(0, CONFIG_INSTRUCTIONS, PMULAB_MODES);

	return needs_privilege(PMULAB_SCOPE_THREAD, kernel) |
	       needs_privilege(PMULAB_SCOPE_THREAD, both) << 1 |
	       needs_privilege(PMULAB_SCOPE_COMMAND, both) << 2 |
	       needs_privilege(PMULAB_SCOPE_CPU, user) << 3 |
	       needs_privilege(PMULAB_SCOPE_PACKAGE, device_event(0, 0, 0)) << 4;
}

#define ALL_REFUSED 0x1f

TEST_F(policy, the_rest_needs_cap_perfmon)
{
	become_user(FIRST_USER);
	EXPECT_EQ(ALL_REFUSED, refusals());
	EXPECT_EQ(NULL, pmulab_open("instructions:k"));
	EXPECT_EQ(EACCES, errno);
	EXPECT_MESSAGE("CAP_PERFMON");
	EXPECT_EQ(NULL, open_on_cpu(0));
	EXPECT_MESSAGE("CAP_PERFMON");
}

TEST_F(policy, any_thread_needs_cap_perfmon)
{
	uint64_t config = CONFIG_INSTRUCTIONS | PMULAB_CONFIG_ANY_THREAD;

	REQUIRE(device_caps().core[0].config_mask & PMULAB_CONFIG_ANY_THREAD, "AnyThread");
	EXPECT_FALSE(needs_privilege(PMULAB_SCOPE_THREAD, device_event(0, config, PMULAB_USER)));
	become_user(FIRST_USER);
	EXPECT_TRUE(needs_privilege(PMULAB_SCOPE_THREAD, device_event(0, config, PMULAB_USER)));
	EXPECT_TRUE(needs_privilege(PMULAB_SCOPE_THREAD,
				    device_event(PMULAB_FIXED(0), PMULAB_CONFIG_ANY_THREAD,
						 PMULAB_USER)));
}

TEST_F(policy, cap_perfmon_is_enough)
{
	become_user_with(FIRST_USER, CAP_PERFMON);
	EXPECT_EQ(0, refusals());
	ASSERT_OPEN(open_on_cpu(0));
}

TEST_F(policy, a_user_namespace_gives_no_privilege)
{
	become_user(FIRST_USER);
	REQUIRE(!unshare(CLONE_NEWUSER), "user namespaces");
	EXPECT_EQ(ALL_REFUSED, refusals());
}

TEST_F(policy, a_descriptor_from_root_gives_no_privilege)
{
	struct pmulab_event kernel = device_event(0, CONFIG_INSTRUCTIONS, PMULAB_KERNEL);
	struct pmulab_program request = device_request(PMULAB_SCOPE_THREAD, &kernel, 1);
	int fd = device_open();

	become_user(FIRST_USER);
	EXPECT_EQ(-EACCES, device_call(fd, PMULAB_PROGRAM, &request));
}

TEST_F(policy, a_holder_in_another_pid_namespace_is_out_of_sight)
{
	struct pmulab_event event = device_event(0, CONFIG_INSTRUCTIONS, PMULAB_USER);
	struct pmulab_program holder = device_request(PMULAB_SCOPE_CPU, &event, 1);
	struct pmulab_program later = device_request(PMULAB_SCOPE_THREAD, &event, 1);
	struct peer peer;

	ASSERT_LE(0, device_start(&holder));
	REQUIRE(!unshare(CLONE_NEWPID), "PID namespaces");
	if (peer_fork(&peer)) {
		EXPECT_EQ(-EBUSY, device_start(&later));
		EXPECT_EQ(PMULAB_SCOPE_CPU, later.refusal.holder_scope);
		EXPECT_EQ(0, later.refusal.holder_pid);
		PEER_EXIT();
	}
	EXPECT_EQ(0, peer_wait(&peer));
}

TEST_HARNESS_MAIN
