// SPDX-License-Identifier: GPL-2.0
/* For a guest whose PMU takes every setting and never counts. */
#include "testing.h"

TEST(the_library_gives_no_handle)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		EXPECT_EQ(NULL, pmulab_open("instructions"));
		EXPECT_EQ(EIO, errno);
		EXPECT_MESSAGE("count");
	}
}

TEST(the_module_names_the_cause_and_keeps_nothing)
{
	struct pmulab_event events[2] = {};
	struct pmulab_program request = device_request(PMULAB_SCOPE_THREAD, events, 2);
	long watchdog = setting_get(SETTING_WATCHDOG);

	device_loop_events(events);
	EXPECT_EQ(-EIO, device_start(&request));
	EXPECT_EQ(PMULAB_CAUSE_DEAD_PMU, request.refusal.cause);
	EXPECT_EQ(watchdog, setting_get(SETTING_WATCHDOG));
	EXPECT_FALSE(perf_is_locked_out());
	EXPECT_FALSE(may_rdpmc());
}

TEST_HARNESS_MAIN
