/* SPDX-License-Identifier: MIT */
/*
 * Regions: named stretches of a program, counted per call and per item.
 *
 *	static struct pmulab_region parse = PMULAB_REGION("parse");
 *
 *	pmulab_enter(&parse);
 *	n = parse_packets();
 *	pmulab_leave(&parse, n);
 *
 * Nothing is measured until PMULAB_BUNDLE or PMULAB_EVENTS is set in the
 * environment, or pmulab_regions_start() is called. See docs/regions.md.
 */
#ifndef PMULAB_REGION_H
#define PMULAB_REGION_H

#include <pmulab/core.h>
#include <pmulab/report.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PMULAB_MAX_REGIONS 65000 /* names in a process */
#define PMULAB_MAX_REGION_DEPTH 1000

/**
 * struct pmulab_region - a region, which threads may share
 * @name: copied at the first entry. Regions of one name are one region.
 * @id: the library's; zero at first
 */
struct pmulab_region {
	const char *name;
	uint16_t id;
};

/* clang-format off */
#define PMULAB_REGION(name) { (name), 0 }
/* clang-format on */

/**
 * struct pmulab_region_options - what to measure; each has its variable
 * @bundle: PMULAB_BUNDLE: a bundle's name or file
 * @events: PMULAB_EVENTS: a list of events, in place of a bundle
 * @output: PMULAB_OUTPUT: a name for pmulab_report_save(), or "-" for standard
 *	error. The report goes there at the stop or at exit. NULL writes none.
 * @per: PMULAB_PER: "region" or "thread"; NULL for the best that the CPU can do
 * @distribution: PMULAB_DISTRIBUTION: the event that gets a minimum, median,
 *	p99 and maximum, or "all"; NULL for cycles, or else the first event
 */
struct pmulab_region_options {
	const char *bundle;
	const char *events;
	const char *output;
	const char *per;
	const char *distribution;
};

/**
 * pmulab_regions_start() - start measuring in all threads, from zero
 * @options: what to measure
 *
 * Each thread takes its counters at its next entry. One that cannot have them
 * runs on, and the report says why its events were not counted.
 *
 * Return: 0; -EALREADY while measuring; or -errno for bad options.
 */
int pmulab_regions_start(const struct pmulab_region_options *options);

/* Stop, give all counters back and write the output. Return 0 or -errno. */
int pmulab_regions_stop(void);

/**
 * pmulab_regions_report() - report the calls that have ended since the start
 *
 * It works while measuring and after the stop. The keys of a row are "region";
 * "thread", which is "all" for the total; and "part", which is "inclusive",
 * "exclusive" where other regions ran inside, or "empty" for calls with no
 * items. Then come "calls", "items" and each event, named as it was typed.
 *
 * Return: a report to give to pmulab_report_free(), or NULL.
 */
struct pmulab_report *pmulab_regions_report(void);

/*
 * What follows is compiled into programs, and the variable's name carries the
 * version of its layout.
 */
struct pmulab_markers {
	unsigned char on;
	void (*enter)(struct pmulab_markers *markers, struct pmulab_region *region);
	void (*leave)(struct pmulab_markers *markers, struct pmulab_region *region, uint64_t items);
};

extern __thread struct pmulab_markers *pmulab_markers_v1
	__attribute__((__tls_model__("initial-exec")));

#ifdef __x86_64__
/*
 * The call is spelled out so that it takes the same instructions with every
 * compiler and option: only then can its cost be removed exactly. It steps over
 * the red zone, and the library keeps the vector registers.
 */
/* clang-format off */
#define PMULAB_MARK(slot, load_items, region, items)					\
	__asm__ __volatile__(								\
		"{movq pmulab_markers_v1@gottpoff(%%rip), %%rdi"			\
		"|mov rdi, qword ptr [rip + pmulab_markers_v1@gottpoff]}\n\t"		\
		"{movq %%fs:(%%rdi), %%rdi|mov rdi, qword ptr fs:[rdi]}\n\t"		\
		"{cmpb $0, (%%rdi)|cmp byte ptr [rdi], 0}\n\t"				\
		"je .Lpmulab_off%=\n\t"							\
		"{leaq %0, %%rsi|lea rsi, %0}\n\t" load_items				\
		"{leaq -128(%%rsp), %%rsp|lea rsp, [rsp - 128]}\n\t"			\
		"{call *" slot "(%%rdi)|call qword ptr [rdi + " slot "]}\n\t"		\
		"{leaq 128(%%rsp), %%rsp|lea rsp, [rsp + 128]}\n"			\
		".Lpmulab_off%=:"							\
		: : "m"(*(region)), "re"((uint64_t)(items))				\
		: "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory")
/* clang-format on */

/* Enter a region, given by its address. A signal handler must not. */
#define pmulab_enter(region) PMULAB_MARK("8", "", pmulab_as_region(region), 0)

/* Leave the region entered last. A call with no items is an empty poll. */
#define pmulab_leave(region, items) \
	PMULAB_MARK("16", "{movq %1, %%rdx|mov rdx, %1}\n\t", pmulab_as_region(region), items)

/* A check of the type that makes no code, even without optimisation */
#define pmulab_as_region(region) \
	((struct pmulab_region *)(1 ? (region) : (struct pmulab_region *)0))
#else
PMULAB_INLINE void pmulab_enter(struct pmulab_region *region)
{
	if (__atomic_load_n(&pmulab_markers_v1->on, __ATOMIC_RELAXED))
		pmulab_markers_v1->enter(pmulab_markers_v1, region);
}

PMULAB_INLINE void pmulab_leave(struct pmulab_region *region, uint64_t items)
{
	if (__atomic_load_n(&pmulab_markers_v1->on, __ATOMIC_RELAXED))
		pmulab_markers_v1->leave(pmulab_markers_v1, region, items);
}
#endif

#pragma GCC visibility pop
#ifdef __cplusplus
}

/* Is in a region until the end of its scope. Set @items before that. */
struct pmulab_guard {
	explicit pmulab_guard(pmulab_region &region, uint64_t count = 1)
		: items(count), entered(region)
	{
		pmulab_enter(&region);
	}

	~pmulab_guard()
	{
		pmulab_leave(&entered, items);
	}

	pmulab_guard(const pmulab_guard &) = delete;
	pmulab_guard &operator=(const pmulab_guard &) = delete;

	uint64_t items;

private:
	pmulab_region &entered;
};
#endif

#endif /* PMULAB_REGION_H */
