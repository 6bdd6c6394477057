// SPDX-License-Identifier: GPL-2.0
/* Very many moves between P-cores and E-cores. */
#include "slow.h"
#include "tour.h"

#define MOVES 100000

/* What a bare rdpmc sees of a tour to an E-core and back, which is two moves */
static __attribute__((noinline, noclone)) uint64_t count_tour(const struct tour *tour,
							      uint32_t index, uint64_t mask)
{
	uint64_t before = pmulab_rdpmc(index);

	move_to(tour->cpu[E]);
	pmulab_rdpmc(index);
	move_to(tour->cpu[P]);
	return (pmulab_rdpmc(index) - before) & mask;
}

static __attribute__((noinline, noclone)) int count_tours(const struct tour *tour, unsigned int n,
							  uint64_t *bare, struct pmulab_count *all)
{
	uint64_t mask;
	uint32_t index;
	int error = pmulab_counter(tour->handle, 0, &index, &mask) ?: pmulab_reset(tour->handle);

	for (*bare = 0; n && !error; n--)
		*bare += count_tour(tour, index, mask);
	return error ?: pmulab_read_detail(tour->handle, all, 1);
}

SLOW_TEST(many_moves_raise_no_signal_and_lose_no_instruction)
{
	struct pmulab_count one, two, many;
	uint64_t bare_one, bare_many;
	struct tour tour;

	REQUIRE_HYBRID();
	tour = begin_tour(P, "instructions,slots,cpu_core/topdown-retiring/");
	ASSERT_OPEN(tour.handle);
	ASSERT_OK(count_tours(&tour, 2, &bare_one, &two));
	ASSERT_OK(count_tours(&tour, 2, &bare_one, &two));
	ASSERT_OK(count_tours(&tour, 1, &bare_one, &one));
	ASSERT_OK(count_tours(&tour, MOVES / 2, &bare_many, &many));

	REQUIRE_EXACT();
	EXPECT_EQ(bare_one * (MOVES / 2), bare_many);
	for (unsigned int type = P; type <= E; type++) {
		uint64_t each = two.core[type].value - one.core[type].value;

		EXPECT_NE(0U, each);
		EXPECT_EQ(one.core[type].value + (MOVES / 2 - 1) * each, many.core[type].value);
	}
	EXPECT_EQ(many.core[P].value + many.core[E].value, many.value);
	pmulab_close(tour.handle);
}

TEST_HARNESS_MAIN
