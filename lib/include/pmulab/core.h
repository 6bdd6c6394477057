/* SPDX-License-Identifier: MIT */
/*
 * The thin part of libpmulab: contexts opened from encodings, and their reads.
 *
 * A call that fails returns NULL and sets errno, or returns a negative errno.
 * Either way pmulab_error() then has the cause and the cure.
 */
#ifndef PMULAB_CORE_H
#define PMULAB_CORE_H

#include <linux/pmulab.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PMULAB_MUST_CHECK __attribute__((__warn_unused_result__))
#define PMULAB_INLINE static inline __attribute__((__always_inline__))

struct pmulab;

/**
 * pmulab_error() - the message of the calling thread's last failed call
 *
 * Return: one line without a newline, valid until this thread's next failure.
 */
const char *pmulab_error(void);

#define PMULAB_MAX_EXTRA_CHOICES 4

/**
 * struct pmulab_form - an event as one core type encodes it
 * @config: PMULAB_CONFIG_* fields, as for a general counter
 * @counters: the counters that it may use; 0 if this core type lacks it
 * @extra: the value that it needs in an extra register
 * @extra_register: the first extra register that can serve, or 0 for none
 * @nr_extra_choices: how many consecutive registers can serve; 0 if only that one
 * @extra_code: for each choice, the event and umask that replace those of @config
 */
struct pmulab_form {
	uint64_t config;
	uint64_t counters;
	uint64_t extra;
	uint8_t extra_register;
	uint8_t nr_extra_choices;
	uint16_t extra_code[PMULAB_MAX_EXTRA_CHOICES];
};

/* Flags of an encoding. With no mode it counts user mode; in a CPU scope, both. */
#define PMULAB_USER PMULAB_EVENT_USER
#define PMULAB_KERNEL PMULAB_EVENT_KERNEL
#define PMULAB_MODES (PMULAB_USER | PMULAB_KERNEL)
#define PMULAB_ALONE PMULAB_EVENT_ALONE /* no other event on a general counter */
#define PMULAB_PAIRED 0x100 /* takes an even counter and the next one */
#define PMULAB_UNCORE 0x200 /* counts in a package scope, and only there */
#define PMULAB_NOTES 0xf000 /* the catalog's own; they do not bear on counting */

/**
 * struct pmulab_encoding - all that is needed to count an event
 * @name: for messages, or NULL; a handle keeps its own copy
 * @flags: see above
 * @form: indexed by &enum pmulab_core_type. Types that the machine lacks are
 *	ignored. The event has the same counter on every type that has it.
 */
struct pmulab_encoding {
	const char *name;
	uint32_t flags;
	struct pmulab_form form[PMULAB_MAX_CORE_TYPES];
};

/**
 * struct pmulab_pool - the counters that events can be placed on
 * @counters: the counters and extra registers of each core type; 0 for no such core
 * @busy: those that are not to be had
 */
struct pmulab_pool {
	uint64_t counters[PMULAB_MAX_CORE_TYPES];
	uint64_t busy;
};

/**
 * struct pmulab_placement - where an event goes
 * @counter: its counter
 * @extra_register: its extra register on each core type, or 0
 */
struct pmulab_placement {
	uint8_t counter;
	uint8_t extra_register[PMULAB_MAX_CORE_TYPES];
};

/**
 * pmulab_match() - place events on counters
 * @events: the events of one set
 * @n: how many
 * @pool: what is to be had
 * @placements: out: @n places
 *
 * If there is a placement it is found, whatever the order. It prefers fixed
 * counters, then high ones, which leaves the most for a later context. It
 * needs no device and sets no message.
 *
 * Return: 0 or -ENOSPC.
 */
int pmulab_match(const struct pmulab_encoding *const *events, unsigned int n,
		 const struct pmulab_pool *pool, struct pmulab_placement *placements);

/* The counters that an event could have if it were alone; of a pair, the even one. */
uint64_t pmulab_usable_counters(const struct pmulab_encoding *event,
				const struct pmulab_pool *pool);

/**
 * pmulab_explain_clash() - say why pmulab_match() failed
 * @events: as given to it
 * @n: likewise
 * @pool: likewise
 *
 * The message names events that clash, none of which is there needlessly.
 *
 * Return: -ENOSPC, or -EOPNOTSUPP if one event cannot be counted even alone on
 * an idle PMU.
 */
int pmulab_explain_clash(const struct pmulab_encoding *const *events, unsigned int n,
			 const struct pmulab_pool *pool);

/**
 * pmulab_placed_config() - an event's config, once its extra register is chosen
 * @form: the event
 * @extra_register: from its placement
 *
 * Return: the config.
 */
uint64_t pmulab_placed_config(const struct pmulab_form *form, unsigned int extra_register);

/**
 * pmulab_counter_name() - name a counter or an extra register
 * @counter: its number
 * @name: out: "0", "fixed1", "metric2", "offcore0" and so on
 *
 * Return: @name.
 */
const char *pmulab_counter_name(unsigned int counter, char name[16]);

/**
 * struct pmulab_options - how to open; all zero counts this thread at once
 * @scope: an &enum pmulab_scope
 * @target: the CPU or package of that scope
 * @flags: PMULAB_PROGRAM_*
 * @nr_sets: how many sets the events form; 0 means one
 * @set_sizes: if @nr_sets is not 0, how many consecutive events each set has
 */
struct pmulab_options {
	unsigned int scope;
	unsigned int target;
	unsigned int flags;
	unsigned int nr_sets;
	const unsigned int *set_sizes;
};

/**
 * pmulab_query() - ask the module what a scope could count on
 * @options: the scope and target, or NULL for this thread
 * @caps: out: the module's answer, or NULL
 * @pool: out: the same for pmulab_match(), or NULL
 *
 * Firmware's counters show only once the PMU has been claimed, so hold a
 * PMULAB_SCOPE_CLAIM context while planning passes.
 *
 * Return: 0 or -errno.
 */
int pmulab_query(const struct pmulab_options *options, struct pmulab_caps *caps,
		 struct pmulab_pool *pool);

/**
 * pmulab_open_raw() - place events and start counting them
 * @events: the events of all sets; none for PMULAB_SCOPE_CLAIM
 * @n: how many
 * @options: or NULL
 *
 * errno is ENOSPC if the events can never be counted together, and EBUSY if
 * they cannot now, because of perf or another context.
 *
 * Return: a handle, or NULL.
 */
struct pmulab *pmulab_open_raw(const struct pmulab_encoding *events, unsigned int n,
			       const struct pmulab_options *options);

/**
 * pmulab_close() - stop counting and free a handle, in any thread
 * @p: a handle that no other thread is using, or NULL
 */
void pmulab_close(struct pmulab *p);

/* These work in any thread of the process, and return 0 or -errno. */
int pmulab_start(struct pmulab *p);
int pmulab_stop(struct pmulab *p);
int pmulab_reset(struct pmulab *p);
int pmulab_select(struct pmulab *p, unsigned int set);

/* The selected set: its size, and event i's name, modes and counter. */
unsigned int pmulab_nr_events(const struct pmulab *p);
const char *pmulab_event_name(const struct pmulab *p, unsigned int i);
unsigned int pmulab_event_modes(const struct pmulab *p, unsigned int i);
unsigned int pmulab_event_counter(const struct pmulab *p, unsigned int i);

/**
 * struct pmulab_core_count - an event's count on one core type
 * @value: what was counted; it means nothing if @gaps has PMULAB_GAP_CORE_TYPE
 * @time_ns: how long the scope ran there while counting
 * @gaps: PMULAB_GAP_*; PMULAB_GAP_CORE_TYPE if this type lacks the event
 */
struct pmulab_core_count {
	uint64_t value;
	uint64_t time_ns;
	uint32_t gaps;
};

/**
 * struct pmulab_count - an event's count and its status
 * @value: what was counted, on all core types
 * @gaps: PMULAB_GAP_*; @value is the whole count only if this is 0
 * @core: the same by &enum pmulab_core_type
 */
struct pmulab_count {
	uint64_t value;
	uint32_t gaps;
	struct pmulab_core_count core[PMULAB_MAX_CORE_TYPES];
};

/**
 * pmulab_read_detail() - read what was counted, complete or not
 * @p: the handle
 * @counts: out: the first @n events of the selected set
 * @n: how many
 *
 * Return: 0 or -errno. A gap is no error here.
 */
PMULAB_MUST_CHECK int pmulab_read_detail(struct pmulab *p, struct pmulab_count *counts,
					 unsigned int n);

/**
 * pmulab_gap_text() - explain a gap
 * @gaps: PMULAB_GAP_*
 *
 * Return: the cause and the cure of the gravest one.
 */
const char *pmulab_gap_text(uint32_t gaps);

/**
 * pmulab_live_tasks() - count the tasks of a command that are still alive
 * @p: the handle
 *
 * Return: their number, or -errno.
 */
int pmulab_live_tasks(struct pmulab *p);

/**
 * pmulab_counter() - get what is needed to run rdpmc by hand
 * @p: a handle of the calling thread, in thread scope
 * @i: an event of the selected set
 * @index: out: for pmulab_rdpmc()
 * @mask: out: (after - before) & mask is exact while the count is below it
 *
 * Return: 0, or -errno for slots, metrics, counters that some core type lacks,
 * and where this thread may not run rdpmc.
 */
PMULAB_MUST_CHECK int pmulab_counter(struct pmulab *p, unsigned int i, uint32_t *index,
				     uint64_t *mask);

/**
 * pmulab_direct() - whether pmulab_read() now needs no system call
 * @p: the handle
 *
 * Return: 1 if the calling thread reads the whole set with rdpmc, otherwise 0.
 */
int pmulab_direct(const struct pmulab *p);

/**
 * pmulab_metrics_resolution() - how far off a metric may be in a read made now
 * @p: the handle
 *
 * PERF_METRICS holds 8-bit shares of the slots since the module last folded it,
 * which it does at each switch, each second and each read through the kernel.
 *
 * Return: a 255th of those slots, rounded up; 0 if reads go through the kernel
 * or the set has no metrics.
 */
uint64_t pmulab_metrics_resolution(const struct pmulab *p);

/* pmulab_read() as a plain function, which it calls for all but the usual case */
PMULAB_MUST_CHECK int pmulab_read_any(struct pmulab *p, uint64_t *totals, unsigned int n);

/* The same, always through the kernel */
PMULAB_MUST_CHECK int pmulab_read_kernel(struct pmulab *p, uint64_t *totals, unsigned int n);

/*
 * What follows is compiled into programs. The name of this variable carries
 * the version of that layout. It is the thread's identity: unlike the thread
 * pointer, it is not passed on to a new thread that reuses a dead one's stack.
 */
extern __thread uint64_t pmulab_thread_v1 __attribute__((__tls_model__("initial-exec")));

PMULAB_INLINE const struct pmulab_page *pmulab_page_of(const struct pmulab *p)
{
	return *(const struct pmulab_page *const *)(const void *)p;
}

PMULAB_INLINE uint64_t pmulab_rdpmc(uint32_t index)
{
	unsigned long low, high;

	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(index) : "memory");
	return (uint64_t)high << 32 | low;
}

/* Wait for earlier instructions to finish; rdpmc alone does not. */
PMULAB_INLINE void pmulab_fence(void)
{
#if defined(__x86_64__) || defined(__SSE2__)
	__asm__ __volatile__("lfence" : : : "memory");
#else
	unsigned int leaf = 0;

	__asm__ __volatile__("cpuid" : "+a"(leaf) : : "ebx", "ecx", "edx", "memory");
#endif
}

/**
 * pmulab_read() - read 64-bit totals
 * @p: the handle
 * @totals: out: the first @n events of the selected set
 * @n: how many; a constant makes the fastest code
 *
 * The thread that opened @p reads with rdpmc alone. Other threads get the same
 * totals through the kernel.
 *
 * Return: 0; -ENODATA once one of these events has missed running time; or
 * another -errno.
 */
PMULAB_MUST_CHECK PMULAB_INLINE int pmulab_read(struct pmulab *p, uint64_t *totals, unsigned int n)
{
	const struct pmulab_page *page = pmulab_page_of(p);
	uint32_t sequence = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
	unsigned int i;

	if (!__builtin_constant_p(n) || n - 1 >= PMULAB_MAX_EVENTS ||
	    __builtin_expect(page->cookie != pmulab_thread_v1, 0) ||
	    __builtin_expect((page->blocked & (0xffffffffU >> ((0 - n) & 31))) != 0, 0))
		return pmulab_read_any(p, totals, n);

		/* clang unrolls before it knows n, so it needs a constant bound. */
#pragma GCC unroll 32
	for (i = 0; i < PMULAB_MAX_EVENTS && i < n; i++) {
		uint64_t value = pmulab_rdpmc(page->event[i].index);

		totals[i] = value + page->event[i].offset;
	}

	__asm__ __volatile__("" : : : "memory");
	if (__builtin_expect(page->sequence != sequence, 0))
		return pmulab_read_any(p, totals, n);
	return 0;
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_CORE_H */
