// SPDX-License-Identifier: GPL-2.0
/* Unloading and loading, and the state that the module leaves the PMU in. */
#include "testing.h"

FIXTURE(module){};

FIXTURE_SETUP(module)
{
	REQUIRE_ROOT();
}

FIXTURE_TEARDOWN_PARENT(module)
{
	if (!module_is_loaded())
		EXPECT_EQ(0, module_load(""));
}

TEST_F(module, stays_while_a_descriptor_or_a_page_does)
{
	int fd = device_start_loop(PMULAB_SCOPE_THREAD, 0);
	const struct pmulab_page *page = device_map(fd);

	ASSERT_NE(NULL, page);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	close(fd);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	device_unmap(page);
	EXPECT_EQ(0, module_unload());
}

TEST_F(module, leaves_perf_and_the_watchdog_working)
{
	bool watchdog = watchdog_runs();
	struct pmulab *p = loop_open(NULL);

	ASSERT_OPEN(p);
	EXPECT_LOOP(p);
	pmulab_close(p);
	ASSERT_EQ(0, module_unload());
	EXPECT_TRUE(perf_counts());
	EXPECT_TRUE(!watchdog || watchdog_fires());
}

TEST_F(module, is_missed_with_a_message)
{
	ASSERT_EQ(0, module_unload());
	EXPECT_EQ(NULL, pmulab_open("instructions"));
	EXPECT_MESSAGE("not loaded");
	EXPECT_MESSAGE("modprobe");
}

TEST_F(module, leaves_nothing_after_a_refused_load)
{
	ASSERT_EQ(0, module_unload());
	EXPECT_EQ(-EINVAL, module_load("max_user_contexts=many"));
	EXPECT_NE(0, access(PMULAB_DEVICE, F_OK));
	EXPECT_TRUE(perf_counts());
}

TEST_F(module, loads_while_perf_counts)
{
	int fd = perf_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PMULAB_USER);
	uint64_t before;

	ASSERT_LE(0, fd);
	ASSERT_EQ(0, module_unload());
	ASSERT_EQ(0, module_load(""));
	before = perf_read(fd);
	loop_run(LOOP_ITERATIONS);
	EXPECT_NEAR(2 * LOOP_ITERATIONS, perf_read(fd) - before, 500);
}

struct sleeper {
	pthread_barrier_t barrier;
	struct pmulab *p;
};

static void *open_and_sleep(void *argument)
{
	struct sleeper *sleeper = argument;

	sleeper->p = loop_open(NULL);
	pthread_barrier_wait(&sleeper->barrier);
	pthread_barrier_wait(&sleeper->barrier);
	usleep(1000);
	return NULL;
}

/* A hook left on either task would send the scheduler into freed code when it wakes. */
TEST_F(module, goes_while_tasks_that_it_counted_sleep)
{
	struct pmulab_options command = { .scope = PMULAB_SCOPE_COMMAND };
	struct sleeper sleeper;
	pthread_t thread;
	struct peer cat;
	struct pmulab *p;

	p = loop_open(&command);
	ASSERT_OPEN(p);
	if (peer_fork(&cat)) {
		dup2(cat.socket, STDIN_FILENO);
		dup2(cat.socket, STDOUT_FILENO);
		_exit(execlp("cat", "cat", NULL));
	}
	peer_yield(&cat);
	pthread_barrier_init(&sleeper.barrier, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, open_and_sleep, &sleeper));
	pthread_barrier_wait(&sleeper.barrier);
	ASSERT_NE(NULL, sleeper.p);
	usleep(10000);

	pmulab_close(sleeper.p);
	pmulab_close(p);
	EXPECT_EQ(0, module_unload());
	pthread_barrier_wait(&sleeper.barrier);
	pthread_join(thread, NULL);
	peer_yield(&cat);
	peer_kill(&cat);
}

/* Use every kind of register on both CPUs. */
static bool use_everything(void)
{
	struct pmulab_options on_cpu = { .scope = PMULAB_SCOPE_CPU, .target = nth_cpu(1) };
	struct pmulab_encoding offcore = raw_encoding(NULL, 0x01b7, 0xf, 0);
	struct pmulab *handles[3];
	bool opened = true;

	offcore.form[0].extra = 0x10001;
	offcore.form[0].extra_register = PMULAB_OFFCORE(0);
	handles[0] = pmulab_open("instructions,branches,cycles,slots,topdown-retiring");
	handles[1] = pmulab_open_raw(&offcore, 1, NULL);
	handles[2] = loop_open(&on_cpu);
	for (int n = 0; n < 2; n++) {
		pin(n);
		loop_run(LOOP_ITERATIONS);
	}
	for (int i = 0; i < 3; i++) {
		opened &= library_agreed(handles[i]);
		pmulab_close(handles[i]);
	}
	return opened;
}

TEST_F(module, leaves_the_registers_as_it_found_them)
{
	REQUIRE_MODEL();
	for (int watchdog = 1; watchdog >= 0; watchdog--) {
		struct registers found;

		ASSERT_EQ(0, setting_set(SETTING_WATCHDOG, watchdog));
		ASSERT_TRUE(perf_counts());
		found = registers_now();
		EXPECT_TRUE(use_everything());
		EXPECT_TRUE(registers_are(&found));
		EXPECT_EQ(watchdog, setting_get(SETTING_WATCHDOG));
	}
}

/* Enabling it under the claim fails silently, and leaves the sysctl reading 1. */
TEST_F(module, revives_a_watchdog_that_was_enabled_meanwhile)
{
	REQUIRE(watchdog_runs(), "the NMI watchdog");
	for (int before = 0; before < 2; before++) {
		struct pmulab *p;

		ASSERT_EQ(0, setting_set(SETTING_WATCHDOG, before));
		p = loop_open(NULL);
		ASSERT_OPEN(p);
		ASSERT_EQ(0, setting_set(SETTING_WATCHDOG, 1));
		EXPECT_LOOP(p);
		pmulab_close(p);
		EXPECT_TRUE(watchdog_runs());
	}
}

TEST_HARNESS_MAIN
