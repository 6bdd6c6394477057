// SPDX-License-Identifier: GPL-2.0
/* Someone else writes our registers, as a tool built on /dev/cpu/N/msr would. */
#include <fcntl.h>

#include "testing.h"

/* The events' counters: the first is the fixed one, and the second a general one. */
#define MSR_COUNTER 0xc1
#define MSR_SELECTOR 0x186
#define MSR_FIXED_COUNTER 0x309
#define MSR_FIXED_CONTROL 0x38d
#define MSR_GLOBAL_CONTROL 0x38f

FIXTURE(foreign)
{
	struct pmulab *p;
	unsigned int general;
	int msr;
};

FIXTURE_VARIANT(foreign)
{
	unsigned int scope;
	uint32_t address;
	uint64_t value;
};

FIXTURE_VARIANT_ADD(foreign, selector){ PMULAB_SCOPE_THREAD, MSR_SELECTOR, 0x4100c5 };
FIXTURE_VARIANT_ADD(foreign, counter){ PMULAB_SCOPE_THREAD, MSR_COUNTER, 1 << 30 };
FIXTURE_VARIANT_ADD(foreign, fixed_counter){ PMULAB_SCOPE_THREAD, MSR_FIXED_COUNTER, 0 };
FIXTURE_VARIANT_ADD(foreign, fixed_control){ PMULAB_SCOPE_THREAD, MSR_FIXED_CONTROL, 0 };
FIXTURE_VARIANT_ADD(foreign, global_control){ PMULAB_SCOPE_THREAD, MSR_GLOBAL_CONTROL, 0 };
FIXTURE_VARIANT_ADD(foreign, selector_of_a_cpu){ PMULAB_SCOPE_CPU, MSR_SELECTOR, 0 };

FIXTURE_SETUP(foreign)
{
	struct pmulab_options options = { .scope = variant->scope };

	REQUIRE_MODEL();
	if (access("/dev/cpu/0/msr", F_OK))
		RUN("modprobe", "msr");
	self->msr = open("/dev/cpu/0/msr", O_WRONLY);
	ASSERT_LE(0, self->msr);
	pin(0);
	self->p = pmulab_open_with("instructions:u,branches:u", &options);
	ASSERT_OPEN(self->p);
	ASSERT_EQ(PMULAB_FIXED(0), pmulab_event_counter(self->p, 0));
	self->general = pmulab_event_counter(self->p, 1);
}

FIXTURE_TEARDOWN(foreign)
{
}

static bool interfere(FIXTURE_DATA(foreign) * self, const FIXTURE_VARIANT(foreign) * variant)
{
	uint32_t address = variant->address;

	if (address == MSR_COUNTER || address == MSR_SELECTOR)
		address += self->general;
	return pwrite(self->msr, &variant->value, sizeof(variant->value), address) > 0;
}

TEST_F(foreign, is_reported_at_the_next_read_and_mended)
{
	struct pmulab_count counts[2];
	uint64_t totals[2];

	ASSERT_TRUE(pmulab_direct(self->p));
	ASSERT_TRUE(interfere(self, variant));
	EXPECT_EQ(-ENODATA, pmulab_read(self->p, totals, 2));
	EXPECT_MESSAGE("someone else wrote");
	ASSERT_OK(pmulab_read_detail(self->p, counts, 2));
	EXPECT_EQ(PMULAB_GAP_FOREIGN, counts[0].gaps | counts[1].gaps);

	ASSERT_OK(pmulab_reset(self->p));
	loop_run(LOOP_ITERATIONS);
	ASSERT_OK(pmulab_read_kernel(self->p, totals, 2));
	EXPECT_LE(2 * LOOP_ITERATIONS, totals[0]);
	EXPECT_LE(LOOP_ITERATIONS, totals[1]);
}

/* The CPU may still hold the sleeper's settings, and must not trust them when it wakes. */
TEST_F(foreign, while_the_owner_sleeps_does_no_silent_harm)
{
	uint64_t before[2], after[2];
	struct peer peer;

	if (peer_fork(&peer)) {
		peer_receive(&peer);
		_exit(!interfere(self, variant));
	}
	ASSERT_OK(pmulab_read(self->p, before, 2));
	peer_send(&peer, 0);
	ASSERT_EQ(0, peer_wait(&peer));
	loop_run(10 * LOOP_ITERATIONS);
	if (variant->scope == PMULAB_SCOPE_CPU) {
		EXPECT_EQ(-ENODATA, pmulab_read(self->p, after, 2));
		return;
	}
	ASSERT_OK(pmulab_read(self->p, after, 2));
	EXPECT_GT(LOOP_ITERATIONS, after[0] - before[0] - 20 * LOOP_ITERATIONS);
	EXPECT_GT(LOOP_ITERATIONS, after[1] - before[1] - 10 * LOOP_ITERATIONS);
}

TEST_HARNESS_MAIN
