// SPDX-License-Identifier: GPL-2.0
/* Threads that move between P-cores and E-cores. */
#include <asm/processor-flags.h>
#include <signal.h>

#include "slow.h"
#include "tour.h"

#define TWICE(events) events "," events

struct rounds {
	const struct tour *tour;
	unsigned long on[2];
	struct pmulab_count counts[2];
};

/* The same code every time, so two calls differ by their loops alone. */
static __attribute__((noinline, noclone)) int visit_both(struct rounds *rounds)
{
	int error = pmulab_reset(rounds->tour->handle);

	loop_run(rounds->on[P]);
	move_to(rounds->tour->cpu[E]);
	loop_run(rounds->on[E]);
	move_to(rounds->tour->cpu[P]);
	return error ?: pmulab_read_detail(rounds->tour->handle, rounds->counts, 2);
}

TEST(counts_are_kept_for_each_core_type)
{
	struct rounds few, many;
	struct tour tour;

	REQUIRE_HYBRID();
	tour = begin_tour(P, "instructions,branches");
	ASSERT_OPEN(tour.handle);
	few = (struct rounds){ .tour = &tour, .on = { 1, 1 } };
	many = (struct rounds){ .tour = &tour, .on = { [P] = 300001, [E] = 700001 } };
	ASSERT_OK(visit_both(&few));
	ASSERT_OK(visit_both(&few));
	ASSERT_OK(visit_both(&many));

	EXPECT_COUNT(600000, many.counts[0].core[P].value - few.counts[0].core[P].value);
	EXPECT_COUNT(1400000, many.counts[0].core[E].value - few.counts[0].core[E].value);
	EXPECT_COUNT(300000, many.counts[1].core[P].value - few.counts[1].core[P].value);
	EXPECT_COUNT(700000, many.counts[1].core[E].value - few.counts[1].core[E].value);
	EXPECT_EQ(many.counts[0].value,
		  many.counts[0].core[P].value + many.counts[0].core[E].value);
	EXPECT_EQ(0U, many.counts[0].gaps);
	EXPECT_NE(0U, many.counts[0].core[P].time_ns);
	EXPECT_NE(0U, many.counts[0].core[E].time_ns);
	pmulab_close(tour.handle);
}

TEST(an_event_that_one_type_lacks_is_marked)
{
	const char *const lists[] = {
		[P] = "instructions,cpu_core/branches/",
		[E] = "instructions,cpu_atom/branches/",
	};

	REQUIRE_HYBRID();
	for (unsigned int home = P; home <= E; home++) {
		struct tour tour = begin_tour(home, lists[home]);
		struct pmulab_count counts[2];
		uint64_t totals[2];

		ASSERT_OPEN(tour.handle);
		EXPECT_LOOP(tour.handle);

		/* Away, and back home, where it would be easy to forget. */
		for (unsigned int step = 1; step <= 2; step++) {
			move_to(tour.cpu[(home + step) % 2]);
			EXPECT_EQ(-ENODATA, pmulab_read(tour.handle, totals, 2));
			EXPECT_EQ(0, pmulab_read(tour.handle, totals, 1));
		}
		ASSERT_OK(pmulab_read_detail(tour.handle, counts, 2));
		EXPECT_EQ(0U, counts[0].gaps);
		EXPECT_EQ((uint32_t)PMULAB_GAP_CORE_TYPE, counts[1].gaps);
		EXPECT_EQ((uint32_t)PMULAB_GAP_CORE_TYPE, counts[1].core[!home].gaps);
		EXPECT_EQ(0U, counts[1].core[home].gaps);
		EXPECT_LT(LOOP_ITERATIONS, counts[1].core[home].value);

		ASSERT_OK(pmulab_reset(tour.handle));
		EXPECT_LOOP(tour.handle);
		pmulab_close(tour.handle);
	}
}

TEST(one_name_has_each_types_own_encoding)
{
	const char *name = "ocr.demand_data_rd.any_response";
	struct tour tour;
	uint64_t count;

	REQUIRE_HYBRID();
	REQUIRE_EXACT();
	tour = begin_tour(P, name);
	ASSERT_OPEN(tour.handle);
	ASSERT_NE(hashed_event(name, P), hashed_event(name, E));
	for (unsigned int step = 0; step < 4; step++) {
		move_to(tour.cpu[step % 2]);
		ASSERT_OK(loop_measure(tour.handle, FAMILY_ITERATIONS, &count, 1));
		EXPECT_EQ(hashed_event(name, step % 2), count);
	}
	pmulab_close(tour.handle);
}

TEST(what_only_p_cores_have_gets_no_rdpmc_index)
{
	struct pmulab_encoding events[PMULAB_MAX_EVENTS];
	struct pmulab_caps caps = device_caps();
	uint64_t general = caps.core[P].counters & ~caps.busy & PMULAB_GENERAL_MASK, mask;
	unsigned int n = __builtin_popcountll(general);
	uint64_t counts[PMULAB_MAX_EVENTS];
	struct pmulab *p;
	uint32_t index;

	REQUIRE_HYBRID();
	for (unsigned int i = 0; i < n; i++)
		ASSERT_OK(pmulab_encode(this_cpu(), "cpu_core/branches/", &events[i]));
	move_to(cpu_of_type(P));
	p = pmulab_open_raw(events, n, NULL);
	ASSERT_OPEN(p);
	ASSERT_OK(loop_measure(p, LOOP_ITERATIONS, counts, n));
	for (unsigned int i = 0; i < n; i++) {
		EXPECT_COUNT(LOOP_ITERATIONS, counts[i]);
		if (!(caps.core[E].counters & PMULAB_BIT(pmulab_event_counter(p, i))))
			EXPECT_GT(0, pmulab_counter(p, i, &index, &mask));
	}
	pmulab_close(p);
}

TEST(events_take_the_counters_that_rdpmc_can_read_first)
{
	struct pmulab_encoding events[PMULAB_MAX_EVENTS];
	unsigned int n = __builtin_popcountll(device_free_counters() & PMULAB_GENERAL_MASK);
	struct pmulab *p;

	REQUIRE_HYBRID();
	for (unsigned int i = 0; i < n; i++)
		ASSERT_OK(pmulab_encode(this_cpu(), "cpu_core/branches/", &events[i]));
	move_to(cpu_of_type(P));
	p = pmulab_open_raw(events, n, NULL);
	ASSERT_OPEN(p);
	EXPECT_TRUE(pmulab_direct(p));
	pmulab_close(p);
}

static volatile sig_atomic_t steps_to_go, destination;

static void step_or_move(int signal, siginfo_t *info, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];

	*flags |= X86_EFLAGS_TF;
	if (steps_to_go--)
		return;
	*flags &= ~X86_EFLAGS_TF;
	move_to(destination);
}

/* Read on a P-core, and be moved after so many instructions. False if the read was shorter. */
static bool read_and_move(const struct tour *tour, int steps, uint64_t *totals, unsigned int n,
			  int *error)
{
	bool moved;

	steps_to_go = steps;
	destination = tour->cpu[E];
	__asm__ volatile("int3" : : : "memory");
	*error = n == 1 ? pmulab_read(tour->handle, totals, 1) :
			  pmulab_read(tour->handle, totals, n);
	moved = steps_to_go < 0;
	while (steps_to_go >= 0)
		;
	move_to(tour->cpu[P]);
	return moved;
}

/* On an E-core, rdpmc of slots, of the metrics or of the last general counters would fault. */
SLOW_TEST(a_read_survives_a_move_at_each_of_its_instructions)
{
	struct sigaction action = { .sa_sigaction = step_or_move, .sa_flags = SA_SIGINFO };
	const char *const lists[] = {
		"instructions",
		"instructions,slots,cpu_core/topdown-retiring/",
		"instructions," TWICE(TWICE(TWICE("cpu_core/branches/"))),
	};

	REQUIRE_HYBRID();
	ASSERT_EQ(0, sigaction(SIGTRAP, &action, NULL));
	for (unsigned int i = 0; i < ARRAY_SIZE(lists); i++) {
		struct tour tour = begin_tour(P, lists[i]);
		uint64_t totals[PMULAB_MAX_EVENTS], later;
		int steps = 0, error;
		bool moved;

		ASSERT_OPEN(tour.handle);
		do {
			/* Forget the gap, which sends every read through the kernel. */
			ASSERT_OK(pmulab_reset(tour.handle));
			loop_run(FAMILY_ITERATIONS);
			moved = read_and_move(&tour, steps++, totals, pmulab_nr_events(tour.handle),
					      &error);
			if (i && error == -ENODATA)
				continue;
			ASSERT_OK(error ?: pmulab_read(tour.handle, &later, 1));
			ASSERT_LT(2 * FAMILY_ITERATIONS, totals[0]);
			ASSERT_LT(totals[0], later);
		} while (moved);
		EXPECT_LT(10, steps);
		pmulab_close(tour.handle);
	}
}

TEST_HARNESS_MAIN
