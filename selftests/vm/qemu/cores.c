// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each kind of core: its counters, the events that have a meaning here, and the
 * constraints and extra registers that Linux's arch/x86/events gives it. Where
 * 6.12 and 7.3 differ, whatever either allows is allowed.
 */
#include "chip.h"

/* clang-format off */
#define RANGE(first, last, counters) { first, last, 0xff, counters }
#define CODE(code, counters) { code, 0, 0xff, counters }
#define EXACT(encoding, counters) { encoding, 0, 0xffff, counters }

#define CMASK(n) ((u64)(n) << 24)
#define EDGE BIT(18)

static const struct event architectural_events[] = {
	{ 0x00c0, INSTRUCTIONS }, { 0x00c4, BRANCHES }, { 0x003c, CYCLES }, { 0x013c, REF_CYCLES },
	{}
};

/* A thread runs as if it had its core to itself, so ONE_THREAD_ACTIVE (0x023c) always counts. */
static const struct event sandy_bridge_events[] = {
	{ 0x01c0, INSTRUCTIONS }, { 0x04c4, BRANCHES }, { 0x023c, REF_CYCLES },
	{ 0x010e, UOPS_ISSUED }, { 0x02c2, RETIRING }, { 0x019c, FRONTEND_BOUND },
	{ 0x019c | CMASK(4), FETCH_LATENCY_CYCLES }, {}
};

static const struct event cove_events[] = {
	{ 0x023c, REF_CYCLES }, { 0x083c, REF_CYCLES }, { 0x02ec, CYCLES }, { 0x01a4, SLOTS },
	{ 0x02a4, BACKEND_BOUND }, { 0x019c, FRONTEND_BOUND }, { 0x02c2, RETIRING }, {}
};

static const struct event golden_cove_events[] = {
	{ 0x04a4, BAD_SPECULATION }, { 0x08a4, BRANCH_MISPREDICTS }, { 0x10a4, MEMORY_BOUND },
	{ 0x01c2, HEAVY_OPERATIONS }, { 0x10ad, UOPS_DROPPED }, { 0x01ae, UOPS_ISSUED }, {}
};

static const struct event atom_events[] = {
	{ 0x0071, FRONTEND_BOUND }, { 0x0074, BACKEND_BOUND }, { 0x00c2, RETIRING }, {}
};

/* Architectural from Skymont on */
static const struct event topdown_events[] = {
	{ 0x0073, BAD_SPECULATION }, { 0x019c, FRONTEND_BOUND }, { 0x02a4, BACKEND_BOUND },
	{ 0x02c2, RETIRING }, {}
};

static const struct event zen_events[] = {
	{ 0x00c0, INSTRUCTIONS }, { 0x00c2, BRANCHES }, { 0x0076, CYCLES }, {}
};

#define LOAD_LATENCY(encoding) { encoding, MSR_LOAD_LATENCY, 0xffff }

const struct core_type p6 = {
	.nr_general = 2, .issue_width = 3,
	.events = (const struct event[]){
		{ 0x00c0, INSTRUCTIONS }, { 0x00c4, BRANCHES }, { 0x0079, CYCLES },
		{ 0x002e, NOTHING }, {}
	},
	.constraints = (const struct constraint[]){
		CODE(0x10, 0x1), RANGE(0x11, 0x13, 0x2), CODE(0x14, 0x1), CODE(0xc1, 0x1), {}
	},
};

const struct core_type bonnell = {
	.nr_general = 2, .fixed = 0x7, .issue_width = 2,
	.inherits = { architectural_events },
	.events = (const struct event[]){ { 0x0fc4, BRANCHES }, {} },
};

const struct core_type nehalem = {
	.nr_general = 4, .fixed = 0x7, .issue_width = 4,
	.inherits = { architectural_events },
	.events = (const struct event[]){
		{ 0x01c0, INSTRUCTIONS }, { 0x04c4, BRANCHES }, {}
	},
	.constraints = (const struct constraint[]){
		RANGE(0x40, 0x43, 0x3), CODE(0x48, 0x3), CODE(0x4e, 0x3), CODE(0x51, 0x3),
		CODE(0x63, 0x3), {}
	},
	.extra_regs = (const struct extra_reg[]){
		{ 0x01b7, MSR_OFFCORE_0, 0xffff }, LOAD_LATENCY(0x100b), {}
	},
};

static const struct event haswell_events[] = { { 0x030d | CMASK(1), RECOVERY_CYCLES }, {} };

static const struct constraint haswell_constraints[] = {
	EXACT(0x0148, 0x4), EXACT(0x01c0, 0x2), CODE(0xcd, 0x8), EXACT(0x08a3, 0x4),
	EXACT(0x0ca3, 0x4), EXACT(0x04a3, 0xf), RANGE(0xd0, 0xd3, 0xf), {}
};

static const struct extra_reg haswell_extra_regs[] = {
	{ 0x01b7, MSR_OFFCORE_0, 0x3fffff8fff }, { 0x01bb, MSR_OFFCORE_1, 0x3fffff8fff },
	LOAD_LATENCY(0x01cd), {}
};

const struct core_type haswell = {
	.nr_general = 4, .fixed = 0x7, .issue_width = 4,
	.inherits = { architectural_events, sandy_bridge_events }, .events = haswell_events,
	.constraints = haswell_constraints, .extra_regs = haswell_extra_regs,
};

const struct core_type haswell_nosmt = {
	.nr_general = 8, .fixed = 0x7, .issue_width = 4,
	.inherits = { architectural_events, sandy_bridge_events }, .events = haswell_events,
	.constraints = haswell_constraints, .extra_regs = haswell_extra_regs,
};

const struct core_type skylake = {
	.nr_general = 8, .fixed = 0x7, .issue_width = 4,
	.inherits = { architectural_events, sandy_bridge_events },
	.events = (const struct event[]){
		{ 0x010d, RECOVERY_CYCLES },
		{ 0x010d | CMASK(1), RECOVERY_CYCLES }, {}
	},
	.constraints = (const struct constraint[]){
		EXACT(0x01c0, 0x2), RANGE(0xd0, 0xd2, 0xf), CODE(0xcd, 0xf), CODE(0xc6, 0xf), {}
	},
	.extra_regs = (const struct extra_reg[]){
		{ 0x01b7, MSR_OFFCORE_0, 0x3fffff8fff }, { 0x01bb, MSR_OFFCORE_1, 0x3fffff8fff },
		LOAD_LATENCY(0x01cd), { 0x01c6, MSR_FRONTEND, 0x7fff17 }, {}
	},
};

const struct core_type sunny_cove = {
	.nr_general = 8, .fixed = 0xf, .issue_width = 5, .nr_metrics = 4,
	.inherits = { architectural_events, cove_events },
	.events = (const struct event[]){
		{ 0x01c0, INSTRUCTIONS }, { 0x010e, UOPS_ISSUED },
		{ 0x100d, UOPS_DROPPED }, { 0x010d, RECOVERY_CYCLES },
		{ 0x010d | CMASK(1) | EDGE, CLEARS }, { 0x019c | CMASK(5), FETCH_LATENCY_CYCLES },
		{}
	},
	.constraints = (const struct constraint[]){
		RANGE(0x03, 0x0a, 0xf), RANGE(0x1f, 0x28, 0xf), CODE(0x32, 0xf),
		RANGE(0x48, 0x56, 0xf), RANGE(0x60, 0x8b, 0xf), EXACT(0x04a3, 0xff),
		EXACT(0x10a3, 0xff), EXACT(0x14a3, 0xff), CODE(0xa3, 0xf), RANGE(0xa8, 0xb0, 0xf),
		RANGE(0xb7, 0xbd, 0xf), RANGE(0xd0, 0xe6, 0xf), RANGE(0xef, 0xf4, 0xf), {}
	},
	.extra_regs = (const struct extra_reg[]){
		{ 0x01b7, MSR_OFFCORE_0, 0x3fffffbfff }, { 0x01bb, MSR_OFFCORE_1, 0x3fffffbfff },
		LOAD_LATENCY(0x01cd), { 0x01c6, MSR_FRONTEND, 0x7fff17 }, {}
	},
};

const struct core_type tremont = {
	.nr_general = 4, .fixed = 0x7, .issue_width = 4,
	.inherits = { architectural_events, atom_events },
	.events = (const struct event[]){ { 0x0673, BAD_SPECULATION }, {} },
	.extra_regs = (const struct extra_reg[]){
		{ 0x01b7, MSR_OFFCORE_0, 0x800ff0ffffff9fff },
		{ 0x02b7, MSR_OFFCORE_1, 0x000ff0ffffff9fff }, {}
	},
};

const struct core_type golden_cove = {
	.nr_general = 8, .fixed = 0xf, .issue_width = 6, .nr_metrics = 8, .hybrid_id = 0x40000001,
	.inherits = { architectural_events, cove_events, golden_cove_events },
	.events = (const struct event[]){
		{ 0x019c | CMASK(6), FETCH_LATENCY_CYCLES }, {}
	},
	.constraints = (const struct constraint[]){
		CODE(0x2e, 0xff), CODE(0x3c, 0xff), RANGE(0x01, 0x8f, 0xf), EXACT(0x01a3, 0xf),
		EXACT(0x02a3, 0xf), EXACT(0x08a3, 0xf), EXACT(0x04a4, 0x1), EXACT(0x08a4, 0x1),
		EXACT(0x02cd, 0x1), CODE(0xce, 0x1), RANGE(0xd0, 0xdf, 0xf), {}
	},
	.extra_regs = (const struct extra_reg[]){
		{ 0x012a, MSR_OFFCORE_0, 0x3fffffffff }, { 0x012b, MSR_OFFCORE_1, 0x3fffffffff },
		LOAD_LATENCY(0x01cd), { 0x01c6, MSR_FRONTEND, 0x7fff1f },
		{ 0x40ad, MSR_FRONTEND, 0x7 }, { 0x04c2, MSR_FRONTEND, 0x8 }, {}
	},
};

const struct core_type gracemont = {
	.nr_general = 6, .fixed = 0x7, .issue_width = 5, .hybrid_id = 0x20000001,
	.inherits = { architectural_events, atom_events },
	.events = (const struct event[]){ { 0x0073, BAD_SPECULATION }, {} },
	.extra_regs = (const struct extra_reg[]){
		{ 0x01b7, MSR_OFFCORE_0, 0x8003f03fffffffff },
		{ 0x02b7, MSR_OFFCORE_1, 0x0003f03fffffffff }, LOAD_LATENCY(0x05d0), {}
	},
};

const struct core_type lion_cove = {
	.nr_general = 10, .fixed = 0xf, .issue_width = 8, .nr_metrics = 8, .hybrid_id = 0x40000003,
	.inherits = { architectural_events, cove_events, golden_cove_events },
	.events = (const struct event[]){
		{ 0x019c | CMASK(8), FETCH_LATENCY_CYCLES }, {}
	},
	.constraints = (const struct constraint[]){
		CODE(0x20, 0xf), EXACT(0x0148, 0x4),
		EXACT(0x0175, 0x4), EXACT(0x08a3, 0x4), EXACT(0x0ca3, 0x4), EXACT(0x04a4, 0x1),
		EXACT(0x08a4, 0x1), EXACT(0x10a4, 0x8), EXACT(0x01b1, 0x8), EXACT(0x01cd, 0x3fc),
		EXACT(0x02cd, 0x3), EXACT(0x87d0, 0x3ff), RANGE(0xd0, 0xdf, 0xf), {}
	},
	.extra_regs = (const struct extra_reg[]){
		{ 0x012a, MSR_OFFCORE_0, 0xfffffffffff }, { 0x012b, MSR_OFFCORE_1, 0xfffffffffff },
		LOAD_LATENCY(0x01cd), { 0x02c6, MSR_FRONTEND, 0x9 },
		{ 0x03c6, MSR_FRONTEND, 0x7fff1f }, { 0x40ad, MSR_FRONTEND, 0xf },
		{ 0x04c2, MSR_FRONTEND, 0x8 }, {}
	},
};

const struct core_type skymont = {
	.nr_general = 8, .fixed = 0x77, .issue_width = 8, .hybrid_id = 0x20000003,
	.inherits = { architectural_events, topdown_events },
	.extra_regs = (const struct extra_reg[]){
		{ 0x01b7, MSR_OFFCORE_0, 0x800ff3ffffffffff },
		{ 0x02b7, MSR_OFFCORE_1, 0x000ff3ffffffffff }, LOAD_LATENCY(0x05d0),
		{ 0x0127, MSR_SNOOP_0, ~0ULL }, { 0x0227, MSR_SNOOP_1, ~0ULL }, {}
	},
};

/* Nothing but what CPUID and IA32_PERF_CAPABILITIES can enumerate. */
const struct core_type future_core = {
	.nr_general = 8, .fixed = 0xf, .issue_width = 8, .nr_metrics = 8,
	.inherits = { architectural_events, topdown_events },
	.events = (const struct event[]){ { 0x01a4, SLOTS }, {} },
};

const struct core_type zen2 = {
	.nr_general = 6, .issue_width = 6,
	.events = zen_events,
};

const struct core_type zen4 = {
	.nr_general = 6, .issue_width = 6,
	.inherits = { zen_events },
	.events = (const struct event[]){
		{ 0x100000120, REF_CYCLES }, { 0x00c1, RETIRING },
		{ 0x1000000c2, HEAVY_OPERATIONS }, { 0x07aa, UOPS_DISPATCHED },
		{ 0x1000001a0, FRONTEND_BOUND }, { 0x1000001a0 | CMASK(6), FETCH_LATENCY_CYCLES },
		{ 0x100001ea0, BACKEND_BOUND }, { 0x1000060a0, NOTHING }, {}
	},
};

/* clang-format on */
