// SPDX-License-Identifier: GPL-2.0
/* What cannot be counted gets a message with the cause and the cure, and no handle. */
#include <dirent.h>

#include "testing.h"

TEST(no_permission)
{
	REQUIRE_ROOT();
	become_user(FIRST_USER);
	EXPECT_EQ(NULL, loop_open(NULL));
	EXPECT_EQ(EACCES, errno);
	EXPECT_MESSAGE(PMULAB_DEVICE);
	EXPECT_MESSAGE("group");
}

TEST(unknown_event)
{
	EXPECT_EQ(NULL, pmulab_open("instructions,brunches"));
	EXPECT_MESSAGE("brunches");
	EXPECT_MESSAGE("branches");
}

TEST(reserved_bit)
{
	struct pmulab_encoding event = raw_encoding("interrupting", 0x1000c0, 1, 0);

	EXPECT_EQ(NULL, pmulab_open_raw(&event, 1, NULL));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_MESSAGE("interrupting");
}

TEST(no_events)
{
	EXPECT_EQ(NULL, pmulab_open_raw(NULL, 0, NULL));
	EXPECT_EQ(EINVAL, errno);
}

TEST(too_many_events)
{
	unsigned int n = __builtin_popcount(device_caps().core[0].counters & PMULAB_GENERAL_MASK);
	struct pmulab_encoding events[PMULAB_MAX_EVENTS + 1];

	for (unsigned int i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = raw_encoding("branches", config_branches(), PMULAB_GENERAL_MASK, 0);
	EXPECT_EQ(NULL, pmulab_open_raw(events, n + 1, NULL));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_MESSAGE("counters");
	EXPECT_EQ(NULL, pmulab_open_raw(events, ARRAY_SIZE(events), NULL));
	EXPECT_TRUE(perf_counts());
}

TEST(limited_events_work_in_either_order)
{
	for (int limited = 0; limited < 2; limited++) {
		struct pmulab_encoding events[2];
		struct pmulab *p;

		events[0] = raw_encoding("one", CONFIG_INSTRUCTIONS, limited ? 3 : 2, 0);
		events[1] = raw_encoding("other", config_branches(), limited ? 2 : 3, 0);
		p = pmulab_open_raw(events, 2, NULL);
		ASSERT_OPEN(p);
		EXPECT_EQ(PMULAB_GENERAL(1), pmulab_event_counter(p, limited));
		EXPECT_LOOP(p);
		pmulab_close(p);
	}
}

TEST(a_clash_is_named)
{
	struct pmulab_encoding events[] = {
		raw_encoding("left", CONFIG_INSTRUCTIONS, 1, 0),
		raw_encoding("bystander", CONFIG_INSTRUCTIONS, PMULAB_GENERAL_MASK, 0),
		raw_encoding("right", config_branches(), 1, 0),
	};

	EXPECT_EQ(NULL, pmulab_open_raw(events, 3, NULL));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_MESSAGE("left");
	EXPECT_MESSAGE("right");
	EXPECT_EQ(NULL, strstr(pmulab_error(), "bystander"));
}

static int nr_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int n = 0;

	while (readdir(directory))
		n++;
	closedir(directory);
	return n;
}

static int nr_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	int n = 0, c;

	while ((c = getc(maps)) != EOF)
		n += c == '\n';
	fclose(maps);
	return n;
}

TEST(nothing_is_left_open)
{
	struct pmulab_encoding reserved = raw_encoding(NULL, 0x1000c0, 1, 0);
	int descriptors = 0, mappings = 0;

	/* The first round sets up what is kept: the heap, and the page for forked children. */
	for (int round = 0; round < 4; round++) {
		struct pmulab *p = loop_open(NULL);

		ASSERT_OPEN(p);
		EXPECT_EQ(NULL, pmulab_open_raw(&reserved, 1, NULL));
		pmulab_close(p);
		pmulab_close(NULL);
		descriptors = descriptors ?: nr_descriptors();
		mappings = mappings ?: nr_mappings();
	}
	EXPECT_EQ(descriptors, nr_descriptors());
	EXPECT_EQ(mappings, nr_mappings());
}

TEST_HARNESS_MAIN
