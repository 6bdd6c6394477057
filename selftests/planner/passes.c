// SPDX-License-Identifier: GPL-2.0
/* Plans against brute force where that is possible, and against a bound where it is not. */
#include <sys/param.h>

#include "testing.h"

#include "brute.h"

#define MAX_SMALL 10
#define MAX_GROUPS 6
#define LARGE 200U

struct sample {
	struct pmulab_pool pool;
	struct pmulab_encoding events[LARGE];
	struct pmulab_encoding witness;
	struct pmulab_group groups[MAX_GROUPS];
	unsigned int members[MAX_GROUPS][4];
	struct pmulab_plan_request request;
};

static bool subset_fits(const struct sample *s, unsigned int subset, bool witnessed)
{
	const struct pmulab_encoding *events[MAX_SMALL + 1];
	unsigned int n = 0;

	for (; subset; subset &= subset - 1)
		events[n++] = &s->events[__builtin_ctz(subset)];
	if (witnessed)
		events[n++] = &s->witness;
	return can_fit(events, n, &s->pool);
}

static unsigned int members_of(const struct pmulab_group *group)
{
	unsigned int subset = 0;

	for (unsigned int i = 0; i < group->nr_events; i++)
		subset |= 1U << group->events[i];
	return subset;
}

static void begin(struct sample *s, unsigned int seed)
{
	srand48(seed);
	s->pool = random_pool();
	s->request = (struct pmulab_plan_request){ .events = s->events, .groups = s->groups };
}

static void draw_events(struct sample *s, unsigned int n)
{
	while (s->request.nr_events < n) {
		struct pmulab_encoding *event = &s->events[s->request.nr_events];

		*event = random_event("event", s->request.nr_events + 1);
		s->request.nr_events += can_fit(&(const struct pmulab_encoding *){ event }, 1,
						&s->pool);
	}
}

static void draw_groups(struct sample *s)
{
	for (int tries = 0; tries < MAX_GROUPS; tries++) {
		struct pmulab_group *group = &s->groups[s->request.nr_groups];
		unsigned int *members = s->members[s->request.nr_groups];

		*group = (struct pmulab_group){ "group", members, 2 + below(3) };
		for (unsigned int i = 0; i < group->nr_events; i++)
			members[i] = below(s->request.nr_events);
		s->request.nr_groups += subset_fits(s, members_of(group), false);
	}
}

/* The best way to split each subset of the groups and lone events, from the smaller subsets */
static unsigned int fewest_passes(const struct sample *s, bool witnessed)
{
	static uint8_t fewest[1 << (MAX_SMALL + MAX_GROUPS)];
	static bool fits[1 << (MAX_SMALL + MAX_GROUPS)];
	unsigned int items[MAX_SMALL + MAX_GROUPS], n = 0, grouped = 0;

	for (; n < s->request.nr_groups; n++) {
		items[n] = members_of(&s->groups[n]);
		grouped |= items[n];
	}
	for (unsigned int i = 0; i < s->request.nr_events; i++)
		if (!(grouped >> i & 1))
			items[n++] = 1U << i;

	fits[0] = true;
	for (unsigned int set = 1; set < 1U << n; set++) {
		unsigned int events = 0;

		for (unsigned int i = 0; i < n; i++)
			events |= set >> i & 1 ? items[i] : 0;
		fits[set] = fits[set & (set - 1)] && subset_fits(s, events, witnessed);
		fewest[set] = 99;
		for (unsigned int pass = set; pass; pass = (pass - 1) & set)
			if (fits[pass])
				fewest[set] = MIN(fewest[set], fewest[set ^ pass] + 1);
	}
	return fewest[(1U << n) - 1];
}

static void check_pass(struct __test_metadata *_metadata, const struct pmulab_plan_request *request,
		       const struct pmulab_pool *pool, const struct pmulab_pass *pass)
{
	const struct pmulab_encoding *events[PMULAB_MAX_EVENTS];

	ASSERT_NE(0U, pass->nr_events);
	for (unsigned int i = 0; i < pass->nr_events; i++) {
		events[i] = pass->events[i] < request->nr_events ?
				    &request->events[pass->events[i]] :
				    request->witness;
		ASSERT_TRUE(!i || pass->events[i - 1] < pass->events[i]);
		ASSERT_TRUE(pmulab_count_alike(events[i], &pass->encodings[i]));
	}
	ASSERT_TRUE(is_valid(events, pass->nr_events, pool, pass->placements));
	ASSERT_TRUE(pass->witness < 0 ||
		    pmulab_count_alike(events[pass->witness], request->witness));
}

static struct pmulab_plan *checked_plan(struct __test_metadata *_metadata,
					const struct pmulab_plan_request *request,
					const struct pmulab_pool *pool)
{
	struct pmulab_plan *plan = pmulab_plan_passes(request, pool);
	unsigned int places = 0;

	ASSERT_OPEN(plan);
	for (const struct pmulab_pass *pass = plan->passes; pass < plan->passes + plan->nr_passes;
	     pass++) {
		check_pass(_metadata, request, pool, pass);
		places += pass->nr_events - (pmulab_pass_position(pass, request->nr_events) >= 0);
	}
	ASSERT_TRUE(request->nr_groups || places == request->nr_events);
	for (unsigned int i = 0; i < request->nr_events; i++)
		ASSERT_LE(0, pmulab_pass_position(&plan->passes[plan->event_pass[i]], i));
	for (unsigned int g = 0; g < request->nr_groups; g++)
		for (unsigned int i = 0; i < request->groups[g].nr_events; i++)
			ASSERT_LE(0, pmulab_pass_position(&plan->passes[plan->group_pass[g]],
							  request->groups[g].events[i]));
	return plan;
}

static void compare_with_brute_force(struct __test_metadata *_metadata, bool groups)
{
	static struct sample s;

	for (unsigned int seed = 0; seed < (soaking() ? 200000 : 1500); seed++) {
		struct pmulab_plan *plan;

		begin(&s, seed);
		draw_events(&s, 1 + below(MAX_SMALL));
		if (groups)
			draw_groups(&s);
		plan = checked_plan(_metadata, &s.request, &s.pool);
		ASSERT_EQ(fewest_passes(&s, false), plan->nr_passes)
		TH_LOG("seed %u", seed);
		ASSERT_EQ(plan->nr_passes, plan->lower_bound);
		pmulab_plan_free(plan);
	}
}

TEST(independent_events_take_the_fewest_passes)
{
	compare_with_brute_force(_metadata, false);
}

TEST(so_do_a_few_groups)
{
	compare_with_brute_force(_metadata, true);
}

static unsigned int witnessed_passes(const struct pmulab_plan *plan)
{
	unsigned int n = 0;

	for (unsigned int i = 0; i < plan->nr_passes; i++)
		n += plan->passes[i].witness >= 0;
	return n;
}

TEST(the_witness_adds_no_pass_and_misses_none_needlessly)
{
	static struct sample s;

	for (unsigned int seed = 0; seed < 1500; seed++) {
		struct pmulab_plan *plan;
		unsigned int fewest;

		begin(&s, seed);
		draw_events(&s, 1 + below(MAX_SMALL));
		if (seed % 2)
			draw_groups(&s);
		s.witness = raw_encoding("witness", 0xc0, PMULAB_GENERAL_MASK | FIXED(0), 0);
		s.request.witness = &s.witness;
		fewest = fewest_passes(&s, false);

		plan = checked_plan(_metadata, &s.request, &s.pool);
		ASSERT_EQ(fewest, plan->nr_passes);
		ASSERT_EQ(fewest_passes(&s, true) == fewest, witnessed_passes(plan) == fewest)
		TH_LOG("seed %u", seed);
		pmulab_plan_free(plan);
	}
}

TEST(the_witness_takes_what_room_there_is)
{
	static struct sample s = { .pool = { .counters = { GENERAL(6) } } };
	struct pmulab_plan *plan;

	for (unsigned int i = 0; i < 16; i++)
		s.events[i] = raw_encoding("event", i + 1, PMULAB_GENERAL_MASK, 0);
	s.witness = raw_encoding("witness", 0xc0, PMULAB_GENERAL_MASK, 0);
	s.request = (struct pmulab_plan_request){ s.events, 16, NULL, 0, &s.witness };

	/* Three passes have 18 counters. */
	plan = checked_plan(_metadata, &s.request, &s.pool);
	EXPECT_EQ(3U, plan->nr_passes);
	EXPECT_EQ(2U, witnessed_passes(plan));
	pmulab_plan_free(plan);

	/* One that was asked for anyway is not counted twice. */
	s.events[5] = s.witness;
	plan = checked_plan(_metadata, &s.request, &s.pool);
	EXPECT_EQ(3U, witnessed_passes(plan));
	pmulab_plan_free(plan);
}

/* Hall's theorem: the most crowded set of counters decides. */
TEST(many_events_with_any_masks_take_the_fewest_passes)
{
	static struct sample s;

	for (unsigned int seed = 0; seed < 300; seed++) {
		unsigned int fewest = 0;
		struct pmulab_plan *plan;

		begin(&s, seed);
		s.pool = (struct pmulab_pool){ .counters = { GENERAL(6) } };
		s.request.nr_events = 25 + below(LARGE - 25);
		for (unsigned int i = 0; i < s.request.nr_events; i++)
			s.events[i] = raw_encoding("event", 1, 1 << below(6) | 1 << below(6), 0);

		for (unsigned int within = 1; within <= GENERAL(6); within++) {
			unsigned int users = 0;

			for (unsigned int i = 0; i < s.request.nr_events; i++)
				users += !(s.events[i].form[0].counters & ~within);
			fewest = MAX(fewest, howmany(users, __builtin_popcount(within)));
		}
		plan = checked_plan(_metadata, &s.request, &s.pool);
		ASSERT_EQ(fewest, plan->nr_passes)
		TH_LOG("seed %u", seed);
		pmulab_plan_free(plan);
	}
}

TEST(events_of_every_model_take_the_fewest_passes)
{
	struct pmulab_cpu *any = pmulab_cpu_open("icelakex");
	static struct sample s;
	const char *model;

	ASSERT_OPEN(any);
	for (unsigned int m = 0; (model = pmulab_model_at(any, m)); m++) {
		struct pmulab_cpu *cpu = pmulab_cpu_open(model);
		struct pmulab_event_info info;
		unsigned int nr_names = 0;

		ASSERT_OPEN(cpu);
		while (pmulab_event_at(cpu, nr_names, &info))
			nr_names++;
		for (unsigned int seed = 0; seed < 10 && !pmulab_cpu_is_power6(cpu); seed++) {
			struct pmulab_plan *plan;

			begin(&s, seed);
			pmulab_cpu_pool(cpu, PMULAB_SCOPE_THREAD, &s.pool);
			for (unsigned int i = 0; i < LARGE >> seed % 3; i++) {
				struct pmulab_encoding *event = &s.events[s.request.nr_events];

				pmulab_event_at(cpu, below(nr_names), &info);
				s.request.nr_events += !pmulab_encode(cpu, info.name, event) &&
						       !(event->flags & PMULAB_UNCORE) &&
						       pmulab_usable_counters(event, &s.pool);
			}
			plan = checked_plan(_metadata, &s.request, &s.pool);
			EXPECT_EQ(plan->lower_bound, plan->nr_passes)
			TH_LOG("%s, seed %u", model, seed);
			pmulab_plan_free(plan);
		}
		pmulab_cpu_close(cpu);
	}
	pmulab_cpu_close(any);
}

TEST(bad_requests_are_refused)
{
	static struct sample s = { .pool = { .counters = { GENERAL(2) } } };
	const unsigned int members[] = { 0, 1, 2, 3 };
	struct pmulab_group group = { "ipc", members, 3 };
	struct pmulab_plan *plan;

	plan = checked_plan(_metadata, &s.request, &s.pool);
	EXPECT_EQ(0U, plan->nr_passes);
	pmulab_plan_free(plan);

	s.events[0] = raw_encoding("a", 1, 0x1, 0);
	s.events[1] = raw_encoding("b", 2, 0x3, 0);
	s.events[2] = raw_encoding("c", 3, 0x1, 0);
	s.request = (struct pmulab_plan_request){ s.events, 3, &group, 1, NULL };
	EXPECT_EQ(NULL, pmulab_plan_passes(&s.request, &s.pool));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_MESSAGE("ipc: a and c cannot");

	group.nr_events = 4;
	EXPECT_EQ(NULL, pmulab_plan_passes(&s.request, &s.pool));
	EXPECT_EQ(EINVAL, errno);

	s.events[1].flags = PMULAB_UNCORE;
	EXPECT_EQ(NULL, pmulab_plan_passes(&s.request, &s.pool));
	EXPECT_MESSAGE("different PMUs");

	s.events[1] = raw_encoding("b", 2, 0x4, 0);
	EXPECT_EQ(NULL, pmulab_plan_passes(&s.request, &s.pool));
	EXPECT_EQ(EOPNOTSUPP, errno);

	s.request.nr_events = PMULAB_MAX_PLAN_EVENTS + 1;
	EXPECT_EQ(NULL, pmulab_plan_passes(&s.request, &s.pool));
	EXPECT_EQ(E2BIG, errno);
}

TEST_HARNESS_MAIN
