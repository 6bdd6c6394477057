// SPDX-License-Identifier: GPL-2.0
/* Every bit that has no meaning is refused, with the cause and the event at fault. */
#include "testing.h"

FIXTURE(refusal)
{
	struct pmulab_event events[2], good;
	struct pmulab_program request;
	struct pmulab_core_caps core;
};

FIXTURE_SETUP(refusal)
{
	struct pmulab_program claim = device_request(PMULAB_SCOPE_CLAIM, NULL, 0);

	ASSERT_LE(0, device_start(&claim));
	device_loop_events(self->events);
	self->good = self->events[1];
	self->request = device_request(PMULAB_SCOPE_THREAD, self->events, 2);
	self->core = device_caps().core[0];
}

FIXTURE_TEARDOWN(refusal)
{
}

/* Try the request as the test has spoiled it, and mend its second event. */
static int try(FIXTURE_DATA(refusal) * self)
{
	int fd = device_start(&self->request);

	self->events[1] = self->good;
	return fd < 0 ? fd : close(fd);
}

static bool second_is_refused(FIXTURE_DATA(refusal) * self, enum pmulab_cause cause)
{
	const struct pmulab_refusal *refusal = &self->request.refusal;
	int error = try(self);

	if (error == -EINVAL && refusal->cause == cause && refusal->event == 1)
		return true;
	fprintf(stderr, "# error %d, cause %u, event %d\n", error, refusal->cause, refusal->event);
	return false;
}

#define EXPECT_REFUSED(cause) EXPECT_TRUE(second_is_refused(self, PMULAB_CAUSE_##cause))

TEST_F(refusal, reserved_config_bits)
{
	/* The modes, pin control, the interrupt, enable, and the bits that no CPU gives away */
	const uint64_t never = 0xffff0000005b0000;

	EXPECT_EQ(0, self->core.config_mask & never);
	for (int bit = 0; bit < 64; bit++) {
		if (self->core.config_mask & PMULAB_BIT(bit))
			continue;
		self->events[1].form[0].config |= PMULAB_BIT(bit);
		EXPECT_REFUSED(CONFIG)
		{
			TH_LOG("bit %d", bit);
		}
	}
	EXPECT_EQ(0, try(self));
}

TEST_F(refusal, a_config_on_a_fixed_counter)
{
	REQUIRE(self->core.counters & PMULAB_FIXED_MASK, "fixed counters");
	for (int bit = 0; bit < 64; bit++) {
		if (self->core.config_mask & PMULAB_CONFIG_ANY_THREAD & PMULAB_BIT(bit))
			continue;
		self->events[1] = device_event(PMULAB_FIXED(0), PMULAB_BIT(bit), PMULAB_USER);
		EXPECT_REFUSED(CONFIG);
	}
}

TEST_F(refusal, counters_that_do_not_exist)
{
	for (unsigned int counter = 0; counter < 256; counter++) {
		if (counter < 64 &&
		    (self->core.counters & ~PMULAB_EXTRA_MASK & PMULAB_BIT(counter)))
			continue;
		self->events[1] = device_event(counter, 0, PMULAB_USER);
		EXPECT_REFUSED(COUNTER)
		{
			TH_LOG("counter %u", counter);
		}
	}
}

TEST_F(refusal, a_counter_used_twice)
{
	self->events[1].counter = self->events[0].counter;
	EXPECT_REFUSED(COUNTER);

	self->events[1].counter = self->events[0].counter;
	self->events[1].set = 1;
	EXPECT_EQ(0, try(self));
}

TEST_F(refusal, registers_that_are_not_extra_ones)
{
	for (unsigned int number = 1; number < 256; number++) {
		if (number < 64 && (self->core.counters & PMULAB_EXTRA_MASK & PMULAB_BIT(number)))
			continue;
		self->events[1].form[0].extra_register = number;
		EXPECT_REFUSED(EXTRA)
		{
			TH_LOG("register %u", number);
		}
	}
	self->events[1].form[0].extra = 1;
	EXPECT_REFUSED(EXTRA);
}

static struct pmulab_event offcore(unsigned int counter, uint64_t response)
{
	struct pmulab_event event = device_event(counter, 0x01b7, PMULAB_USER);

	event.form[0].extra = response;
	event.form[0].extra_register = PMULAB_OFFCORE(0);
	return event;
}

/* The model raises #GP for a reserved bit that gets through, and the kernel then warns. */
TEST_F(refusal, bad_offcore_responses)
{
	int accepted = 0;

	REQUIRE_MODEL();
	for (int bit = 0; bit < 64; bit++) {
		self->events[1] = offcore(0, PMULAB_BIT(bit));
		if (!try(self)) {
			accepted++;
			EXPECT_GT(38, bit);
		} else {
			EXPECT_EQ(PMULAB_CAUSE_EXTRA, self->request.refusal.cause);
		}
	}
	EXPECT_LE(30, accepted);

	self->events[1] = device_event(0, 0x01b7, PMULAB_USER);
	EXPECT_REFUSED(EXTRA);

	self->events[0] = offcore(1, 0x10001);
	self->events[1] = offcore(0, 0x10002);
	EXPECT_REFUSED(EXTRA);
	self->events[1] = offcore(0, 0x10001);
	EXPECT_EQ(0, try(self));
}

TEST_F(refusal, modes)
{
	self->events[1].flags = 0;
	EXPECT_REFUSED(MODE);

	if (!geteuid() && (self->core.counters & PMULAB_METRIC_MASK)) {
		self->events[0] = device_event(PMULAB_SLOTS, 0, PMULAB_USER);
		self->events[1] = device_event(PMULAB_METRIC(0), 0, PMULAB_MODES);
		EXPECT_REFUSED(MODE);
	}
}

TEST_F(refusal, unknown_flags)
{
	for (int bit = 3; bit < 32; bit++) {
		self->events[1].flags |= 1U << bit;
		EXPECT_EQ(-EINVAL, try(self));
	}
	for (int bit = 2; bit < 32; bit++) {
		self->request.flags = 1U << bit;
		EXPECT_EQ(-EINVAL, try(self));
	}
}

TEST_F(refusal, reserved_fields)
{
	struct pmulab_event *event = &self->events[1];
	const int absent = PMULAB_MAX_CORE_TYPES - 1;

	event->__reserved = 1;
	EXPECT_EQ(-EINVAL, try(self));
	for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		for (size_t i = 0; i < sizeof(event->form[0].__reserved); i++) {
			event->form[type].__reserved[i] = 1;
			EXPECT_EQ(-EINVAL, try(self));
		}
	}
	event->form[absent].config = 1;
	EXPECT_EQ(-EINVAL, try(self));
	for (int type = absent; type < 8; type++) {
		event->core_types |= 1 << type;
		EXPECT_EQ(-EINVAL, try(self));
	}
	*event = (struct pmulab_event){ .flags = event->flags, .counter = event->counter };
	EXPECT_EQ(-EINVAL, try(self));
}

TEST_F(refusal, scopes_and_targets)
{
	struct pmulab_caps caps = { .size = sizeof(caps), .scope = PMULAB_SCOPE_CLAIM + 1 };

	EXPECT_EQ(-EINVAL, device_call(device_open(), PMULAB_GET_CAPS, &caps));
	self->request.scope = PMULAB_SCOPE_CLAIM + 1;
	EXPECT_EQ(-EINVAL, try(self));
	self->request.scope = PMULAB_SCOPE_CLAIM;
	EXPECT_EQ(-EINVAL, try(self));

	self->request.scope = PMULAB_SCOPE_THREAD;
	self->request.target = 1;
	EXPECT_EQ(-EINVAL, try(self));

	REQUIRE_ROOT();
	self->request.scope = PMULAB_SCOPE_CPU;
	for (uint32_t target = 1 << 14; target; target <<= 1) {
		self->request.target = target;
		EXPECT_EQ(-ENODEV, try(self));
		EXPECT_EQ(PMULAB_CAUSE_TARGET, self->request.refusal.cause);
	}
}

TEST_F(refusal, sets_out_of_order)
{
	self->events[1].set = 2;
	EXPECT_EQ(-EINVAL, try(self));

	self->request.scope = PMULAB_SCOPE_COMMAND;
	self->events[1].set = 1;
	EXPECT_EQ(-EINVAL, try(self));

	self->request.scope = PMULAB_SCOPE_THREAD;
	self->events[0].set = 1;
	EXPECT_EQ(-EINVAL, try(self));
}

TEST_F(refusal, past_the_limits)
{
	struct pmulab_event events[PMULAB_MAX_SETS + 1];

	self->request.nr_events = 0;
	EXPECT_EQ(-EINVAL, try(self));
	self->request.nr_events = ~0U;
	EXPECT_EQ(-E2BIG, try(self));

	for (unsigned int set = 0; set < ARRAY_SIZE(events); set++) {
		events[set] = self->good;
		events[set].set = set;
	}
	self->request = device_request(PMULAB_SCOPE_THREAD, events, ARRAY_SIZE(events));
	EXPECT_EQ(-E2BIG, try(self));
}

TEST_HARNESS_MAIN
