// SPDX-License-Identifier: GPL-2.0
/*
 * Every name that the catalog has for this CPU opens and counts. The model has
 * constraints of its own, from Linux's driver, and counts 0 where one is broken.
 */
#include "family.h"
#include "slow.h"

/* Events that the model knows never to happen: an L2 request in no state, and SMT contention */
static bool never_happens(const struct pmulab_form *form)
{
	return (cpu_is("p6") && form->config == 0x002e) ||
	       (cpu_is("amdzen4") && form->config == 0x1000060a0);
}

static void check_event(struct __test_metadata *_metadata, const struct pmulab_encoding *event,
			unsigned int type, bool lowest)
{
	unsigned int scope = event->flags & PMULAB_UNCORE ? PMULAB_SCOPE_PACKAGE : 0;
	struct pmulab_options options = { .scope = scope };
	struct pmulab_encoding narrowed = *event;
	struct pmulab_pool pool;
	uint64_t count, usable;
	struct pmulab *p;

	ASSERT_OK(pmulab_query(&options, NULL, &pool));
	usable = pmulab_usable_counters(event, &pool);
	narrowed.form[type].counters &= usable & -usable;
	p = lowest ? pmulab_open_raw(&narrowed, 1, &options) : open_in(scope, 0, event->name);
	if (!p && errno == EOPNOTSUPP && leaks_to_sibling(event))
		return;
	EXPECT_NE(NULL, p)
	{
		TH_LOG("%s: %s", event->name, pmulab_error());
		return;
	}
	EXPECT_TRUE(event->form[type].counters & PMULAB_BIT(pmulab_event_counter(p, 0)));

	/* The uncore counts the kernel as well, so a difference of two runs could be anything. */
	if (scope) {
		loop_run(FAMILY_ITERATIONS);
		ASSERT_OK(pmulab_read(p, &count, 1));
	} else {
		ASSERT_OK(loop_measure_with(read_counted, p, FAMILY_ITERATIONS, &count, 1));
	}
	EXPECT_EQ(never_happens(&event->form[type]), !count)
	TH_LOG("%s on counter %u", event->name, pmulab_event_counter(p, 0));
	pmulab_close(p);
}

SLOW_TEST(every_name_counts_on_an_allowed_counter)
{
	struct pmulab_encoding event;
	struct pmulab_event_info info;
	unsigned int counted = 0, papi_names = 0;
	struct pmulab *claim;

	REQUIRE_EXACT();
	claim = hold_claim();
	ASSERT_OPEN(claim);
	for_each_type(type) {
		if (!has_type(type))
			continue;
		move_to(cpu_of_type(type));
		for (unsigned int i = 0; pmulab_event_at(this_cpu(), i, &info); i++) {
			if (info.kind == PMULAB_KIND_DERIVED || !(info.core_types >> type & 1))
				continue;
			ASSERT_OK(pmulab_encode(this_cpu(), info.name, &event));
			if (pmulab_countable(&event) || is_disputed(&event))
				continue;

			/* The matcher takes the highest counter; try the other end too. */
			check_event(_metadata, &event, type, false);
			if (info.kind == PMULAB_KIND_NATIVE)
				check_event(_metadata, &event, type, true);
			counted++;
			papi_names += !strncmp(info.name, "PNE_", 4);
		}
	}
	TH_LOG("%u names", counted);
	EXPECT_LE(4U, counted);
	if (cpu_is("nehalemep") || cpu_is("p6"))
		EXPECT_EQ(cpu_is("p6") ? 69U : 476U, papi_names);
	pmulab_close(claim);
}

TEST_HARNESS_MAIN
