/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a program in a guest can ask of the emulated PMU; see docs/emulator.md.
 *
 * Every request is one CPUID instruction, needs no privilege and concerns the
 * CPU that it runs on: pin the thread where that matters. On real hardware
 * model_present() is false, and the other calls do nothing and return 0.
 */
#ifndef SELFTESTS_VM_MODEL_H
#define SELFTESTS_VM_MODEL_H

#include <stdbool.h>
#include <stdint.h>

/*
 * In: EAX is the leaf, ECX the request, EDX:EBX its argument.
 * Out: EDX:EAX is the answer, EBX the signature, ECX nonzero on success.
 */
#define MODEL_LEAF 0x4f000000
#define MODEL_SIGNATURE 0x21554d50 /* "PMU!" */

enum model_request {
	MODEL_GET_NOISY,
	MODEL_GET_TOTAL,
	MODEL_GET_MIX,
	MODEL_SET_MIX,
	MODEL_MARK,
	MODEL_JUMP,
	MODEL_FIND_EVENT,
	MODEL_PEEK_MSR,
	MODEL_GET_COUNTERS,
	MODEL_GET_MACHINE_TOTAL,
};

static inline __attribute__((always_inline)) bool model_ask(enum model_request request,
							    uint64_t argument, uint64_t *answer)
{
	uint32_t a = MODEL_LEAF, b = argument, c = request, d = argument >> 32;
	bool ok;

	__asm__ volatile("cpuid" : "+a"(a), "+b"(b), "+c"(c), "+d"(d) : : "memory");
	ok = (b == MODEL_SIGNATURE) & (c != 0);
	*answer = ((uint64_t)d << 32 | a) & -(uint64_t)ok;
	return ok;
}

static inline __attribute__((always_inline)) uint64_t model_get(enum model_request request,
								uint64_t argument)
{
	uint64_t answer;

	model_ask(request, argument, &answer);
	return answer;
}

static inline bool model_present(void)
{
	uint64_t unused;

	return model_ask(MODEL_GET_NOISY, 0, &unused);
}

/*
 * In the noisy mode each interrupt and fault adds one instruction and one
 * branch to the ring that it interrupts, and cycles vary.
 */
static inline bool model_noisy(void)
{
	return model_get(MODEL_GET_NOISY, 0);
}

/* Totals since power-on, whoever owns the PMU. Noise and jumps are left out. */
enum model_total {
	MODEL_USER_INSTRUCTIONS,
	MODEL_KERNEL_INSTRUCTIONS,
	MODEL_USER_BRANCHES,
	MODEL_KERNEL_BRANCHES,
	MODEL_WRMSR, /* of any register */
	MODEL_RDMSR,
	MODEL_RDPMC,
	MODEL_SYSCALLS,
	MODEL_INTERRUPTS, /* NMIs included */
	MODEL_FAULTS,
	MODEL_PMIS,
	MODEL_NR_TOTALS
};

static inline __attribute__((always_inline)) uint64_t model_total(enum model_total which)
{
	return model_get(MODEL_GET_TOTAL, which);
}

/* The same, of all CPUs together. A halted CPU adds nothing. */
static inline __attribute__((always_inline)) uint64_t model_machine_total(enum model_total which)
{
	return model_get(MODEL_GET_MACHINE_TOTAL, which);
}

/*
 * The top-down mix: shares of the slots in 255ths, in PERF_METRICS's order.
 * The first four add up to 255, and each of the others is part of the share
 * four places before it.
 */
enum model_share {
	MODEL_RETIRING,
	MODEL_BAD_SPECULATION,
	MODEL_FRONTEND_BOUND,
	MODEL_BACKEND_BOUND,
	MODEL_HEAVY_OPERATIONS,
	MODEL_BRANCH_MISPREDICTS,
	MODEL_FETCH_LATENCY,
	MODEL_MEMORY_BOUND,
	MODEL_NR_SHARES
};

#define MODEL_MIX_WHOLE 255

struct model_mix {
	uint8_t share[MODEL_NR_SHARES];
};

static inline struct model_mix model_default_mix(void)
{
	struct model_mix mix = { { 102, 26, 51, 76, 17, 20, 34, 46 } };

	return mix;
}

/*
 * PERF_METRICS reports the mix itself. The events that correct it count these
 * fractions: INT_MISC.UOP_DROPPING of the front-end slots, and five times
 * INT_MISC.CLEARS_COUNT of the bad-speculation slots.
 */
#define MODEL_DROPPED_DIVISOR 16
#define MODEL_CLEARS_DIVISOR 8

static inline struct model_mix model_get_mix(void)
{
	uint64_t bytes = model_get(MODEL_GET_MIX, 0);
	struct model_mix mix;

	__builtin_memcpy(&mix, &bytes, sizeof(mix));
	return mix;
}

/* Holds for both rings until the next call. An impossible mix is refused. */
static inline bool model_set_mix(struct model_mix mix)
{
	uint64_t bytes;

	__builtin_memcpy(&bytes, &mix, sizeof(bytes));
	return model_ask(MODEL_SET_MIX, bytes, &bytes);
}

/* The largest argument of model_mark() and model_jump(). */
#define MODEL_MAX_STEP (1ULL << 48)

/*
 * A raw event, valid on every general counter of every profile and on the
 * uncore's, that counts the amounts given to model_mark() and nothing else.
 */
#define MODEL_FAST_EVENT 0x55fe
#define MODEL_FAST_EVENT_NAME "r55fe"

static inline __attribute__((always_inline)) void model_mark(uint64_t amount)
{
	model_get(MODEL_MARK, amount);
}

/*
 * Retire this many more instructions, none of them a branch: cycles, slots and
 * the hashed events move with them. A running NMI watchdog sees the cycles too,
 * and takes twenty jumps over its period in quick succession for a lockup.
 */
static inline __attribute__((always_inline)) void model_jump(uint64_t instructions)
{
	model_get(MODEL_JUMP, instructions);
}

/* Sets of counters, as in IA32_PERF_GLOBAL_CTRL. */
#define MODEL_GENERAL(i) (1ULL << (i))
#define MODEL_FIXED(i) (1ULL << (32 + (i)))
#define MODEL_METRICS (1ULL << 48)

/* The counters that this CPU has. */
static inline uint64_t model_counters(void)
{
	return model_get(MODEL_GET_COUNTERS, 0);
}

/*
 * The counters that are now enabled with this raw encoding (a selector without
 * its ring, interrupt, AnyThread and enable bits). Fixed counter i answers to
 * perf's pseudo-encoding (i + 1) << 8, and 0 and 1 also to 0xc0 and 0x3c.
 */
static inline uint64_t model_find_event(uint64_t encoding)
{
	return model_get(MODEL_FIND_EVENT, encoding);
}

/* Read a PMU register, unseen by MODEL_RDMSR. False if this CPU lacks it. */
static inline bool model_peek_msr(uint32_t msr, uint64_t *value)
{
	return model_ask(MODEL_PEEK_MSR, msr, value);
}

/* Without noise, these hold exactly. */
static inline uint64_t model_cycles(uint64_t instructions, uint64_t branches)
{
	return instructions + branches;
}

static inline uint64_t model_ref_cycles(uint64_t instructions, uint64_t branches)
{
	return instructions + 2 * branches;
}

/*
 * The count of an event to which the model gives no meaning. @extra is the
 * value of its extra register, or 0. The rates are whole numbers, so a count
 * does not depend on where it was interrupted.
 */
static inline uint64_t model_hashed_count(uint64_t encoding, uint64_t extra, uint64_t instructions,
					  uint64_t branches)
{
	uint64_t hash = encoding;
	int round;

	for (round = 0; round < 4; round++) {
		hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15ULL;
		if (round == 1)
			hash ^= extra;
	}
	return (1 + (hash >> 60)) * instructions + (hash >> 53 & 127) * branches;
}

#endif
