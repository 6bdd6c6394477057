/* SPDX-License-Identifier: MIT */
/*
 * Snippets: what a few lines cost, measured in place.
 *
 *	struct pmulab_snippets *s = pmulab_snippets_open("instructions,cycles", NULL);
 *
 *	PMULAB_SNIPPET(s, "divide") {
 *		x = x / y;
 *		pmulab_keep(x);
 *	}
 *	report = pmulab_snippets_report(s);
 *
 * The lines run many times over. See docs/regions.md.
 */
#ifndef PMULAB_SNIPPET_H
#define PMULAB_SNIPPET_H

#include <pmulab/bundle.h>
#include <pmulab/report.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct pmulab_snippets;

/**
 * struct pmulab_snippet_options - how to measure; zero picks each default
 * @bundle: a bundle's name or file, in place of the events
 * @samples: how many to take; by default 101, or as few as 5 of slow code
 * @batch: runs of the code in one sample; by default, some 20 microseconds' worth
 */
struct pmulab_snippet_options {
	const char *bundle;
	unsigned int samples;
	unsigned int batch;
};

/**
 * pmulab_snippets_open() - take counters for the calling thread's snippets
 * @events: a list of any length, counted in passes; NULL with a bundle
 * @options: or NULL
 *
 * Return: a handle, or NULL.
 */
struct pmulab_snippets *pmulab_snippets_open(const char *events,
					     const struct pmulab_snippet_options *options);
void pmulab_snippets_close(struct pmulab_snippets *s);

/**
 * pmulab_snippets_report() - report the snippets measured so far
 * @s: the handle
 *
 * A row has the key "snippet"; then the cost of one run in each event, named as
 * it was typed, and in each formula; then "batch", "samples" and "dropped".
 *
 * Return: a report to give to pmulab_report_free(); or NULL, also if measuring
 * any of them failed.
 */
struct pmulab_report *pmulab_snippets_report(struct pmulab_snippets *s);

/**
 * pmulab_snippet_call() - measure code that brings its own loop
 * @s: the handle
 * @name: for the report
 * @loop: goes round @rounds times, at least once
 * @baseline: the same with @copies fewer copies of the code in a round
 * @copies: what the difference is divided by
 *
 * Whatever the functions do before and after their loops cancels out.
 *
 * Return: 0 or -errno.
 */
int pmulab_snippet_call(struct pmulab_snippets *s, const char *name,
			void (*loop)(unsigned long rounds), void (*baseline)(unsigned long rounds),
			unsigned int copies);

/**
 * pmulab_evaluate_per_run() - turn the counts of many runs into the values of one
 * @bundle: the bundle
 * @sample: the counts of all runs; its calls are the runs
 * @values: out: one for each column. What grows with the number of runs, as a
 *	count does, is divided by it; ratios stay as they are.
 *
 * Return: 0 or -ENOMEM.
 */
int pmulab_evaluate_per_run(const struct pmulab_bundle *bundle, const struct pmulab_sample *sample,
			    struct pmulab_value *values);

/*
 * Make the compiler work out variable @x here, and forget what it knew of it.
 * A number or a pointer stays in its register. (Type class 8 is floating point.)
 */
#define pmulab_keep(x)                                                                   \
	__extension__({                                                                  \
		if (__builtin_classify_type(x) < 8 && sizeof(x) <= sizeof(long))         \
			__asm__ __volatile__("" : "+r"(x));                              \
		else if (__builtin_classify_type(x) == 8 && sizeof(x) <= sizeof(double)) \
			pmulab_keep_float(&(x), sizeof(x));                              \
		else                                                                     \
			__asm__ __volatile__("" : "+m"(x));                              \
	})

PMULAB_INLINE void pmulab_keep_float(void *x, size_t size)
{
#ifdef __SSE2__
	if (size == sizeof(float))
		__asm__ __volatile__("" : "+x"(*(float *)x));
	else
		__asm__ __volatile__("" : "+x"(*(double *)x));
#else
	__asm__ __volatile__("" : : "r"(x), "r"(size) : "memory");
#endif
}

/* The parts of PMULAB_SNIPPET() */
void pmulab_snippet_begin(struct pmulab_snippets *s, const char *name, unsigned int copies);
long pmulab_snippet_next(struct pmulab_snippets *s, long rounds_left);

PMULAB_INLINE int pmulab_snippet_count_down(long *rounds)
{
	int more;

	__asm__ __volatile__("dec %0" : "+r"(*rounds), "=@ccnz"(more));
	return more;
}

/* A round must take the same instructions whether or not its body is empty. */
#ifdef __OPTIMIZE__
#define PMULAB_SNIPPET_LOOP                    \
	for (int pmulab_more = 1; pmulab_more; \
	     pmulab_more = pmulab_snippet_count_down(&pmulab_rounds))
#else
#define PMULAB_SNIPPET_LOOP for (pmulab_rounds++; pmulab_snippet_count_down(&pmulab_rounds);)
#endif

/* Measure the statement that follows, which must not leave by break, goto or return. */
#define PMULAB_SNIPPET(s, name)                                             \
	for (long pmulab_rounds = (pmulab_snippet_begin(s, name, 1), 0);    \
	     (pmulab_rounds = pmulab_snippet_next(s, pmulab_rounds)) != 0;) \
		if (pmulab_rounds < 0) {                                    \
			pmulab_rounds = -pmulab_rounds;                     \
			PMULAB_SNIPPET_LOOP                                 \
			{                                                   \
			}                                                   \
		} else                                                      \
			PMULAB_SNIPPET_LOOP

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_SNIPPET_H */
