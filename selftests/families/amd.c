// SPDX-License-Identifier: GPL-2.0
/* Zen's 12-bit event codes, and the event that takes a pair of counters. */
#include "family.h"

#define FLOPS "fp_ret_sse_avx_ops.all"

#define REQUIRE_ZEN() REQUIRE(counts_are_exact() && cpu_is_amd(), "the model of Zen")

TEST(event_codes_have_twelve_bits)
{
	uint64_t counts[2];
	struct pmulab *p;

	REQUIRE_ZEN();
	p = pmulab_open("cpu/event=0x28f,umask=3/,cpu/event=0x8f,umask=3/");
	ASSERT_OPEN(p);
	ASSERT_OK(loop_measure(p, FAMILY_ITERATIONS, counts, 2));
	EXPECT_EQ(hashed(0x20000038f, 0), counts[0]);
	EXPECT_EQ(hashed(0x38f, 0), counts[1]);
	pmulab_close(p);
}

TEST(pairs_and_single_counters_fit_in_any_order)
{
	const char *const lists[] = {
		"instructions,branches," FLOPS "," FLOPS,
		FLOPS ",instructions," FLOPS ",branches",
		FLOPS "," FLOPS "," FLOPS,
	};

	REQUIRE_ZEN();
	for (unsigned int i = 0; i < ARRAY_SIZE(lists); i++) {
		struct pmulab *p = pmulab_open(lists[i]);
		uint64_t counts[4];

		ASSERT_OPEN(p);
		pin(i);
		ASSERT_OK(loop_measure(p, FAMILY_ITERATIONS, counts, pmulab_nr_events(p)));
		for (unsigned int j = 0; j < pmulab_nr_events(p); j++) {
			const char *name = pmulab_event_name(p, j);

			EXPECT_EQ(!strcmp(name, FLOPS) ? hashed_event(FLOPS, 0) :
							 FAMILY_ITERATIONS << (*name == 'i'),
				  counts[j]);
		}
		pmulab_close(p);
	}
	EXPECT_EQ(NULL, pmulab_open(FLOPS "," FLOPS "," FLOPS ",branches"));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_MESSAGE("two counters");
}

TEST(a_raw_code_and_a_later_context_respect_the_pair)
{
	struct pmulab *pair, *rest;
	uint64_t count;

	REQUIRE_ZEN();
	pair = pmulab_open("r0f03");
	ASSERT_OPEN(pair);
	rest = pmulab_open("instructions,branches,branches,branches");
	ASSERT_OPEN(rest);
	EXPECT_EQ(NULL, pmulab_open("branches"));
	EXPECT_EQ(EBUSY, errno);
	EXPECT_LOOP(rest);
	ASSERT_OK(loop_measure(pair, FAMILY_ITERATIONS, &count, 1));
	EXPECT_EQ(hashed(0x0f03, 0), count);
	pmulab_close(rest);
	pmulab_close(pair);
}

TEST(the_module_refuses_half_a_pair)
{
	struct pmulab_event events[] = {
		device_event(1, 0x0f03, PMULAB_USER),
		device_event(2, 0x0f03, PMULAB_USER),
		device_event(3, CONFIG_INSTRUCTIONS, PMULAB_USER),
	};

	REQUIRE_ZEN();
	for (unsigned int i = 0; i < 2; i++) {
		struct pmulab_program request = device_request(0, &events[i], i + 1);
		int fd = device_open();

		EXPECT_EQ(-EINVAL, device_call(fd, PMULAB_PROGRAM, &request));
		EXPECT_EQ((uint32_t)PMULAB_CAUSE_COUNTER, request.refusal.cause);
		close(fd);
	}
}

/* The odd counter holds the top of the count, and what another task left there must go. */
TEST(a_pair_is_exact_past_48_bits_across_moves)
{
	uint64_t per_instruction = model_hashed_count(0x0f03, 0, 1, 0), total;
	uint64_t jump = (1ULL << 46) / per_instruction;
	struct pmulab *p;

	REQUIRE_ZEN();
	pin(0);
	p = pmulab_open("r0f03");
	ASSERT_OPEN(p);
	for (unsigned int i = 1; i <= 10; i++) {
		model_jump(jump);
		pin(i);
		ASSERT_OK(pmulab_read(p, &total, 1));
		EXPECT_NEAR(i * jump * per_instruction, total, 10000000);
	}
	pmulab_close(p);
}

TEST_HARNESS_MAIN
