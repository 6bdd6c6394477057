// SPDX-License-Identifier: GPL-2.0
/*
 * Run programs/fuzzer while a CPU goes and comes and a witness's counts stay
 * exact. PMULAB_SEED picks another run.
 */
#include <stdlib.h>
#include <sys/wait.h>

#include "aftermath.h"

/* The soak is cut into rounds, so that the claim and the fuzzer's processes also end often. */
#define SOAK_OPERATIONS "10000"
#define SOAK_ROUNDS 100
#define OPERATIONS "4000"

struct hotplug {
	pthread_t thread;
	unsigned int cycles;
	bool stop, failed;
};

static void *keep_plugging(void *argument)
{
	struct hotplug *hotplug = argument;

	while (!__atomic_load_n(&hotplug->stop, __ATOMIC_RELAXED)) {
		usleep(100000);
		hotplug->failed |= set_cpu_online(nth_cpu(1), 0) || set_cpu_online(nth_cpu(1), 1);
		hotplug->cycles++;
		usleep(200000);
	}
	return NULL;
}

TEST_F_TIMEOUT(stress, fuzz, STRESS_TIMEOUT)
{
	unsigned long seed = strtoul(getenv("PMULAB_SEED") ?: "1", NULL, 0), witnessed = 0;
	struct hotplug hotplug = {};

	REQUIRE_TWO_CPUS();
	REQUIRE(!set_cpu_online(nth_cpu(1), 1), "to take a CPU offline");
	ASSERT_EQ(0, pthread_create(&hotplug.thread, NULL, keep_plugging, &hotplug));

	for (int round = 0; round < (soaking() ? SOAK_ROUNDS : 1); round++, seed++) {
		struct pmulab *witness = loop_open(NULL);
		char text[24];
		int status;
		pid_t pid;

		ASSERT_OPEN(witness);
		snprintf(text, sizeof(text), "%lu", seed);
		pid = spawn((const char *const[]){ program_path("fuzzer"), text,
						   soaking() ? SOAK_OPERATIONS : OPERATIONS,
						   NULL });
		for (; !waitpid(pid, &status, WNOHANG); witnessed++) {
			EXPECT_LOOP(witness);
			usleep(5000);
		}
		pmulab_close(witness);
		EXPECT_EQ(0, status);
		TH_LOG("PMULAB_SEED=%lu has run", seed);
		if (_metadata->exit_code == KSFT_FAIL)
			break;
	}

	__atomic_store_n(&hotplug.stop, true, __ATOMIC_RELAXED);
	pthread_join(hotplug.thread, NULL);
	EXPECT_FALSE(hotplug.failed);
	TH_LOG("%lu loops witnessed, %u hotplug cycles", witnessed, hotplug.cycles);
}

TEST_HARNESS_MAIN
