/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's state. Translated code only keeps a tally; pmu_sync() turns what
 * was added since the last call into counts, before any register is read or
 * written, and pmu_configure() works out afresh what each counter counts.
 */
#ifndef PMU_PMU_H
#define PMU_PMU_H

#include <pthread.h>

#include "../model.h"
#include "chip.h"
#include "hooks.h"

#define MAX_THREADS 16 /* in a package */
#define MAX_EXTRA_REGS 8
#define NR_UNCORE 9 /* the last is the fixed counter */

/* Counters are numbered by their bits in IA32_PERF_GLOBAL_CTRL. */
#define FIXED 32
#define FIXED_SLOTS (FIXED + 3)
#define NR_COUNTERS (FIXED + 7)

#define SEL_USER BIT(16)
#define SEL_KERNEL BIT(17)
#define SEL_PIN BIT(19)
#define SEL_INTERRUPT BIT(20)
#define SEL_ANY_THREAD BIT(21)
#define SEL_ENABLE BIT(22)
#define SEL_IN_TX BIT(32)
#define SEL_IN_TX_CHECKPOINTED BIT(33)
#define SEL_USER_DISABLE BIT(37)
#define SEL_GUEST_ONLY BIT(40)
#define SEL_HOST_ONLY BIT(41)

#define FIXED_CLEAR_ON_READ BIT(14)

/* What one CPU did in one ring. */
struct work {
	u64 instructions, branches, stalls, marks;
};

#define RATE_SCALE (MODEL_MIX_WHOLE * 16ULL)

/* Events for each unit of work. */
struct rate {
	u32 instruction, branch, stall, mark;
	u32 cycle; /* in units of 1 / RATE_SCALE */
};

struct counter {
	u64 value;
	u64 selector; /* for a fixed counter, made from its control bits */
	struct rate rate;
	u32 remainder; /* of rate.cycle */
	u64 counted_last; /* Nehalem's erratum */
};

struct uncore {
	struct counter counters[NR_UNCORE];
	u64 global_ctrl, status, match;
};

struct package {
	pthread_mutex_t lock;
	struct pmu *threads[MAX_THREADS];
	unsigned int nr_threads;
	struct uncore uncore;
};

/* All that a reset clears. */
struct registers {
	struct counter counters[NR_COUNTERS];
	u64 global_ctrl, status, fixed_ctrl, force_abort;
	u64 extra[MAX_EXTRA_REGS];
	u64 metrics[MODEL_NR_SHARES]; /* slots times 255 */
	u64 enabled; /* the counters that are switched on */
	u32 magic_seen; /* Nehalem's erratum */
	bool pmi_pending;
};

struct pmu {
	const struct chip *chip;
	const struct core_type *type;
	struct pmu_place place;
	struct package *package;
	struct pmu *sibling;
	struct pmu *next; /* a ring of all CPUs */
	/* The package's where threads share state, and otherwise this CPU's own. */
	pthread_mutex_t *lock, own_lock;

	struct pmu_tally *tally;
	struct work seen[PMU_NR_RINGS]; /* the tally at the last sync */
	struct work injected[PMU_NR_RINGS]; /* marks, jumps and noise since then */
	u64 totals[MODEL_NR_TOTALS];
	struct model_mix mix;
	bool noisy;
	unsigned int seed;

	struct registers regs;
};

/* One rdmsr or wrmsr. */
struct access {
	u32 msr;
	bool write;
	u64 value;
};

/* Advance *@bit to the first set bit at or above it. */
static inline bool next_bit(u64 mask, unsigned int *bit)
{
	if (!(mask >> *bit))
		return false;
	*bit += __builtin_ctzll(mask >> *bit);
	return true;
}

static inline bool has(const struct pmu *pmu, u32 flags)
{
	return pmu->chip->flags & flags;
}

static inline u64 width_mask(const struct pmu *pmu)
{
	return BIT(pmu->chip->width) - 1;
}

static inline u64 general_counters(const struct pmu *pmu)
{
	return BIT(pmu->type->nr_general) - 1;
}

static inline u64 all_counters(const struct pmu *pmu)
{
	return general_counters(pmu) | (u64)pmu->type->fixed << FIXED;
}

static inline u64 global_ctrl_bits(const struct pmu *pmu)
{
	return all_counters(pmu) | (pmu->type->nr_metrics ? MODEL_METRICS : 0);
}

/* A register that holds what was written, and faults on bits outside @valid. */
static inline bool access_plain(struct access *access, u64 *reg, u64 valid)
{
	if (access->write && (access->value & ~valid))
		return false;
	if (access->write)
		*reg = access->value;
	access->value = *reg;
	return true;
}

static inline bool access_read_only(struct access *access, u64 value)
{
	access->value = value;
	return !access->write;
}

/* events.c */
u64 event_encoding(const struct pmu *pmu, u64 selector);
struct rate event_rate(const struct pmu *pmu, unsigned int counter);
struct rate source_rate(const struct pmu *pmu, enum source source);
struct rate hashed_rate(u64 encoding, u64 extra);
u64 counter_events(struct counter *counter, const struct work *work);
u64 *extra_reg(struct pmu *pmu, u32 msr, u64 *valid);

/* errata.c */
void errata_reset(struct pmu *pmu);
void errata_configure(struct pmu *pmu);
bool errata_leaks(const struct pmu *pmu, unsigned int counter);

/* metrics.c */
void metrics_count(struct pmu *pmu, u64 slots);
u64 metrics_read(const struct pmu *pmu);
void metrics_write(struct pmu *pmu, u64 value);

/* uncore.c */
void uncore_count(struct pmu *pmu, const struct work *work);
bool uncore_msr(struct pmu *pmu, struct access *access);

/* amd.c; here and in intel.c, false means #GP */
bool amd_merged(const struct pmu *pmu, unsigned int counter);
void amd_configure(struct pmu *pmu);
bool amd_msr(struct pmu *pmu, struct access *access);
bool amd_rdpmc(struct pmu *pmu, u32 index, u64 *value);

/* intel.c */
void intel_reset(struct pmu *pmu);
bool intel_msr(struct pmu *pmu, struct access *access);
bool intel_rdpmc(struct pmu *pmu, enum pmu_ring ring, u32 index, u64 *value);

/* msr.c */
bool is_pmu_msr(u32 msr);
bool pmu_msr(struct pmu *pmu, struct access *access);

/* count.c */
void pmu_sync(struct pmu *pmu);
void pmu_configure(struct pmu *pmu);
void pmu_set_deadline(struct pmu *pmu);

/* cpuid.c */
void pmu_enumerate(const struct pmu *pmu, u32 leaf, u32 subleaf, struct pmu_regs *out);

/* request.c */
bool pmu_request(struct pmu *pmu, enum pmu_ring ring, u32 request, u64 argument, u64 *answer);

#endif
