// SPDX-License-Identifier: GPL-2.0
/* Threads that move between P-cores and E-cores. */
#include "family.h"

SLOW_TESTS()

#define P PMULAB_CORE_MAIN
#define E PMULAB_CORE_ATOM
#define MOVES 100000

#define REQUIRE_HYBRID() REQUIRE(is_hybrid(), "a hybrid CPU")

struct tour {
	struct pmulab *handle;
	int cpu[2];
};

static struct tour begin_tour(unsigned int type, const char *events)
{
	struct tour tour = { .cpu = { [P] = cpu_of_type(P), [E] = cpu_of_type(E) } };

	move_to(tour.cpu[type]);
	tour.handle = pmulab_open(events);
	return tour;
}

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

struct shover {
	struct tour tour;
	pid_t victim;
	int moves;
};

/* From outside, so that a move can come between any two instructions of a read. */
static void *shove(void *argument)
{
	struct shover *shover = argument;
	cpu_set_t one;

	unpin();
	for (int move = 1; move <= MOVES; move++) {
		CPU_ZERO(&one);
		CPU_SET(shover->tour.cpu[move % 2], &one);
		if (sched_setaffinity(shover->victim, sizeof(one), &one))
			err(1, "sched_setaffinity");
		__atomic_store_n(&shover->moves, move, __ATOMIC_RELAXED);
	}
	return NULL;
}

SLOW_TEST(moves_raise_no_signal_and_lose_no_instruction)
{
	struct shover shover = { .victim = gettid() };
	uint64_t totals[4];
	pthread_t thread;
	struct pmulab *p;

	REQUIRE_HYBRID();
	shover.tour = begin_tour(P, "instructions,branches,slots,cpu_core/topdown-retiring/");
	p = shover.tour.handle;
	ASSERT_OPEN(p);
	ASSERT_EQ(0, pthread_create(&thread, NULL, shove, &shover));
	while (__atomic_load_n(&shover.moves, __ATOMIC_RELAXED) < MOVES) {
		int error;

		/* Forget the gap, so that the next read tries for the metrics again. */
		ASSERT_OK(pmulab_reset(p));
		error = pmulab_read(p, totals, 4);
		ASSERT_TRUE(!error || error == -ENODATA);
		ASSERT_OK(loop_measure_with(read_counted, p, 20000, totals, 2));
		ASSERT_TRUE(count_matches(40000, totals[0]) && count_matches(20000, totals[1]));
		ASSERT_OK(pmulab_read(p, totals, 2));
	}
	pthread_join(thread, NULL);
	pmulab_close(p);
}

TEST_HARNESS_MAIN
