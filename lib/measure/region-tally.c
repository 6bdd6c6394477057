// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/param.h>

#include "measure/region-tally.h"

struct slot *pmulab_slot_new(uint16_t id, unsigned int nr_distributions)
{
	struct slot *slot = calloc(1,
				   sizeof(*slot) + nr_distributions * sizeof(struct distribution));

	if (!slot)
		return NULL;
	slot->id = id;
	slot->busy.distributions = slot->distributions;
	for (unsigned int i = 0; i < nr_distributions; i++)
		slot->distributions[i].min = UINT64_MAX;
	return slot;
}

/* The sums wrap, so it does not matter in which order costs come and go. */
void pmulab_tally_deduct(struct tally *tally, const struct marker_cost *cost, int sign)
{
	for (unsigned int i = 0; i < MAX_VALUES; i++) {
		uint64_t own = cost->own[i] * sign, full = cost->full[i] * sign;
		uint64_t nesting = cost->nesting[i] * sign;

		tally->value[i].total -= tally->calls * own + all_of(tally->inside) * full +
					 all_of(tally->nesting) * nesting;
		tally->value[i].inner -= tally->inside.direct * own + tally->inside.deeper * full +
					 tally->nesting.deeper * nesting;
	}
}

static void add_calls(struct inner_calls *to, const struct inner_calls *from)
{
	to->direct += from->direct;
	to->deeper += from->deeper;
}

static void add_amount(struct amount *to, const struct amount *from)
{
	to->total += from->total;
	to->inner += from->inner;
}

static void add_tally(struct tally *to, struct tally from, const struct marker_cost *cost)
{
	pmulab_tally_deduct(&from, cost, 1);
	to->calls += from.calls;
	to->items += from.items;
	add_calls(&to->inside, &from.inside);
	add_calls(&to->nesting, &from.nesting);
	for (unsigned int i = 0; i < MAX_VALUES; i++)
		add_amount(&to->value[i], &from.value[i]);
	add_amount(&to->resolution, &from.resolution);
}

static void add_distribution(struct distribution *to, const struct distribution *from)
{
	to->min = MIN(to->min, from->min);
	to->max = MAX(to->max, from->max);
	for (size_t i = bucket_of(from->min); i <= bucket_of(from->max); i++)
		to->bucket[i] += from->bucket[i];
}

void pmulab_slot_add(struct slot *to, const struct slot *from, const struct marker_cost *cost,
		     unsigned int nr_distributions)
{
	add_tally(&to->busy, from->busy, cost);
	add_tally(&to->empty, from->empty, cost);
	for (unsigned int i = 0; i < nr_distributions; i++)
		add_distribution(&to->distributions[i], &from->distributions[i]);
	if (!to->failure)
		to->failure = from->failure;
}

static uint64_t middle_of(unsigned int bucket)
{
	unsigned int shift = MAX(bucket >> BUCKET_BITS, 1) - 1;

	return ((uint64_t)(bucket - (shift << BUCKET_BITS)) << shift) + ((1ULL << shift) >> 1);
}

uint64_t pmulab_percentile(const struct distribution *distribution, uint64_t calls,
			   unsigned int percent)
{
	unsigned int first = bucket_of(distribution->min), last = bucket_of(distribution->max);
	uint64_t rank = (calls * percent + 99) / 100, seen = 0;
	unsigned int i;

	for (i = first; i < last; i++) {
		seen += distribution->bucket[i];
		if (seen >= rank)
			break;
	}

	return MIN(MAX(middle_of(i), distribution->min), distribution->max);
}
