/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that QEMU and the model know of each other. The model is a shared object
 * beside the QEMU binary, so changing it does not rebuild QEMU.
 */
#ifndef PMU_HOOKS_H
#define PMU_HOOKS_H

#include <stdbool.h>
#include <stdint.h>

enum pmu_ring {
	PMU_KERNEL,
	PMU_USER,
	PMU_NR_RINGS
};

/* Translated code adds to these as each instruction retires. */
struct pmu_tally {
	uint64_t instructions[PMU_NR_RINGS];
	uint64_t branches[PMU_NR_RINGS];
	uint64_t syscalls;
	/* The model's: each block calls poll() once instructions get here. */
	uint64_t deadline[PMU_NR_RINGS];
};

struct pmu_place {
	unsigned int cpu;
	unsigned int package;
	unsigned int core;
};

struct pmu_regs {
	uint32_t eax, ebx, ecx, edx;
};

enum pmu_access {
	PMU_DONE,
	PMU_FAULT,
	PMU_NOT_MINE
};

enum pmu_pmi {
	PMU_NO_PMI,
	PMU_PMI,
	PMU_PMI_AND_MASK
};

enum pmu_trap {
	PMU_INTERRUPT,
	PMU_EXCEPTION,
	PMU_INT80
};

struct pmu;

struct pmu_hooks {
	/* Returns NULL for an unknown model, or too many CPUs. */
	struct pmu *(*create)(const char *model, bool noisy, struct pmu_place place,
			      struct pmu_tally *tally);
	/* Power-on and resume; INIT leaves a PMU as it is. */
	void (*reset)(struct pmu *pmu);
	/* @out comes with QEMU's answer. */
	void (*cpuid)(struct pmu *pmu, enum pmu_ring ring, const struct pmu_regs *in,
		      struct pmu_regs *out);
	enum pmu_access (*rdmsr)(struct pmu *pmu, uint32_t msr, uint64_t *val);
	enum pmu_access (*wrmsr)(struct pmu *pmu, uint32_t msr, uint64_t val);
	enum pmu_access (*rdpmc)(struct pmu *pmu, enum pmu_ring ring, uint32_t index,
				 uint64_t *val);
	void (*trap)(struct pmu *pmu, enum pmu_ring ring, enum pmu_trap trap);
	enum pmu_pmi (*poll)(struct pmu *pmu);
};

#endif
