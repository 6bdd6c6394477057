// SPDX-License-Identifier: MIT
/*
 * Entering and leaving a region.
 *
 * The markers' cost is measured once and taken out of the sums later, so no
 * branch here may depend on a count. lib/regions.mk keeps the compiler off the
 * vector registers; code from other files runs inside keeping_vectors().
 */
#include <cpuid.h>
#include <sys/param.h>

#include "measure/region-markers.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define for_each_value(n) _Pragma("GCC unroll 9") for (unsigned int i = 0; i < (n); i++)

const struct pmulab_page pmulab_held_page = { .blocked = ~0U };
const struct pmulab_page pmulab_stopped_page = { .blocked = ~0U };

/* How a marker is built. Where these are constants, the code has no loops. */
struct shape {
	enum reader reader;
	unsigned int nr_read;
	unsigned int nr_distributions;
};

#ifdef __x86_64__
/* x87, SSE, AVX, AVX-512 and APX, which end at this size in XSAVE's standard form */
#define VECTOR_STATE 0x800e7
#define VECTOR_STATE_SIZE 2688
#define XSAVE_HEADER 64 /* in words */

static bool has_xsave(void)
{
	static unsigned int features;
	unsigned int a, b, c = __atomic_load_n(&features, __ATOMIC_RELAXED), d;

	if (!c) {
		__cpuid(1, a, b, c, d);
		__atomic_store_n(&features, c | 1, __ATOMIC_RELAXED);
	}
	return c & bit_OSXSAVE;
}

static __attribute__((noinline, force_align_arg_pointer)) void keeping_vectors(void (*work)(void *),
									       void *argument)
{
	uint64_t state[VECTOR_STATE_SIZE / 8] __attribute__((aligned(64)));
	bool xsave = has_xsave();

	for_each_value(8)
		state[XSAVE_HEADER + i] = 0;
	if (xsave)
		__asm__ volatile("xsave64 %0" : "+m"(state) : "a"(VECTOR_STATE), "d"(0));
	else
		__asm__ volatile("fxsave64 %0" : "+m"(state));
	__asm__ volatile("emms" : : : "memory");

	work(argument);

	if (xsave)
		__asm__ volatile("xrstor64 %0"
				 :
				 : "m"(state), "a"(VECTOR_STATE), "d"(0)
				 : "memory");
	else
		__asm__ volatile("fxrstor64 %0" : : "m"(state) : "memory");
}

PMULAB_INLINE uint64_t smaller(uint64_t a, uint64_t b)
{
	__asm__("cmp %1, %0\n\tcmova %1, %0" : "+r"(a) : "r"(b) : "cc");
	return a;
}

PMULAB_INLINE uint64_t larger(uint64_t a, uint64_t b)
{
	__asm__("cmp %1, %0\n\tcmovb %1, %0" : "+r"(a) : "r"(b) : "cc");
	return a;
}

PMULAB_INLINE uint64_t less_or_zero(uint64_t a, const uint64_t *b)
{
	static const uint64_t zero;

	__asm__("sub %1, %0\n\tcmovb %2, %0" : "+r"(a) : "m"(*b), "m"(zero) : "cc");
	return a;
}

PMULAB_INLINE struct tally *tally_for(struct slot *slot, uint64_t items)
{
	struct tally *tally = &slot->busy;

	__asm__("test %1, %1\n\tcmovz %2, %0" : "+r"(tally) : "r"(items), "r"(&slot->empty) : "cc");
	return tally;
}

/* In C the compiler would put the addition off, and run out of registers. */
PMULAB_INLINE uint64_t read_event(const struct pmulab_page_event *event)
{
	uint64_t value;

	__asm__ volatile("rdpmc\n\tshl $32, %%rdx\n\tadd %2, %%rax\n\tlea (%%rax, %%rdx), %0"
			 : "=r"(value)
			 : "c"(event->index), "m"(event->offset)
			 : "rax", "rdx", "cc", "memory");
	return value;
}
#else
/* In 32-bit code a marker is an ordinary call, and its cost stays in the counts. */
static void keeping_vectors(void (*work)(void *), void *argument)
{
	work(argument);
}

#define smaller MIN
#define larger MAX
#define less_or_zero(a, b) ((a)-MIN(a, *(b)))

PMULAB_INLINE struct tally *tally_for(struct slot *slot, uint64_t items)
{
	return items ? &slot->busy : &slot->empty;
}

PMULAB_INLINE uint64_t read_event(const struct pmulab_page_event *event)
{
	uint64_t value = pmulab_rdpmc(event->index);

	return value + event->offset;
}
#endif

struct detour_call {
	struct pmulab_markers *markers;
	struct pmulab_region *region;
	enum detour where;
};

static void call_detour(void *argument)
{
	struct detour_call *call = argument;

	call->markers = ((struct detour_markers *)call->markers)
				->detour(call->markers, call->region, call->where);
}

static __attribute__((noinline)) struct pmulab_markers *take_detour(struct detour_call call)
{
	keeping_vectors(call_detour, &call);
	return call.markers;
}

/*
 * Its first arguments are a marker's, so that the usual path need not move them.
 * It starts again by a tail call: a return through here would count in the region.
 */
static __attribute__((noinline, cold)) void detour(struct pmulab_markers *markers,
						   struct pmulab_region *region, uint64_t items,
						   enum detour where)
{
	markers = take_detour((struct detour_call){ markers, region, where });
	if (markers && where >= DETOUR_LEAVE)
		markers->leave(markers, region, items);
	else if (markers)
		markers->enter(markers, region);
}

void pmulab_enter_by_detour(struct pmulab_markers *markers, struct pmulab_region *region)
{
	detour(markers, region, 0, DETOUR_ENTER);
}

void pmulab_leave_nothing(struct pmulab_markers *markers, struct pmulab_region *region,
			  uint64_t items)
{
	(void)markers;
	(void)region;
	(void)items;
}

struct reading {
	const struct region_thread *thread;
	uint64_t *totals;
	uint64_t resolution;
	int err;
};

static void read_any(void *argument)
{
	struct reading *reading = argument;
	const struct region_thread *thread = reading->thread;

	pmulab_fence();
	reading->err = thread->read(thread->handle, reading->totals, thread->nr_read);
	reading->resolution = pmulab_metrics_resolution(thread->handle);
}

PMULAB_INLINE bool is_barred(const struct pmulab_page *page, struct shape shape)
{
	return is_blocked(page, shape.reader == READ_PAGE ? shape.nr_read : PMULAB_MAX_EVENTS);
}

PMULAB_INLINE bool has_changed(const struct region_thread *thread, const struct pmulab_page *page,
			       uint32_t sequence)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return page->sequence != sequence + thread->feigns_race;
}

PMULAB_INLINE void enter(struct pmulab_markers *markers, struct pmulab_region *region,
			 struct shape shape)
{
	struct region_thread *thread = (struct region_thread *)markers;
	const struct pmulab_page *page;
	struct frame *frame;
	struct slot *slot;
	uint32_t sequence;

	set_busy(thread, true);
	page = current_page(thread);
	sequence = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
	if (unlikely(is_barred(page, shape)))
		return detour(markers, region, 0, DETOUR_ENTER);
	frame = thread->top + 1;
	slot = thread->slots[region->id];
	if (unlikely(!slot) || unlikely(frame == thread->last))
		return detour(markers, region, 0, DETOUR_PUSH);

	frame->slot = slot;
	frame->value[TIME].start = __builtin_ia32_rdtsc();
	if (shape.reader == READ_PAGE) {
		pmulab_fence();
		for_each_value(shape.nr_read)
			frame->value[FIRST_EVENT + i].start = read_event(&page->event[i]);
		if (unlikely(has_changed(thread, page, sequence)))
			return detour(markers, region, 0, DETOUR_ENTER_RACE);
		pmulab_fence();
	} else if (shape.reader == READ_ANY) {
		uint64_t totals[PMULAB_MAX_EVENTS];
		struct reading reading = { thread, totals, 0, 0 };

		keeping_vectors(read_any, &reading);
		if (unlikely(reading.err))
			return detour(markers, region, 0, DETOUR_ENTER);
		for_each_value(shape.nr_read)
			frame->value[FIRST_EVENT + i].start = totals[i];
		frame->resolution.start = reading.resolution;
	}
	thread->top = frame;
	set_busy(thread, false);
}

PMULAB_INLINE void add_to_distribution(struct distribution *distribution, uint64_t count)
{
	distribution->min = smaller(distribution->min, count);
	distribution->max = larger(distribution->max, count);
	distribution->bucket[bucket_of(count)]++;
}

PMULAB_INLINE void move(uint64_t *to, uint64_t *from)
{
	*to += *from;
	*from = 0;
}

PMULAB_INLINE void move_calls(struct inner_calls *to, struct inner_calls *parents,
			      struct inner_calls *from)
{
	parents->deeper += all_of(*from);
	move(&to->direct, &from->direct);
	move(&to->deeper, &from->deeper);
}

/* Hand on what ran inside a frame, and leave it empty, as the next enter expects. */
PMULAB_INLINE void move_inner(struct tally *tally, struct frame *frame, struct shape shape)
{
	frame[-1].nesting.direct++;
	move_calls(&tally->inside, &frame[-1].inside, &frame->inside);
	move_calls(&tally->nesting, &frame[-1].nesting, &frame->nesting);
	for_each_value(FIRST_EVENT + shape.nr_read)
		move(&tally->value[i].inner, &frame->value[i].inner);
	if (shape.reader == READ_ANY)
		move(&tally->resolution.inner, &frame->resolution.inner);
}

PMULAB_INLINE uint64_t add_value(struct tally *tally, struct frame *frame, unsigned int i,
				 uint64_t now)
{
	uint64_t count = now - frame->value[i].start;

	tally->value[i].total += count;
	frame[-1].value[i].inner += count;
	return count;
}

/* End the top frame. Its one branch, on regions inside, has a cost for either way. */
PMULAB_INLINE void pop(struct region_thread *thread, uint64_t items, uint64_t *totals,
		       uint64_t resolution, struct shape shape)
{
	const struct marker_cost *cost = &thread->cost;
	uint64_t now = __builtin_ia32_rdtsc();
	struct frame *frame = thread->top;
	struct tally *tally = tally_for(frame->slot, items);

	tally->calls++;
	tally->items += items;
	frame[-1].inside.direct++;
	add_value(tally, frame, TIME, now);
	for_each_value(shape.nr_read)
		totals[i] = add_value(tally, frame, FIRST_EVENT + i, totals[i]);
	if (shape.reader == READ_ANY) {
		tally->resolution.total += frame->resolution.start + resolution;
		frame[-1].resolution.inner += frame->resolution.start + resolution;
	}

	if (unlikely(frame->inside.direct)) {
		for_each_value(shape.nr_distributions) {
			uint64_t markers = all_of(frame->inside) * cost->full[FIRST_EVENT + i] +
					   all_of(frame->nesting) * cost->nesting[FIRST_EVENT + i];

			totals[i] = less_or_zero(totals[i], &markers);
		}
		move_inner(tally, frame, shape);
	}

	/* Noise can leave a count below the markers' cost. */
	for_each_value(shape.nr_distributions)
		add_to_distribution(&tally->distributions[i],
				    less_or_zero(totals[i], &cost->own[FIRST_EVENT + i]));
	thread->top = frame - 1;
	set_busy(thread, false);
}

PMULAB_INLINE struct shape shape_of(const struct pmulab_markers *markers, enum reader reader)
{
	const struct region_thread *thread = (const struct region_thread *)markers;

	return (struct shape){ reader, thread->nr_read, thread->nr_distributions };
}

/* It finds the region again, which spares the usual path a register. */
static __attribute__((noinline, cold)) void leave_after_race(struct region_thread *thread,
							     uint64_t items)
{
	thread->raced.id = thread->top->slot->id;
	detour(&thread->base.markers, &thread->raced, items, DETOUR_LEAVE_RACE);
}

PMULAB_INLINE void leave(struct pmulab_markers *markers, struct pmulab_region *region,
			 uint64_t items, struct shape shape)
{
	struct region_thread *thread = (struct region_thread *)markers;
	uint64_t totals[PMULAB_MAX_EVENTS];
	const struct pmulab_page *page;
	uint32_t sequence;

	set_busy(thread, true);
	page = current_page(thread);
	sequence = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
	if (unlikely(is_barred(page, shape)))
		return detour(markers, region, items, DETOUR_LEAVE);
	if (unlikely(thread->top->slot->id != region->id))
		return detour(markers, region, items, DETOUR_POP);

	if (shape.reader == READ_PAGE) {
		pmulab_fence();
		for_each_value(shape.nr_read)
			totals[i] = read_event(&page->event[i]);
		if (unlikely(has_changed(thread, page, sequence)))
			return leave_after_race(thread, items);
	} else if (shape.reader == READ_ANY) {
		uint64_t any[PMULAB_MAX_EVENTS];
		struct reading reading = { thread, any, 0, 0 };

		keeping_vectors(read_any, &reading);
		if (unlikely(reading.err))
			return detour(markers, region, items, DETOUR_LEAVE);
		return pop(thread, items, any, reading.resolution, shape);
	}
	pop(thread, items, totals, 0, shape);
}

#define DEFINE_MARKERS(name, shape)                                                            \
	static void enter_##name(struct pmulab_markers *markers, struct pmulab_region *region) \
	{                                                                                      \
		enter(markers, region, shape);                                                 \
	}                                                                                      \
                                                                                               \
	static void leave_##name(struct pmulab_markers *markers, struct pmulab_region *region, \
				 uint64_t items)                                               \
	{                                                                                      \
		leave(markers, region, items, shape);                                          \
	}

#define DEFINE_UNROLLED(n) DEFINE_MARKERS(n, ((struct shape){ READ_PAGE, n, 1 }))

DEFINE_MARKERS(nothing, ((struct shape){ READ_NOTHING, 0, 0 }))
DEFINE_MARKERS(page, shape_of(markers, READ_PAGE))
DEFINE_MARKERS(any, shape_of(markers, READ_ANY))
DEFINE_UNROLLED(1)
DEFINE_UNROLLED(2)
DEFINE_UNROLLED(3)
DEFINE_UNROLLED(4)
DEFINE_UNROLLED(5)
DEFINE_UNROLLED(6)
DEFINE_UNROLLED(7)
DEFINE_UNROLLED(8)

#define MARKERS(name)                         \
	{                                     \
		0, enter_##name, leave_##name \
	}

void pmulab_markers_choose(struct region_thread *thread)
{
	static const struct pmulab_markers by_reader[] = {
		[READ_NOTHING] = MARKERS(nothing),
		[READ_PAGE] = MARKERS(page),
		[READ_ANY] = MARKERS(any),
		[READ_KERNEL] = MARKERS(any),
	};
	static const struct pmulab_markers unrolled[] = {
		MARKERS(1), MARKERS(2), MARKERS(3), MARKERS(4),
		MARKERS(5), MARKERS(6), MARKERS(7), MARKERS(8),
	};
	const struct pmulab_markers *chosen = &by_reader[thread->reader];

	if (thread->reader == READ_PAGE && thread->nr_distributions == 1 &&
	    thread->nr_read <= sizeof(unrolled) / sizeof(*unrolled))
		chosen = &unrolled[thread->nr_read - 1];
	thread->base.markers.enter = chosen->enter;
	thread->base.markers.leave = chosen->leave;
}
