// SPDX-License-Identifier: GPL-2.0
/* Load, count and unload, over and over, with the owner ending in each way in turn. */
#include "aftermath.h"

#define CYCLES 6
#define SOAK_CYCLES 1000

TEST_F_TIMEOUT(stress, reload, STRESS_TIMEOUT)
{
	REQUIRE_ROOT();
	for (int cycle = 0; cycle < (soaking() ? SOAK_CYCLES : CYCLES); cycle++) {
		struct pmulab_options options = { .scope = cycle % 3 };
		struct peer peer;

		if (peer_fork(&peer)) {
			struct pmulab *p = loop_open(NULL);

			ASSERT_OPEN(p);
			EXPECT_LOOP(p);
			ASSERT_OPEN(loop_open(&options));
			peer_send(&peer, _metadata->exit_code);
			if (cycle % 2)
				pause();
			PEER_EXIT();
		}
		ASSERT_EQ(0, peer_receive(&peer));
		peer_kill(&peer);
		ASSERT_EQ(0, module_unload());
		ASSERT_EQ(0, module_load(""));
	}
}

TEST_HARNESS_MAIN
