// SPDX-License-Identifier: GPL-2.0
/* For a guest whose firmware was counting before Linux started. */
#include "testing.h"

#define COUNTERS (PMULAB_GENERAL_MASK | PMULAB_FIXED_MASK)

FIXTURE(firmware)
{
	struct registers found;
	struct pmulab *claim;
	uint64_t held;
};

FIXTURE_SETUP(firmware)
{
	struct pmulab_options options = { .scope = PMULAB_SCOPE_CLAIM };

	self->found = registers_now();
	self->claim = pmulab_open_raw(NULL, 0, &options);
	ASSERT_OPEN(self->claim);
	self->held = device_caps().busy & COUNTERS;
	ASSERT_NE(0, self->held & PMULAB_GENERAL_MASK);
}

FIXTURE_TEARDOWN(firmware)
{
	pmulab_close(self->claim);
	EXPECT_TRUE(registers_are(&self->found));
}

TEST_F(firmware, keeps_its_counters)
{
	for (uint64_t held = self->held; held; held &= held - 1) {
		unsigned int counter = __builtin_ctzll(held);
		uint64_t config = counter < PMULAB_FIXED(0) ? CONFIG_INSTRUCTIONS : 0;
		struct pmulab_event event = device_event(counter, config, PMULAB_USER);
		struct pmulab_encoding limited = raw_encoding("limited", config,
							      PMULAB_BIT(counter), 0);
		struct pmulab_program request = device_request(PMULAB_SCOPE_THREAD, &event, 1);

		EXPECT_EQ(-EBUSY, device_start(&request));
		EXPECT_EQ(PMULAB_CAUSE_FIRMWARE, request.refusal.cause);
		EXPECT_EQ(NULL, pmulab_open_raw(&limited, 1, NULL));
		EXPECT_MESSAGE("firmware");
	}
}

/* With no claim held, the library learns which counters are taken only from a refusal. */
TEST_F(firmware, is_stepped_around)
{
	unsigned int n = __builtin_popcount(device_free_counters() & PMULAB_GENERAL_MASK);
	struct pmulab_encoding events[PMULAB_MAX_EVENTS], pair[2];
	struct pmulab *p;

	pmulab_close(self->claim);
	self->claim = NULL;
	loop_events(pair, PMULAB_USER);
	for (unsigned int i = 0; i < n; i++)
		events[i] = pair[i % 2];
	p = pmulab_open_raw(events, n, NULL);
	ASSERT_OPEN(p);
	EXPECT_LOOP(p);
	pmulab_close(p);
}

/* Whether the first counter of firmware's moves while this thread loops */
static bool still_counts(uint64_t held)
{
	unsigned int counter = __builtin_ctzll(held);
	uint32_t address = counter < 32 ? 0xc1 + counter : 0x309 + counter - 32;
	uint64_t before, after;

	model_peek_msr(address, &before);
	loop_run(1000);
	model_peek_msr(address, &after);
	return after != before;
}

TEST_F(firmware, goes_on_counting)
{
	struct pmulab *p = pmulab_open("instructions,branches,cycles");

	ASSERT_OPEN(p);
	for (int n = 0; n < 4; n++) {
		pin(n);
		if (n == 2) {
			EXPECT_LOOP(p);
			ASSERT_OK(pmulab_stop(p));
		}
		for (uint64_t held = self->held; held; held &= held - 1)
			EXPECT_TRUE(still_counts(held));
	}
	pmulab_close(p);
}

TEST_HARNESS_MAIN
