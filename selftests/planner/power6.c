// SPDX-License-Identifier: GPL-2.0
/* POWER6 plans against IBM's ready-made groups. */
#include "testing.h"

#define PMCS PMULAB_POWER6_PMCS

FIXTURE(power6)
{
	struct pmulab_cpu *cpu;
	struct pmulab_pool pool;
	struct pmulab_encoding events[1024];
	unsigned int n;
	struct pmulab_power6_setup setup;
};

FIXTURE_SETUP(power6)
{
	self->cpu = pmulab_cpu_open("power6");
	ASSERT_OPEN(self->cpu);
	pmulab_cpu_pool(self->cpu, PMULAB_SCOPE_THREAD, &self->pool);
}

FIXTURE_TEARDOWN(power6)
{
	pmulab_cpu_close(self->cpu);
}

static int set_up(FIXTURE_DATA(power6) * self, const char *const *names, unsigned int n)
{
	for (self->n = 0; self->n < n; self->n++)
		if (pmulab_encode(self->cpu, names[self->n], &self->events[self->n]))
			return -ENOENT;
	return pmulab_power6_setup(self->cpu, self->events, n, &self->pool, &self->setup);
}

#define SET_UP(...)                                        \
	set_up(self, (const char *const[]){ __VA_ARGS__ }, \
	       sizeof((const char *const[]){ __VA_ARGS__ }) / sizeof(char *))

/* Nine groups use other selectors than the events' own codes, and one mixes two nest subunits. */
TEST_F(power6, registers_equal_those_of_the_consistent_groups)
{
	struct pmulab_power6_group group;
	unsigned int i, same = 0;

	for (i = 0; pmulab_power6_group_at(self->cpu, i, &group); i++) {
		int err = set_up(self, group.event, PMCS);

		EXPECT_TRUE(pmulab_power6_group_holds(&group, self->events, PMCS));
		if (err || self->setup.mmcr1 != group.mmcr1)
			continue;
		same++;
		EXPECT_EQ(group.mmcr0, self->setup.mmcr0);
		EXPECT_EQ(group.mmcra, self->setup.mmcra)
		TH_LOG("%s", group.name);
	}
	EXPECT_EQ(198U, i);
	EXPECT_EQ(188U, same);
}

TEST_F(power6, a_byte_of_the_bus_carries_one_unit)
{
	EXPECT_EQ(0, SET_UP("PM_0INST_FETCH", "PM_BR_PRED", "PM_BRU_FIN"));
	EXPECT_EQ(-ENOSPC, SET_UP("PM_0INST_FETCH", "PM_CYC", "PM_LD_REF_L1"));
	EXPECT_MESSAGE("PM_0INST_FETCH, PM_LD_REF_L1 cannot");
}

TEST_F(power6, an_alternative_code_avoids_the_bus)
{
	ASSERT_OK(SET_UP("PM_0INST_FETCH", "PM_LD_MISS_L1"));
	EXPECT_NE(0x80080U, self->setup.code[1]);
}

TEST_F(power6, the_last_two_pmcs_count_one_event_each)
{
	ASSERT_OK(SET_UP("PM_RUN_CYC", "PM_CYC", "PM_CYC", "PM_CYC", "PM_CYC", "PM_RUN_INST_CMPL"));
	EXPECT_EQ(6, self->setup.pmc[0]);
	EXPECT_EQ(5, self->setup.pmc[5]);
	EXPECT_EQ(-ENOSPC, SET_UP("PM_CYC", "PM_CYC", "PM_CYC", "PM_CYC", "PM_CYC"));
}

TEST_F(power6, all_events_take_the_fewest_passes)
{
	struct pmulab_plan_request request = { .events = self->events };
	struct pmulab_event_info info;
	struct pmulab_plan *plan;
	unsigned int placed = 0;

	for (unsigned int i = 0; pmulab_event_at(self->cpu, i, &info); i++)
		if (info.kind == PMULAB_KIND_NATIVE)
			ASSERT_OK(pmulab_encode(self->cpu, info.name,
						&self->events[request.nr_events++]));
	ASSERT_LE(552U, request.nr_events);

	plan = pmulab_plan_passes(&request, &self->pool);
	ASSERT_OPEN(plan);
	EXPECT_EQ(plan->lower_bound, plan->nr_passes);
	for (const struct pmulab_pass *pass = plan->passes; pass < plan->passes + plan->nr_passes;
	     pass++) {
		ASSERT_OK(pmulab_power6_setup(self->cpu, pass->encodings, pass->nr_events,
					      &self->pool, &self->setup));
		for (unsigned int i = 0; i < pass->nr_events; i++, placed++)
			EXPECT_EQ(self->setup.pmc[i], pass->placements[i].counter + 1);
	}
	EXPECT_EQ(request.nr_events, placed);
	pmulab_plan_free(plan);
}

TEST_HARNESS_MAIN
