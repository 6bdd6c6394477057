// SPDX-License-Identifier: GPL-2.0
/* What one user can take: contexts are limited, and their memory is charged. */
#include "scopes.h"

#define MAX_USER_CONTEXTS "/sys/module/pmulab/parameters/max_user_contexts"

TEST(contexts_are_limited_for_each_user)
{
	struct peer peer;
	int fd = -1;

	REQUIRE_ROOT();
	ASSERT_EQ(0, setting_set(MAX_USER_CONTEXTS, 5));
	delegate_device();
	if (peer_fork(&peer)) {
		become_user(SECOND_USER);
		peer_receive(&peer);
		_exit(device_open() < 0);
	}

	become_user(FIRST_USER);
	for (int i = 0; i < 5; i++) {
		fd = device_open();
		ASSERT_LE(0, fd);
	}
	EXPECT_EQ(-EDQUOT, device_open());
	EXPECT_EQ(NULL, loop_open(NULL));
	EXPECT_EQ(EDQUOT, errno);
	EXPECT_MESSAGE("max_user_contexts");

	peer_send(&peer, 0);
	EXPECT_EQ(0, peer_wait(&peer));

	close(fd);
	for (int i = 0; i < 3; i++) {
		struct pmulab *p = loop_open(NULL);

		ASSERT_OPEN(p);
		pmulab_close(p);
	}
}

#define CGROUPS "/dev/shm"
#define CGROUP CGROUPS "/pmulab-test"
#define NR_CONTEXTS 200

TEST(memory_is_charged_to_the_caller)
{
	struct pmulab_event events[PMULAB_MAX_SETS];
	struct pmulab_program request;
	struct peer peer;

	REQUIRE_ROOT();
	unshare_mounts();
	REQUIRE(!mount("none", CGROUPS, "cgroup2", 0, NULL) &&
			!write_text(CGROUPS "/cgroup.subtree_control", "+memory"),
		"the memory controller");
	mkdir(CGROUP, 0755);

	for (int set = 0; set < PMULAB_MAX_SETS; set++) {
		events[set] = device_event(0, CONFIG_INSTRUCTIONS, PMULAB_USER);
		events[set].set = set;
	}
	request = device_request(PMULAB_SCOPE_THREAD, events, PMULAB_MAX_SETS);
	if (peer_fork(&peer)) {
		struct pmulab_program claim = device_request(PMULAB_SCOPE_CLAIM, NULL, 0);
		long before;

		ASSERT_LE(0, device_start(&claim));
		ASSERT_EQ(0, write_text(CGROUP "/cgroup.procs", "0"));
		before = setting_get(CGROUP "/memory.current");
		for (int i = 0; i < NR_CONTEXTS; i++) {
			int fd = device_start(&request);

			ASSERT_LE(0, fd);
			ASSERT_EQ(0, device_ioctl(fd, PMULAB_END, 0));
		}
		/* At the least, a page and each set's totals and times */
		EXPECT_LE(NR_CONTEXTS * (4096 + PMULAB_MAX_SETS * 64),
			  setting_get(CGROUP "/memory.current") - before);
		PEER_EXIT();
	}
	EXPECT_EQ(0, peer_wait(&peer));
	EXPECT_TRUE(eventually(!rmdir(CGROUP)));
}

TEST_HARNESS_MAIN
