// SPDX-License-Identifier: GPL-2.0
/* The matcher against brute force, and what it says of a clash. */
#include "testing.h"

#include "brute.h"

#define MAX_SET 7

static const char *const names[MAX_SET] = { "<a>", "<b>", "<c>", "<d>", "<e>", "<f>", "<g>" };

static const struct pmulab_pool icelake = {
	.counters = { GENERAL(8) | FIXED(0) | FIXED(1) | FIXED(2) | FIXED(3) | METRIC(0) |
		      METRIC(1) | OFFCORES },
};

struct sample {
	struct pmulab_pool pool;
	struct pmulab_encoding storage[MAX_SET];
	const struct pmulab_encoding *events[MAX_SET];
	struct pmulab_placement at[MAX_SET];
	unsigned int n;
};

static void draw(struct sample *s, unsigned int seed)
{
	srand48(seed);
	s->pool = random_pool();
	s->n = 1 + below(MAX_SET);
	for (unsigned int i = 0; i < s->n; i++) {
		s->storage[i] = random_event(names[i], i + 1);
		s->events[i] = &s->storage[i];
	}
}

static struct pmulab_encoding *add(struct sample *s, uint64_t counters, uint32_t flags)
{
	s->storage[s->n] = raw_encoding(names[s->n], s->n + 1, counters, flags);
	s->events[s->n] = &s->storage[s->n];
	return &s->storage[s->n++];
}

static void add_offcore(struct sample *s, uint64_t value)
{
	add(s, 0, 0)->form[0] = (struct pmulab_form){
		0x10001b7, GENERAL(4), value, PMULAB_OFFCORE(0), 2, { 0x01b7, 0x01bb },
	};
}

static int match(struct sample *s)
{
	return pmulab_match(s->events, s->n, &s->pool, s->at);
}

static int explain(const struct sample *s)
{
	return pmulab_explain_clash(s->events, s->n, &s->pool);
}

TEST(fits_exactly_when_brute_force_does)
{
	unsigned int fitted = 0, runs = 100000;
	struct sample s;

	for (unsigned int seed = 0; seed < runs; seed++) {
		bool fits;

		draw(&s, seed);
		fits = !match(&s);
		fitted += fits;
		ASSERT_TRUE(fits ? is_valid(s.events, s.n, &s.pool, s.at) :
				   !can_fit(s.events, s.n, &s.pool))
		TH_LOG("seed %u", seed);
	}
	EXPECT_NEAR(runs / 2, fitted, runs / 4);
}

TEST(a_clash_names_no_bystander)
{
	struct sample s;

	for (unsigned int seed = 0; seed < 10000; seed++) {
		const struct pmulab_encoding *named[MAX_SET];
		unsigned int n = 0;

		draw(&s, seed);
		if (!match(&s))
			continue;
		ASSERT_GT(0, explain(&s));
		for (unsigned int i = 0; i < s.n; i++)
			if (strstr(pmulab_error(), names[i]))
				named[n++] = s.events[i];
		if (!strstr(pmulab_error(), "others hold"))
			s.pool.busy = 0;

		ASSERT_FALSE(can_fit(named, n, &s.pool))
		TH_LOG("seed %u: %s", seed, pmulab_error());
		for (unsigned int i = 0; i < n; i++) {
			const struct pmulab_encoding *left_out = named[i];

			named[i] = named[0];
			ASSERT_TRUE(can_fit(named + 1, n - 1, &s.pool))
			TH_LOG("seed %u: %s", seed, pmulab_error());
			named[i] = left_out;
		}
	}
}

TEST(prefers_fixed_then_high_counters)
{
	struct sample s = { .pool = icelake };

	add(&s, PMULAB_GENERAL_MASK, 0);
	add(&s, PMULAB_GENERAL_MASK | FIXED(0), 0);
	add(&s, PMULAB_GENERAL_MASK | FIXED(0), 0);
	ASSERT_EQ(0, match(&s));
	EXPECT_EQ(7, s.at[0].counter);
	EXPECT_EQ(PMULAB_FIXED(0), s.at[1].counter);
	EXPECT_EQ(6, s.at[2].counter);
}

TEST(prefers_counters_that_every_core_type_has)
{
	struct sample s = { .pool = { .counters = { GENERAL(8), GENERAL(6) } } };

	add(&s, PMULAB_GENERAL_MASK, 0)->form[1].counters = 0;
	ASSERT_EQ(0, match(&s));
	EXPECT_EQ(5, s.at[0].counter);
}

TEST(slots_go_with_metrics_of_their_mode)
{
	struct sample s = { .pool = icelake };

	add(&s, PMULAB_GENERAL_MASK | FIXED(3), PMULAB_KERNEL);
	add(&s, PMULAB_GENERAL_MASK | FIXED(3), PMULAB_USER);
	add(&s, METRIC(1), 0);
	ASSERT_EQ(0, match(&s));
	EXPECT_EQ(7, s.at[0].counter);
	EXPECT_EQ(PMULAB_SLOTS, s.at[1].counter);
	EXPECT_EQ(PMULAB_METRIC(1), s.at[2].counter);

	add(&s, METRIC(0), PMULAB_KERNEL);
	EXPECT_EQ(-ENOSPC, explain(&s));
	EXPECT_MESSAGE("<c> and <d> cannot be counted together: top-down metrics");
}

TEST(the_second_offcore_register_has_its_own_code)
{
	struct sample s = { .pool = icelake };

	add_offcore(&s, 1);
	add_offcore(&s, 2);
	add_offcore(&s, 1);
	ASSERT_EQ(0, match(&s));
	EXPECT_EQ(0x10001b7U, pmulab_placed_config(s.storage[0].form, s.at[0].extra_register[0]));
	EXPECT_EQ(0x10001bbU, pmulab_placed_config(s.storage[1].form, s.at[1].extra_register[0]));
	EXPECT_EQ(PMULAB_OFFCORE(0), s.at[2].extra_register[0]);

	add_offcore(&s, 3);
	EXPECT_EQ(-ENOSPC, explain(&s));
	EXPECT_MESSAGE("different values in offcore0 and offcore1");
}

TEST(each_kind_of_clash_is_explained)
{
	struct sample s = { .pool = icelake };

	add(&s, 0x1, 0);
	add(&s, 0xf, 0);
	add(&s, 0x1, 0);
	EXPECT_EQ(-ENOSPC, explain(&s));
	EXPECT_MESSAGE("<a> and <c> cannot be counted together: they have only counter 0");

	s.n = 1;
	s.pool.busy = 0x3;
	EXPECT_EQ(-ENOSPC, explain(&s));
	EXPECT_MESSAGE("no room for <a> while others hold counter 0");

	s.pool.busy = 0;
	add(&s, 0xf, PMULAB_ALONE);
	EXPECT_EQ(-ENOSPC, explain(&s));
	EXPECT_MESSAGE("general counter beside <b>");

	s.n = 1;
	add(&s, 0x3, PMULAB_PAIRED);
	EXPECT_EQ(-ENOSPC, explain(&s));
	EXPECT_MESSAGE("two counters");
}

TEST(an_event_that_never_fits_is_unsupported)
{
	struct sample s = { .pool = icelake };
	struct pmulab_form *form = add(&s, FIXED(5), 0)->form;

	EXPECT_EQ(-EOPNOTSUPP, explain(&s));
	EXPECT_MESSAGE("fixed5, which this PMU lacks");

	form->counters = FIXED(2);
	form->config |= PMULAB_CONFIG_INVERT;
	EXPECT_EQ(-EOPNOTSUPP, explain(&s));
	EXPECT_MESSAGE("modifiers");

	form->counters = GENERAL(4);
	form->extra_register = PMULAB_FRONTEND;
	EXPECT_EQ(-EOPNOTSUPP, explain(&s));
	EXPECT_MESSAGE("frontend register");

	form->counters = 0;
	EXPECT_EQ(-EOPNOTSUPP, explain(&s));
	EXPECT_MESSAGE("no core of this CPU");
}

TEST(a_set_has_a_limit_even_if_its_events_share)
{
	struct pmulab_encoding metric = raw_encoding("metric", 0, METRIC(0), 0);
	const struct pmulab_encoding *events[PMULAB_MAX_EVENTS + 1];
	struct pmulab_placement at[PMULAB_MAX_EVENTS + 1];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = &metric;
	EXPECT_EQ(0, pmulab_match(events, PMULAB_MAX_EVENTS, &icelake, at));
	EXPECT_EQ(-ENOSPC, pmulab_match(events, ARRAY_SIZE(events), &icelake, at));
	EXPECT_EQ(-ENOSPC, pmulab_explain_clash(events, ARRAY_SIZE(events), &icelake));
	EXPECT_MESSAGE("the limit is 32");
}

TEST_HARNESS_MAIN
