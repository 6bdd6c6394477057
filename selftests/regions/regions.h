/* SPDX-License-Identifier: GPL-2.0 */
/* Starting the regions, and looking into their report. */
#ifndef SELFTESTS_REGIONS_REGIONS_H
#define SELFTESTS_REGIONS_REGIONS_H

#include <math.h>

#include "testing.h"

#define NOPS(n) __asm__ volatile(".rept " #n "\n\tnop\n\t.endr")

#define FOUR_EVENTS "instructions,branches,cycles,branch-misses"

#define START(...) ASSERT_OK(pmulab_regions_start(&(struct pmulab_region_options){ __VA_ARGS__ }))

/* For a program whose tests all expect the markers' cost to be removed */
#define NEEDS_64_BITS()                                             \
	static __attribute__((constructor)) void skip_32_bits(void) \
	{                                                           \
		if (sizeof(long) < 8)                               \
			ksft_exit_skip("needs 64-bit markers\n");   \
	}

static struct pmulab_report *report;

#define TAKE_REPORT() ASSERT_OPEN(take_report())

static inline struct pmulab_report *take_report(void)
{
	pmulab_report_free(report);
	report = pmulab_regions_report();
	return report;
}

static inline const struct pmulab_cell *cell(const char *region, const char *part,
					     const char *column)
{
	static const struct pmulab_cell missing = { NAN, "no such cell", PMULAB_NOT_SUPPORTED, 0 };
	const struct pmulab_cell *found = pmulab_report_find(report, column, region, "all", part,
							     NULL);

	return found ? found : &missing;
}

/* A value of all threads; or, with the report shown, one that fails any test */
static inline uint64_t value(const char *region, const char *part, const char *column)
{
	if (cell(region, part, column)->status == PMULAB_OK)
		return llroundl(cell(region, part, column)->value);
	fprintf(stderr, "# no number for %s, %s, %s\n", region, part, column);
	pmulab_report_write(report, stderr, PMULAB_FORMAT_TABLE);
	return INT64_MAX;
}

static inline uint64_t total(const char *region, const char *column)
{
	return value(region, "inclusive", column);
}

static inline bool has_note(const char *words)
{
	const char *note;

	for (size_t i = 0; (note = pmulab_report_note(report, i)); i++)
		if (strstr(note, words))
			return true;
	return false;
}

#endif
