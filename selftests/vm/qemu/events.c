// SPDX-License-Identifier: GPL-2.0-or-later
/* From a selector to the rate at which its counter runs. */
#include "pmu.h"

/* Of the bad-speculation slots, this fraction is recovery; the rest is issued uops. */
#define RECOVERY_DIVISOR 8

u64 event_encoding(const struct pmu *pmu, u64 selector)
{
	u64 control = SEL_USER | SEL_KERNEL | SEL_PIN | SEL_INTERRUPT | SEL_ANY_THREAD | SEL_ENABLE;

	control |= has(pmu, AMD) ? SEL_GUEST_ONLY | SEL_HOST_ONLY : SEL_USER_DISABLE;
	return selector & ~control;
}

/* The part of all slots that @source stands for, in units of 1 / RATE_SCALE. */
static u32 slot_share(const struct pmu *pmu, enum source source)
{
	u32 share[MODEL_NR_SHARES], recovery;

	for (int i = 0; i < MODEL_NR_SHARES; i++)
		share[i] = pmu->mix.share[i] * (RATE_SCALE / MODEL_MIX_WHOLE);
	recovery = share[MODEL_BAD_SPECULATION] / RECOVERY_DIVISOR;

	switch (source) {
	case RETIRING:
		return share[MODEL_RETIRING];
	case BAD_SPECULATION:
		return share[MODEL_BAD_SPECULATION];
	case FRONTEND_BOUND:
		return share[MODEL_FRONTEND_BOUND];
	case BACKEND_BOUND:
		return share[MODEL_BACKEND_BOUND];
	case HEAVY_OPERATIONS:
		return share[MODEL_HEAVY_OPERATIONS];
	case BRANCH_MISPREDICTS:
		return share[MODEL_BRANCH_MISPREDICTS];
	case MEMORY_BOUND:
		return share[MODEL_MEMORY_BOUND];
	case FETCH_LATENCY_CYCLES:
		return share[MODEL_FETCH_LATENCY];
	case UOPS_ISSUED:
		return share[MODEL_RETIRING] + share[MODEL_BAD_SPECULATION] - recovery;
	case UOPS_DISPATCHED:
		return share[MODEL_RETIRING] + share[MODEL_BAD_SPECULATION];
	case UOPS_DROPPED:
		return share[MODEL_FRONTEND_BOUND] / MODEL_DROPPED_DIVISOR;
	case RECOVERY_CYCLES:
		return recovery;
	case CLEARS:
		return share[MODEL_BAD_SPECULATION] / MODEL_CLEARS_DIVISOR;
	default:
		return 0;
	}
}

struct rate source_rate(const struct pmu *pmu, enum source source)
{
	u32 width = pmu->type->issue_width;

	switch (source) {
	case MARKS:
		return (struct rate){ .mark = 1 };
	case INSTRUCTIONS:
		return (struct rate){ .instruction = 1 };
	case BRANCHES:
		return (struct rate){ .branch = 1 };
	case CYCLES:
		return (struct rate){ model_cycles(1, 0), model_cycles(0, 1), .stall = 1 };
	case REF_CYCLES:
		return (struct rate){ model_ref_cycles(1, 0), model_ref_cycles(0, 1), .stall = 1 };
	case SLOTS:
		return (struct rate){ model_cycles(width, 0), model_cycles(0, width),
				      .stall = width };
	case RECOVERY_CYCLES:
	case FETCH_LATENCY_CYCLES:
	case CLEARS:
		return (struct rate){ .cycle = slot_share(pmu, source) };
	default:
		return (struct rate){ .cycle = width * slot_share(pmu, source) };
	}
}

struct rate hashed_rate(u64 encoding, u64 extra)
{
	return (struct rate){ .instruction = model_hashed_count(encoding, extra, 1, 0),
			      .branch = model_hashed_count(encoding, extra, 0, 1) };
}

u64 counter_events(struct counter *counter, const struct work *work)
{
	const struct rate *rate = &counter->rate;
	u64 events = rate->instruction * work->instructions + rate->branch * work->branches +
		     rate->stall * work->stalls + rate->mark * work->marks;

	if (rate->cycle) {
		u64 cycles = model_cycles(work->instructions, work->branches) + work->stalls;
		u64 scaled = cycles % RATE_SCALE * rate->cycle + counter->remainder;

		events += cycles / RATE_SCALE * rate->cycle + scaled / RATE_SCALE;
		counter->remainder = scaled % RATE_SCALE;
	}
	return events;
}

/* A register that serves several events is stored at the index of the first. */
static int extra_index(const struct core_type *type, u32 msr, u64 *valid)
{
	int index = -1;

	*valid = 0;
	for (int i = 0; type->extra_regs && type->extra_regs[i].msr; i++) {
		if (type->extra_regs[i].msr != msr)
			continue;
		*valid |= type->extra_regs[i].valid;
		if (index < 0)
			index = i;
	}
	return index;
}

u64 *extra_reg(struct pmu *pmu, u32 msr, u64 *valid)
{
	int index = extra_index(pmu->type, msr, valid);

	return index < 0 ? NULL : &pmu->regs.extra[index];
}

static struct rate unknown_event_rate(const struct pmu *pmu, u64 encoding)
{
	const struct extra_reg *reg;
	u64 valid;

	for (reg = pmu->type->extra_regs; reg && reg->msr; reg++) {
		if (reg->encoding != (encoding & 0xffff))
			continue;
		/* These are the same event as their twins, and perf swaps them freely. */
		if (reg->msr == MSR_OFFCORE_1 || reg->msr == MSR_SNOOP_1)
			encoding += (u64)reg[-1].encoding - reg->encoding;
		return hashed_rate(encoding,
				   pmu->regs.extra[extra_index(pmu->type, reg->msr, &valid)]);
	}
	return hashed_rate(encoding, 0);
}

static bool allowed(const struct pmu *pmu, u64 encoding, unsigned int counter)
{
	const struct constraint *c;

	if (has(pmu, TSX_FILTERS) && (encoding & SEL_IN_TX_CHECKPOINTED) && counter != 2)
		return false;
	for (c = pmu->type->constraints; c && c->mask; c++)
		if ((encoding & c->mask) >= c->first &&
		    (encoding & c->mask) <= (c->last ?: c->first))
			return c->counters & BIT(counter);
	/* Code 0 is perf's way to name a fixed counter, and no event. */
	return has(pmu, AMD) || (encoding & 0xff);
}

static enum source meaning(const struct event *event, u64 encoding)
{
	while (event && event->source && event->encoding != encoding)
		event++;
	return event ? event->source : UNKNOWN;
}

struct rate event_rate(const struct pmu *pmu, unsigned int counter)
{
	static const enum source fixed[] = {
		INSTRUCTIONS, CYCLES, REF_CYCLES, SLOTS, BAD_SPECULATION, FRONTEND_BOUND, RETIRING,
	};
	u64 encoding = event_encoding(pmu, pmu->regs.counters[counter].selector);
	enum source source;

	if (counter >= FIXED)
		return source_rate(pmu, fixed[counter - FIXED]);
	if (!allowed(pmu, encoding, counter))
		return source_rate(pmu, NOTHING);
	if (encoding == MODEL_FAST_EVENT)
		return source_rate(pmu, MARKS);
	source = meaning(pmu->type->events, encoding);
	for (size_t i = 0; !source && i < ARRAY_SIZE(pmu->type->inherits); i++)
		source = meaning(pmu->type->inherits[i], encoding);
	return source ? source_rate(pmu, source) : unknown_event_rate(pmu, encoding);
}
