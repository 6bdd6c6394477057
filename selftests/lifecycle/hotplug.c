// SPDX-License-Identifier: GPL-2.0
/* CPUs that go and come while contexts count. */
#include "testing.h"

FIXTURE(hotplug)
{
	struct pmulab_options on_cpu;
	int cpu;
};

FIXTURE_SETUP(hotplug)
{
	REQUIRE_TWO_CPUS();
	self->cpu = nth_cpu(1);
	self->on_cpu = (struct pmulab_options){ .scope = PMULAB_SCOPE_CPU, .target = self->cpu };
	REQUIRE(!set_cpu_online(self->cpu, 1), "to take a CPU offline");
}

FIXTURE_TEARDOWN(hotplug)
{
}

static void *unplug_and_plug(void *cpu)
{
	pin(0);
	return set_cpu_online(*(int *)cpu, 0) || set_cpu_online(*(int *)cpu, 1) ? cpu : NULL;
}

TEST_F(hotplug, a_thread_loses_nothing)
{
	struct pmulab *p = loop_open(NULL);
	pthread_t thread;
	void *failed;

	ASSERT_OPEN(p);
	pin(1);
	ASSERT_EQ(0, pthread_create(&thread, NULL, unplug_and_plug, &self->cpu));
	while (pthread_tryjoin_np(thread, &failed))
		EXPECT_TRUE(loop_is_exact(p, 2000000));
	EXPECT_EQ(NULL, failed);
	pin(1);
	EXPECT_LOOP(p);
}

TEST_F(hotplug, a_cpu_scope_reports_the_gap)
{
	struct pmulab *p = loop_open(&self->on_cpu);
	struct pmulab_count count;
	uint64_t total;

	ASSERT_OPEN(p);
	pin(1);
	loop_run(LOOP_ITERATIONS);
	pin(0);
	ASSERT_EQ(0, set_cpu_online(self->cpu, 0));
	EXPECT_EQ(-ENODATA, pmulab_read(p, &total, 1));
	EXPECT_MESSAGE("offline");
	ASSERT_OK(pmulab_read_detail(p, &count, 1));
	EXPECT_EQ(PMULAB_GAP_OFFLINE, count.gaps);
	EXPECT_LE(2 * LOOP_ITERATIONS, count.value);

	/* A reset cannot make an absent CPU count. */
	if (!pmulab_reset(p))
		EXPECT_EQ(-ENODATA, pmulab_read(p, &total, 1));

	ASSERT_EQ(0, set_cpu_online(self->cpu, 1));
	pin(1);
	EXPECT_EQ(-ENODATA, pmulab_read(p, &total, 1));
	ASSERT_OK(pmulab_reset(p));
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read(p, &total, 1));
	EXPECT_LE(2 * LOOP_ITERATIONS, total);
}

TEST_F(hotplug, a_cpu_joins_under_the_claim)
{
	bool watchdog = watchdog_runs();
	struct pmulab *p;

	ASSERT_EQ(0, set_cpu_online(self->cpu, 0));
	EXPECT_EQ(NULL, loop_open(&self->on_cpu));
	EXPECT_EQ(ENODEV, errno);
	p = pmulab_open("instructions,branches,cycles");
	ASSERT_OPEN(p);
	ASSERT_EQ(0, set_cpu_online(self->cpu, 1));
	pin(1);
	EXPECT_LOOP(p);
	pmulab_close(p);
	EXPECT_TRUE(perf_counts());
	EXPECT_EQ(watchdog, watchdog_runs());
}

TEST_F(hotplug, the_claim_ends_while_a_cpu_is_away)
{
	bool watchdog = watchdog_runs();
	struct pmulab *p = loop_open(&self->on_cpu);

	ASSERT_OPEN(p);
	ASSERT_EQ(0, set_cpu_online(self->cpu, 0));
	pmulab_close(p);
	ASSERT_EQ(0, set_cpu_online(self->cpu, 1));
	EXPECT_TRUE(eventually(watchdog_runs() == watchdog));
	pin(1);
	EXPECT_EQ(0, model_find_event(config_branches()));
	EXPECT_TRUE(perf_counts());
}

TEST_HARNESS_MAIN
