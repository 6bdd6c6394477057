/* SPDX-License-Identifier: GPL-2.0 */
/* The harness, every helper, and the assertions that tests of counts share. */
#ifndef SELFTESTS_LIB_TESTING_H
#define SELFTESTS_LIB_TESTING_H

#include <errno.h>
#include <pmulab.h>
#include <string.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "bounds.h"
#include "cpus.h"
#include "device.h"
#include "loop.h"
#include "machine.h"
#include "peer.h"
#include "reference.h"
#include "settings.h"
#include "users.h"
#include "vm/model.h"

#define REQUIRE(condition, what)                        \
	do {                                            \
		if (!(condition))                       \
			SKIP(return, "needs %s", what); \
	} while (0)

#define REQUIRE_ROOT() REQUIRE(!geteuid(), "root")
#define REQUIRE_MODEL() REQUIRE(model_present(), "the emulated PMU")
#define REQUIRE_TWO_CPUS() REQUIRE(nr_cpus() > 1, "two CPUs")

/* Like the harness's own, these may be followed by a block to run on failure. */
#define EXPECT_NEAR(expected, seen, bound) EXPECT_TRUE(is_near(expected, seen, bound))

/* For instructions and branches: see count_bound(). */
#define EXPECT_COUNT(expected, seen) EXPECT_TRUE(count_matches(expected, seen))

/* For cycles and their like: see timing_bound(). */
#define EXPECT_TIMING(expected, seen) EXPECT_TRUE(timing_matches(expected, seen))

#define EXPECT_MESSAGE(words) EXPECT_TRUE(message_has(words))
#define ASSERT_OPEN(handle) ASSERT_TRUE(library_agreed(!!(handle)))
#define ASSERT_OK(result) ASSERT_TRUE(library_agreed(!(result)))

/* The handle's first two events are instructions and branches, and count a loop rightly. */
#define EXPECT_LOOP(handle) EXPECT_TRUE(loop_is_exact(handle, LOOP_ITERATIONS))

/* Whether the condition comes true within ten seconds. */
#define eventually(condition)                                         \
	({                                                            \
		uint64_t deadline_ = now_ms() + 10000;                \
		bool met_;                                            \
                                                                      \
		while (!(met_ = (condition)) && now_ms() < deadline_) \
			usleep(2000);                                 \
		met_;                                                 \
	})

/* End a child of peer_fork() with the verdict of its assertions. */
#define PEER_EXIT() _exit(_metadata->exit_code == KSFT_FAIL)

static inline bool message_has(const char *words)
{
	if (strcasestr(pmulab_error(), words))
		return true;
	fprintf(stderr, "# no \"%s\" in \"%s\"\n", words, pmulab_error());
	return false;
}

static inline bool library_agreed(bool agreed)
{
	if (!agreed)
		fprintf(stderr, "# %s\n", pmulab_error());
	return agreed;
}

#endif
