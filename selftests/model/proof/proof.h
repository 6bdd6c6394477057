/* SPDX-License-Identifier: GPL-2.0 */
/*
 * These tests prove the emulated PMU through Linux alone: its perf driver and
 * /dev/cpu/N/msr. They never open /dev/pmulab, and do nothing on real hardware.
 */
#ifndef SELFTESTS_MODEL_PROOF_H
#define SELFTESTS_MODEL_PROOF_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#define BIT(n) (1ULL << (n))

#define SEL_USER BIT(16)
#define SEL_KERNEL BIT(17)
#define SEL_ANY_THREAD BIT(21)
#define SEL_ENABLE BIT(22)

#define MSR_FORCE_ABORT 0x10f
#define MSR_OFFCORE_0 0x1a6
#define MSR_FIXED_COUNTER 0x309
#define MSR_METRICS 0x329
#define MSR_FIXED_CTRL 0x38d
#define MSR_GLOBAL_STATUS 0x38e
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_STATUS_CLEAR 0x390

/* What the vendors' manuals say of the CPU that a profile stands for. */
struct facts {
	const char *profile;
	unsigned int version; /* of Intel's perfmon; 0 for the P6 and AMD */
	unsigned int width;
	uint64_t counters[2]; /* of even and, if they differ, odd CPUs */
	unsigned int issue_width[2];
};

const struct facts *facts(void);
bool profile_is(const char *prefix);

/* These three are for the CPU that the caller is pinned to. */
uint64_t counters_here(void);
unsigned int nr_general(void);
unsigned int issue_width(void);

#define REQUIRE_PROFILE(prefix) REQUIRE(model_present() && profile_is(prefix), prefix)
#define REQUIRE_COUNTING() \
	REQUIRE(model_present() && !profile_is("none") && !profile_is("dead"), "a working model")

/* Pin to CPU 0 and leave the PMU idle. */
void pause_watchdog(void);

/* A user-mode event of this CPU's core PMU, which open_event() opens for this thread. */
struct perf_event_attr raw_event(uint64_t config);
struct perf_event_attr generic_event(uint64_t id);
int open_event(struct perf_event_attr attr, int leader);
uint64_t read_event(int fd);

/* What an event counts in LOOP_ITERATIONS, less the cost of reading it. */
uint64_t count_loop(int fd);
uint64_t count_raw_loop(uint64_t config);

/* The loop's count of an event that has no meaning in the model. */
uint64_t hashed_loop(uint64_t encoding, uint64_t extra);

static inline uint64_t rdpmc(uint32_t index)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return (uint64_t)high << 32 | low;
}

/* False where the CPU raises #GP. */
bool msr_read(int cpu, uint32_t msr, uint64_t *value);
bool msr_write(int cpu, uint32_t msr, uint64_t value);

/* These end the test instead. */
uint64_t msr_get(int cpu, uint32_t msr);
void msr_set(int cpu, uint32_t msr, uint64_t value);

uint32_t selector_msr(unsigned int i);
uint32_t counter_msr(unsigned int i);

/* Nehalem's workaround, which spoils every general counter. */
void run_magic_events(int cpu);

/* Program general counter i, and enable it in the global control if there is one. */
void start_counter(int cpu, unsigned int i, uint64_t selector);

/* What a counter of this CPU gains in LOOP_ITERATIONS. */
uint64_t count_msr_loop(uint32_t msr);

/* Switch all counters off, and leave the rest as perf expects to find it. */
void stop_counters(void);

#endif
