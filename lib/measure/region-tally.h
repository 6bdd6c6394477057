/* SPDX-License-Identifier: MIT */
/* The statistics of regions. Their size is fixed, however many calls there are. */
#ifndef PMULAB_MEASURE_REGION_TALLY_H
#define PMULAB_MEASURE_REGION_TALLY_H

#include <stdbool.h>

#include <pmulab/region.h>

/* A marker reads the time stamp counter, then the events. */
#define TIME 0
#define FIRST_EVENT 1
#define MAX_VALUES (FIRST_EVENT + PMULAB_MAX_EVENTS)

/* Counts below 32 have a bucket each. Above that, every power of two has 16. */
#define BUCKET_BITS 4
#define NR_BUCKETS ((64 - BUCKET_BITS + 1) << BUCKET_BITS)

struct distribution {
	uint64_t min;
	uint64_t max;
	uint64_t bucket[NR_BUCKETS];
};

/* A sum over calls, and the part of it that fell to the regions inside them */
struct amount {
	uint64_t total;
	uint64_t inner;
};

/* Calls of the regions inside another */
struct inner_calls {
	uint64_t direct;
	uint64_t deeper;
};

struct tally {
	uint64_t calls;
	uint64_t items;
	struct distribution *distributions;
	struct inner_calls inside;
	struct inner_calls nesting; /* those of them that had regions inside too */
	struct amount value[MAX_VALUES];
	struct amount resolution; /* of PERF_METRICS, in slots */
};

/* One region in one thread, or in several */
struct slot {
	struct tally busy;
	uint16_t id;
	bool outermost; /* its first call was inside no other region */
	const char *failure; /* why the events' sums are not to be used */
	struct slot *next;
	struct tally empty;
	struct distribution distributions[];
};

/* What the markers of one call add to each value */
struct marker_cost {
	uint64_t own[MAX_VALUES]; /* for the region itself */
	uint64_t full[MAX_VALUES]; /* for each region around it */
	uint64_t nesting[MAX_VALUES]; /* more for those, if it has regions inside */
};

PMULAB_INLINE size_t bucket_of(uint64_t count)
{
	size_t shift = 63 ^ (size_t)__builtin_clzll(count >> BUCKET_BITS | 1);

	return (shift << BUCKET_BITS) + (size_t)(count >> shift);
}

PMULAB_INLINE uint64_t all_of(struct inner_calls calls)
{
	return calls.direct + calls.deeper;
}

/* A slot for free(), or NULL */
struct slot *pmulab_slot_new(uint16_t id, unsigned int nr_distributions);

/* Take the markers' cost out of a tally's sums, or with @sign -1, put it back. */
void pmulab_tally_deduct(struct tally *tally, const struct marker_cost *cost, int sign);

/* Add @from to @to, less the markers' cost. */
void pmulab_slot_add(struct slot *to, const struct slot *from, const struct marker_cost *cost,
		     unsigned int nr_distributions);

/* The least count that @percent of @calls do not exceed, to within a 32nd */
uint64_t pmulab_percentile(const struct distribution *distribution, uint64_t calls,
			   unsigned int percent);

#endif
