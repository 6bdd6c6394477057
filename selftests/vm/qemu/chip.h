/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Descriptions of the modelled hardware. */
#ifndef PMU_CHIP_H
#define PMU_CHIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

#define BIT(n) (1ULL << (n))
#define GENMASK(high, low) ((~0ULL >> (63 - (high))) & (~0ULL << (low)))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define MSR_OFFCORE_0 0x1a6
#define MSR_OFFCORE_1 0x1a7
#define MSR_LOAD_LATENCY 0x3f6
#define MSR_FRONTEND 0x3f7
#define MSR_SNOOP_0 0x1328
#define MSR_SNOOP_1 0x1329

/* What an event counts. */
enum source {
	UNKNOWN,
	NOTHING,
	MARKS,
	INSTRUCTIONS,
	BRANCHES,
	CYCLES,
	REF_CYCLES,
	SLOTS,
	/* Slots, by the mix */
	RETIRING,
	BAD_SPECULATION,
	FRONTEND_BOUND,
	BACKEND_BOUND,
	HEAVY_OPERATIONS,
	BRANCH_MISPREDICTS,
	MEMORY_BOUND,
	UOPS_ISSUED,
	UOPS_DISPATCHED,
	UOPS_DROPPED,
	/* Cycles, by the mix */
	RECOVERY_CYCLES,
	FETCH_LATENCY_CYCLES,
	CLEARS,
};

struct event {
	u64 encoding;
	enum source source;
};

/* The first entry applies whose range holds (encoding & mask). A last of 0 means first. */
struct constraint {
	u32 first, last, mask;
	u32 counters;
};

struct extra_reg {
	u32 encoding;
	u32 msr;
	u64 valid;
};

/* One kind of core. Each list ends with a zeroed entry, or is NULL. */
struct core_type {
	unsigned int nr_general;
	u32 fixed; /* a mask */
	unsigned int issue_width;
	unsigned int nr_metrics; /* bytes of PERF_METRICS */
	u32 hybrid_id; /* leaf 0x1a */
	const struct event *inherits[3], *events;
	const struct constraint *constraints;
	const struct extra_reg *extra_regs;
};

enum chip_flag {
	/* Kinds of register file other than Intel's architectural one */
	ABSENT = 1 << 0,
	P6 = 1 << 1,
	AMD = 1 << 2,
	/* Features */
	FULL_WIDTH_WRITES = 1 << 3,
	TSX_FILTERS = 1 << 4,
	CLEAR_ON_READ = 1 << 5,
	USER_DISABLE = 1 << 6,
	UNCORE = 1 << 7,
	SHARED_OFFCORE = 1 << 8,
	SMT = 1 << 9,
	/* Errata and obstacles */
	DEAD = 1 << 10,
	FIRMWARE_COUNTERS = 1 << 11,
	NO_USER_RDPMC = 1 << 12,
	REPORTS_ONE_FIXED = 1 << 13,
	STALE_EVENTS = 1 << 14,
	SIBLING_LEAK = 1 << 15,
	TSX_FORCE_ABORT = 1 << 16,
	HIDDEN_METRICS = 1 << 17, /* from IA32_PERF_CAPABILITIES */
	HOLLOW = 1 << 18, /* absent registers read as zero, and ignore writes */
};

struct chip {
	const char *name;
	unsigned int version; /* of Intel's or AMD's perfmon */
	unsigned int width;
	u32 flags;
	/* On a hybrid chip, the second is that of the odd CPUs. */
	const struct core_type *types[2];
};

extern const struct core_type p6, bonnell, nehalem, haswell, haswell_nosmt, skylake, sunny_cove,
	tremont, golden_cove, gracemont, lion_cove, skymont, future_core, zen2, zen4;

const struct chip *chip_find(const char *name);

#endif
