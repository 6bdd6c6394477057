// SPDX-License-Identifier: MIT
/*
 * Placing events on POWER6, and the register values that follow.
 *
 * Most events reach a PMC over a four-byte bus. Each byte carries one unit's
 * signals, and the nest, unit 5, shows one of its subunits at a time.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "events/plan.h"

#define SELECTOR(code) ((code)&0xff)
#define SUBUNIT(code) ((code) >> 8 & 7)
#define BUS_BYTE(code) ((code) >> 12 & 3)
#define UNIT(code) ((code) >> 16 & 0xf)
#define PMC(code) ((code) >> 20 & 7) /* from 1; 0 for any of the first four */
#define ON_BUS 0xf3700
#define LOOKAHEAD 0x4000
#define LOOKAHEAD_VALUE 0x8000

#define NEST 5
#define PROGRAMMABLE_PMCS 4
#define RUN_INSTRUCTIONS 0x500009
#define RUN_CYCLES 0x600005

/* Fields of MMCR1. PMCs count from 0 here. */
#define UNIT_SHIFT(byte) (60 - 4 * (byte))
#define SUBUNIT_SHIFT 45
#define LOOKAHEAD_BIT(pmc) (44 - (pmc))
#define LOOKAHEAD_VALUE_BIT(pmc) (39 - (pmc))
#define UPPER_BYTES_BIT(pmc) (35 - (pmc))
#define SELECTOR_SHIFT(pmc) (24 - 8 * (pmc))

#define MMCRA_SAMPLE_ENABLE 1

/* Fields of MMCR1 that events share, and which of them are spoken for */
struct bus {
	uint64_t value;
	uint64_t mask;
};

static unsigned int pmcs_of(uint32_t code)
{
	if (!PMC(code))
		return (1U << PROGRAMMABLE_PMCS) - 1;
	if (PMC(code) > PROGRAMMABLE_PMCS && code != RUN_INSTRUCTIONS && code != RUN_CYCLES)
		return 0;
	return 1U << (PMC(code) - 1);
}

static struct bus bus_of(uint32_t code)
{
	struct bus bus = { 0, 0 };

	if (!(code & ON_BUS))
		return bus;
	bus.value = (uint64_t)UNIT(code) << UNIT_SHIFT(BUS_BYTE(code));
	bus.mask = 0xfULL << UNIT_SHIFT(BUS_BYTE(code));
	if (UNIT(code) == NEST) {
		bus.value |= (uint64_t)SUBUNIT(code) << SUBUNIT_SHIFT;
		bus.mask |= 7ULL << SUBUNIT_SHIFT;
	}
	return bus;
}

static uint64_t mmcr1_of(uint32_t code, unsigned int pmc)
{
	uint64_t mmcr1 = bus_of(code).value, selector = SELECTOR(code);

	if (pmc >= PROGRAMMABLE_PMCS)
		return 0;
	if (code & ON_BUS) {
		/* These selectors add up bits of byte 0 or 1, unless told to take 2 or 3. */
		if (selector >= 0x30 && selector <= 0x3d && BUS_BYTE(code) >= 2)
			mmcr1 |= PMULAB_BIT(UPPER_BYTES_BIT(pmc));
		/* PMC3 and PMC4 see the halves of the bus the other way round. */
		if (pmc >= 2 && (selector & 0x90) == 0x80)
			selector ^= 0x20;
	}
	if (code & LOOKAHEAD)
		mmcr1 |= PMULAB_BIT(LOOKAHEAD_BIT(pmc));
	if (code & LOOKAHEAD && code & LOOKAHEAD_VALUE)
		mmcr1 |= PMULAB_BIT(LOOKAHEAD_VALUE_BIT(pmc));
	return mmcr1 | selector << SELECTOR_SHIFT(pmc);
}

/* The bit of its bus byte by which an event counts, or -1 if it is not a bus selector. */
static int bus_bit(uint32_t code)
{
	unsigned int selector = SELECTOR(code) & ~1U, pmc = PMC(code);

	if ((selector & 0x90) == 0x80)
		return (int)(selector >> 1 & 7);
	if (!pmc)
		return -1;

	/* Sums of two bits, which two depending on the PMC */
	switch (selector) {
	case 0x30:
	case 0x34:
	case 0x3a:
		return (int)(4 ^ (pmc - 1));
	case 0x36:
		return (int)(5 ^ (pmc - 1));
	case 0x38:
		return (int)(6 ^ (pmc - 1));
	case 0x32:
		return (int)(7 ^ (pmc - 1));
	}

	/* Decodes of the whole byte */
	if ((selector >= 0x40 && selector <= 0x4e) || (selector == 0x28 && pmc % 2) ||
	    (selector == 0x54 && pmc >= 3))
		return 0;
	return -1;
}

/* Whether it counts marked instructions, of which there are none unless sampling is on */
static bool is_marked(uint32_t code)
{
	static const char *const direct[PROGRAMMABLE_PMCS] = {
		"\x06\x1a\x1c\x52",
		"\x06\x0a\x10\x1a\x56",
		"\x06\x08\x0a\x18\x1a\x52",
		"\x12\x18\x1a\x3e",
	};
	static const uint8_t marked_bits[16][4] = {
		[0] = { [3] = 0x01 },
		[1] = { [2] = 0x01 },
		[6] = { [0] = 0x88 },
		[7] = { [0] = 0xf0 }, /* as IBM's groups; Linux lacks bits 4 and 5 */
		[8] = { [2] = 0x01, [3] = 0x04 },
		[9] = { [2] = 0x01, [3] = 0xff },
		[11] = { [0] = 0x10 },
		[13] = { [0] = 0x22 },
	};
	int selector = (int)SELECTOR(code) & ~1, bit = bus_bit(code);

	if (PMC(code) > PROGRAMMABLE_PMCS)
		return false;
	if (PMC(code) && selector && strchr(direct[PMC(code) - 1], selector))
		return true;
	return code & ON_BUS && bit >= 0 && marked_bits[UNIT(code)][BUS_BYTE(code)] >> bit & 1;
}

static unsigned int free_pmcs(const struct pmulab_pool *pool)
{
	return pool->counters[0] & ~pool->busy & ((1U << PMULAB_POWER6_PMCS) - 1);
}

void pmulab_power6_prepare(const struct pmulab_encoding *encoding, const struct pmulab_pool *pool,
			   struct power6_event *event, struct demand *demand)
{
	uint32_t code = encoding->form[0].config;

	event->nr_codes = pmulab_power6_codes(code, event->codes);
	event->pmcs = 0;
	for (unsigned int i = 0; i < event->nr_codes; i++)
		event->pmcs |= pmcs_of(event->codes[i]) & free_pmcs(pool);

	*demand = (struct demand){ .counters = event->pmcs };
	if (event->nr_codes > 1) {
		demand->variant = code;
	} else if (code & ON_BUS) {
		demand->setting[0] = (struct setting){ PMULAB_BIT(BUS_BYTE(code)),
						       bus_of(code).value };
		if (UNIT(code) == NEST)
			demand->setting[1] = (struct setting){ 1, SUBUNIT(code) };
	}
}

/* Lowest PMC first, so that the events of one of IBM's groups land where IBM has them */
static bool place_from(const struct power6_event *const *events, unsigned int i, unsigned int n,
		       unsigned int vacant, struct bus bus, struct pmulab_power6_setup *setup)
{
	if (i == n)
		return true;

	for (unsigned int left = vacant & events[i]->pmcs; left; left &= left - 1) {
		unsigned int pmc = __builtin_ctz(left);

		for (unsigned int c = 0; c < events[i]->nr_codes; c++) {
			uint32_t code = events[i]->codes[c];
			struct bus own = bus_of(code);

			if (!(pmcs_of(code) >> pmc & 1) ||
			    (own.value ^ bus.value) & own.mask & bus.mask)
				continue;
			own.value |= bus.value;
			own.mask |= bus.mask;
			setup->code[i] = code;
			setup->pmc[i] = pmc + 1;
			if (place_from(events, i + 1, n, vacant & ~(1U << pmc), own, setup))
				return true;
		}
	}
	return false;
}

bool pmulab_power6_place(const struct power6_event *const *events, unsigned int n,
			 struct pmulab_power6_setup *setup)
{
	unsigned int pmcs = 0;

	for (unsigned int i = 0; i < n; i++)
		pmcs |= events[i]->pmcs;
	return n <= (unsigned int)__builtin_popcount(pmcs) &&
	       place_from(events, 0, n, pmcs, (struct bus){ 0, 0 }, setup);
}

static bool place_encodings(const struct pmulab_encoding *const *events, unsigned int n,
			    const struct pmulab_pool *pool, struct pmulab_power6_setup *setup)
{
	const struct power6_event *set[PMULAB_POWER6_PMCS] = { NULL };
	struct power6_event prepared[PMULAB_POWER6_PMCS];
	struct demand unused;

	if (n > PMULAB_POWER6_PMCS)
		return false;
	for (unsigned int i = 0; i < n; i++) {
		pmulab_power6_prepare(events[i], pool, &prepared[i], &unused);
		set[i] = &prepared[i];
	}
	return pmulab_power6_place(set, n, setup);
}

int pmulab_power6_explain(const struct pmulab_encoding *const *events, unsigned int n,
			  const struct pmulab_pool *pool)
{
	const struct pmulab_encoding *clash[PMULAB_POWER6_PMCS + 1];
	struct pmulab_power6_setup unused;
	char names[640] = "";
	unsigned int kept = 0;

	n = MIN(n, PMULAB_POWER6_PMCS + 1);
	for (unsigned int i = 0; i < n; i++)
		clash[i] = events[i];

	/* Name each event without which the others would fit, and drop the rest. */
	while (kept < n) {
		const struct pmulab_encoding *suspect = clash[kept];
		size_t used = strlen(names);

		clash[kept] = clash[--n];
		if (!place_encodings(clash, n, pool, &unused))
			continue;
		clash[n++] = clash[kept];
		clash[kept++] = suspect;
		snprintf(names + used, sizeof(names) - used, "%s%s", used ? ", " : "",
			 suspect->name ?: "an event");
	}
	if (n == 1)
		return pmulab_fail(pool->busy ? ENOSPC : EOPNOTSUPP, "no free PMC can count %s",
				   names);
	return pmulab_fail(
		ENOSPC,
		"%s cannot be counted together: they compete for PMCs or for the event bus; use separate passes",
		names);
}

/* Of the codes that count the same as @code, the one that @mmcr1 has on @pmc, or 0 */
static uint32_t code_in(uint64_t mmcr1, unsigned int pmc, uint32_t code)
{
	uint64_t selector = pmc < PROGRAMMABLE_PMCS ? 0xffULL << SELECTOR_SHIFT(pmc) : 0;
	uint32_t codes[PMULAB_POWER6_MAX_CODES];
	unsigned int n = pmulab_power6_codes(code, codes);

	for (unsigned int i = 0; i < n; i++)
		if (pmcs_of(codes[i]) >> pmc & 1 &&
		    !((mmcr1_of(codes[i], pmc) ^ mmcr1) & (selector | bus_of(codes[i]).mask)))
			return codes[i];
	return 0;
}

/* A PMC may have several codes for an event. Where a group has these places, choose as IBM did. */
static void prefer_ibm_codes(const struct pmulab_cpu *cpu, const struct pmulab_encoding *events,
			     unsigned int n, struct pmulab_power6_setup *setup)
{
	struct pmulab_power6_group group;

	for (unsigned int g = 0; pmulab_power6_group_at(cpu, g, &group); g++) {
		uint32_t codes[PMULAB_POWER6_PMCS];
		unsigned int i;

		for (i = 0; i < n; i++) {
			codes[i] = code_in(group.mmcr1, setup->pmc[i] - 1, setup->code[i]);
			if (!codes[i])
				break;
		}
		if (i == n && pmulab_power6_group_holds(&group, events, n)) {
			memcpy(setup->code, codes, n * sizeof(*codes));
			return;
		}
	}
}

int pmulab_power6_setup(const struct pmulab_cpu *cpu, const struct pmulab_encoding *events,
			unsigned int n, const struct pmulab_pool *pool,
			struct pmulab_power6_setup *setup)
{
	const struct pmulab_encoding *set[PMULAB_POWER6_PMCS + 1] = { NULL };

	/* One too many is enough to clash. */
	n = MIN(n, PMULAB_POWER6_PMCS + 1);
	for (unsigned int i = 0; i < n; i++) {
		if (!(events[i].flags & PMULAB_POWER6))
			return pmulab_fail(EINVAL, "event %u is not a POWER6 event", i);
		set[i] = &events[i];
	}
	*setup = (struct pmulab_power6_setup){ .mmcr0 = 0 };
	if (!place_encodings(set, n, pool, setup))
		return pmulab_power6_explain(set, n, pool);
	prefer_ibm_codes(cpu, events, n, setup);

	for (unsigned int i = 0; i < n; i++) {
		setup->mmcr1 |= mmcr1_of(setup->code[i], setup->pmc[i] - 1);
		if (is_marked(setup->code[i]))
			setup->mmcra |= MMCRA_SAMPLE_ENABLE;
	}
	return 0;
}

int pmulab_power6_group_holds(const struct pmulab_power6_group *group,
			      const struct pmulab_encoding *events, unsigned int n)
{
	for (unsigned int i = 0; i < n; i++) {
		uint32_t codes[PMULAB_POWER6_MAX_CODES];
		unsigned int nr_codes = pmulab_power6_codes(events[i].form[0].config, codes);
		bool held = false;

		for (unsigned int pmc = 0; pmc < PMULAB_POWER6_PMCS; pmc++)
			for (unsigned int c = 0; c < nr_codes; c++)
				held |= group->code[pmc] == codes[c];
		if (!held)
			return 0;
	}
	return 1;
}
