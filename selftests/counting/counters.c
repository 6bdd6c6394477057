// SPDX-License-Identifier: GPL-2.0
/* Every counter, mode and extra register, with Linux's perf as the reference. */
#include "testing.h"

#define ITERATIONS 1000000

/* One claim serves a whole test, once perf has had its turn. */
static struct pmulab *hold_claim(void)
{
	struct pmulab_options options = { .scope = PMULAB_SCOPE_CLAIM };

	return pmulab_open_raw(NULL, 0, &options);
}

static uint64_t count_on(unsigned int counter, uint64_t config)
{
	struct pmulab_encoding event = raw_encoding(NULL, config, PMULAB_BIT(counter), 0);
	struct pmulab *p = pmulab_open_raw(&event, 1, NULL);
	uint64_t count = 0;

	if (library_agreed(p) && pmulab_event_counter(p, 0) == counter)
		library_agreed(!loop_measure(p, ITERATIONS, &count, 1));
	pmulab_close(p);
	return count;
}

TEST(each_general_counter_equals_perf)
{
	const uint64_t configs[] = { CONFIG_INSTRUCTIONS, config_branches() };
	uint64_t expected[2], counters;

	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0,
			  perf_measure_loop(PERF_TYPE_RAW, configs[i], ITERATIONS, &expected[i]));
	ASSERT_OPEN(hold_claim());
	counters = device_free_counters() & PMULAB_GENERAL_MASK;
	ASSERT_NE(0, counters);
	for (; counters; counters &= counters - 1) {
		for (int i = 0; i < 2; i++)
			EXPECT_COUNT(expected[i], count_on(__builtin_ctzll(counters), configs[i]));
	}
}

TEST(each_fixed_counter_equals_perf)
{
	/* Instructions, cycles, reference cycles and slots, as perf encodes them */
	const uint64_t configs[] = { 0xc0, 0x3c, 0x300, 0x400 };
	uint64_t counters = device_free_counters();
	uint64_t expected[4];

	REQUIRE(counters & PMULAB_FIXED_MASK, "fixed counters");
	for (int i = 0; i < 4 && (counters & PMULAB_BIT(PMULAB_FIXED(i))); i++)
		ASSERT_EQ(0,
			  perf_measure_loop(PERF_TYPE_RAW, configs[i], ITERATIONS, &expected[i]));
	ASSERT_OPEN(hold_claim());
	EXPECT_COUNT(expected[0], count_on(PMULAB_FIXED(0), 0));
	for (int i = 1; i < 4 && (counters & PMULAB_BIT(PMULAB_FIXED(i))); i++)
		EXPECT_TIMING(expected[i], count_on(PMULAB_FIXED(i), 0));
}

/* The model's rate for an event is a hash of all its fields. */
TEST(each_field_of_a_config_equals_perf)
{
	const uint64_t configs[] = { 0x01c5, 0x02c5, 0x020001c5, 0x028001c5, 0x020401c5 };
	uint64_t expected[ARRAY_SIZE(configs)];

	REQUIRE(counts_are_exact(), "the exact model");
	for (unsigned int i = 0; i < ARRAY_SIZE(configs); i++) {
		ASSERT_EQ(0,
			  perf_measure_loop(PERF_TYPE_RAW, configs[i], ITERATIONS, &expected[i]));
		EXPECT_NE(0, expected[i]);
	}
	ASSERT_OPEN(hold_claim());
	for (unsigned int i = 0; i < ARRAY_SIZE(configs); i++)
		EXPECT_EQ(expected[i], count_on(0, configs[i]));
}

TEST(all_general_counters_at_once)
{
	struct pmulab_encoding events[PMULAB_MAX_EVENTS], pair[2];
	uint64_t counts[PMULAB_MAX_EVENTS];
	struct mover mover;
	struct pmulab *p;
	unsigned int n;

	ASSERT_OPEN(hold_claim());
	n = __builtin_popcount(device_free_counters() & PMULAB_GENERAL_MASK);
	loop_events(pair, PMULAB_USER);
	for (unsigned int i = 0; i < n; i++)
		events[i] = pair[i % 2];
	p = pmulab_open_raw(events, n, NULL);
	ASSERT_OPEN(p);

	mover_start(&mover);
	while (mover_moves(&mover) < 20) {
		ASSERT_OK(loop_measure(p, ITERATIONS, counts, n));
		for (unsigned int i = 0; i < n; i++)
			EXPECT_COUNT((2 - i % 2) * ITERATIONS, counts[i]);
	}
	mover_stop(&mover);
}

FIXTURE(modes){};

FIXTURE_VARIANT(modes)
{
	uint32_t on_fixed; /* the modes of the event that takes the fixed counter, if one does */
};

FIXTURE_VARIANT_ADD(modes, general){ 0 };
FIXTURE_VARIANT_ADD(modes, fixed_user){ PMULAB_USER };
FIXTURE_VARIANT_ADD(modes, fixed_kernel){ PMULAB_KERNEL };
FIXTURE_VARIANT_ADD(modes, fixed_both){ PMULAB_MODES };

FIXTURE_SETUP(modes)
{
	REQUIRE_ROOT();
	REQUIRE(device_free_counters() & PMULAB_BIT(PMULAB_FIXED(0)), "a global enable");
}

FIXTURE_TEARDOWN(modes)
{
}

TEST_F(modes, user_plus_kernel_equals_both)
{
	const uint32_t modes[] = { PMULAB_USER, PMULAB_KERNEL, PMULAB_MODES };
	struct pmulab_encoding events[3];
	uint64_t totals[3];
	struct pmulab *p;

	for (int i = 0; i < 3; i++)
		events[i] = raw_encoding(NULL, CONFIG_INSTRUCTIONS,
					 modes[i] == variant->on_fixed ?
						 PMULAB_BIT(PMULAB_FIXED(0)) :
						 PMULAB_GENERAL_MASK,
					 modes[i]);
	p = pmulab_open_raw(events, 3, NULL);
	ASSERT_OPEN(p);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(modes[i], pmulab_event_modes(p, i));

	for (int n = 0; n < 20; n++) {
		pin(n);
		loop_run(LOOP_ITERATIONS);
		usleep(100);
	}
	ASSERT_OK(pmulab_stop(p));
	ASSERT_OK(pmulab_read(p, totals, 3));
	EXPECT_NEAR(40 * LOOP_ITERATIONS, totals[0], LOOP_ITERATIONS);
	EXPECT_LT(2000, totals[1]);
	EXPECT_COUNT(totals[2], totals[0] + totals[1]);
}

#define OFFCORE_CONFIG 0x01b7

static struct pmulab_encoding offcore(const char *name, uint64_t response)
{
	struct pmulab_encoding event = raw_encoding(name, OFFCORE_CONFIG, 0xf, 0);

	event.form[0].extra = response;
	event.form[0].extra_register = PMULAB_OFFCORE(0);
	event.form[0].nr_extra_choices = 2;
	event.form[0].extra_code[0] = OFFCORE_CONFIG;
	event.form[0].extra_code[1] = 0x01bb;
	return event;
}

/* The model hashes the register's value into the rate, so only the right value gives this. */
static bool counts_response(struct pmulab *p, unsigned int i, uint64_t response)
{
	uint64_t counts[2];

	if (!library_agreed(!loop_measure(p, ITERATIONS, counts, i + 1)))
		return false;
	return counts[i] == model_hashed_count(0x01b7, response, 2 * ITERATIONS, ITERATIONS) ||
	       counts[i] == model_hashed_count(0x01bb, response, 2 * ITERATIONS, ITERATIONS);
}

TEST(extra_registers_follow_their_thread)
{
	struct pmulab_encoding events[2];
	struct pmulab *p;
	struct peer peer;
	uint64_t base;
	bool child;

	REQUIRE(counts_are_exact(), "the exact model");
	child = peer_fork(&peer);
	base = child ? 0x10001 : 0x10010;
	events[0] = offcore("first", base);
	events[1] = offcore("second", base * 2 - 0x10000);
	p = pmulab_open_raw(events, 2, NULL);
	ASSERT_OPEN(p);

	if (child)
		peer_receive(&peer);
	for (int n = 0; n < 4; n++) {
		pin(n / 2);
		for (int i = 0; i < 2; i++)
			EXPECT_TRUE(counts_response(p, i, events[i].form[0].extra));
		peer_send(&peer, 0);
		if (child && n == 3)
			PEER_EXIT();
		peer_receive(&peer);
	}
	EXPECT_EQ(0, peer_wait(&peer));
}

TEST(three_values_for_two_extra_registers)
{
	struct pmulab_encoding events[] = {
		offcore("reads", 0x10001),
		offcore("writes", 0x10002),
		offcore("fetches", 0x10004),
	};

	REQUIRE_MODEL();
	EXPECT_EQ(NULL, pmulab_open_raw(events, 3, NULL));
	EXPECT_EQ(ENOSPC, errno);
	for (int i = 0; i < 3; i++)
		EXPECT_MESSAGE(events[i].name);
}

TEST_HARNESS_MAIN
