// SPDX-License-Identifier: MIT
/* POWER6 codes that count the same thing. The facts are from Linux's POWER6 driver. */
#include <pmulab/events.h>

#include "events/name.h"

#define PMC_SHIFT 20
#define PMC_MASK (7U << PMC_SHIFT)
#define SELECTOR_WITHOUT_EDGE 0xfe

static const uint32_t same_events[][4] = {
	{ 0x0130e8, 0x2000f6, 0x3000fc }, { 0x080080, 0x10000d, 0x30000c, 0x4000f0 },
	{ 0x080088, 0x200054, 0x3000f0 }, { 0x10000a, 0x2000f4, 0x600005 },
	{ 0x10000b, 0x2000f5 },		  { 0x10000e, 0x400010 },
	{ 0x100010, 0x4000f8 },		  { 0x10001a, 0x200010 },
	{ 0x100026, 0x3000f8 },		  { 0x100054, 0x2000f0 },
	{ 0x100056, 0x2000fc },		  { 0x1000f0, 0x40000a },
	{ 0x1000f8, 0x200008 },		  { 0x1000fc, 0x400006 },
	{ 0x20000e, 0x400007 },		  { 0x200012, 0x300012 },
	{ 0x2000f2, 0x3000f2 },		  { 0x2000f8, 0x300010 },
	{ 0x2000fe, 0x300056 },		  { 0x2d0030, 0x30001a },
	{ 0x30000a, 0x400018 },		  { 0x3000f6, 0x40000e },
	{ 0x3000fe, 0x400056 },
};

/* Two selectors add up the same bus lines, each for its own PMC. Return 0 for other events. */
static uint32_t other_sum(uint32_t code)
{
	unsigned int pmc = code >> PMC_SHIFT & 7, selector = code & SELECTOR_WITHOUT_EDGE;

	if (pmc < 1 || pmc > 4)
		return 0;
	code &= ~PMC_MASK;
	if (selector == 0x32 || selector == 0x34)
		return (code ^ (0x32 ^ 0x34)) | (5 - pmc) << PMC_SHIFT;
	if (selector == 0x38 || selector == 0x3a)
		return (code ^ (0x38 ^ 0x3a)) | ((pmc + 1) % 4 + 1) << PMC_SHIFT;
	return 0;
}

unsigned int pmulab_power6_codes(uint32_t code, uint32_t codes[PMULAB_POWER6_MAX_CODES])
{
	unsigned int n = 1;

	codes[0] = code;
	for (size_t i = 0; code && i < ARRAY_SIZE(same_events); i++) {
		const uint32_t *same = same_events[i];

		if (code != same[0] && code != same[1] && code != same[2] && code != same[3])
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(same_events[i]); j++)
			if (same[j] && same[j] != code)
				codes[n++] = same[j];
		return n;
	}
	codes[1] = other_sum(code);
	return codes[1] ? 2 : 1;
}
