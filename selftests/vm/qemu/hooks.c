// SPDX-License-Identifier: GPL-2.0-or-later
/* QEMU's ways in. Each takes the PMU's lock, and none calls back into QEMU. */
#include <stdlib.h>

#include "pmu.h"

#define MAX_PACKAGES 8

static struct package packages[MAX_PACKAGES];

static void join_package(struct pmu *pmu, struct package *package)
{
	if (!package->nr_threads)
		pthread_mutex_init(&package->lock, NULL);
	pthread_mutex_init(&pmu->own_lock, NULL);
	pmu->lock = has(pmu, SMT | UNCORE) ? &package->lock : &pmu->own_lock;
	pmu->package = package;

	pthread_mutex_lock(&package->lock);
	for (unsigned int i = 0; has(pmu, SMT) && i < package->nr_threads; i++) {
		if (package->threads[i]->place.core == pmu->place.core) {
			pmu->sibling = package->threads[i];
			pmu->sibling->sibling = pmu;
		}
	}
	package->threads[package->nr_threads++] = pmu;
	pthread_mutex_unlock(&package->lock);
}

static void join_machine(struct pmu *pmu)
{
	static struct pmu *first;

	if (!first)
		first = pmu;
	pmu->next = first->next ?: pmu;
	first->next = pmu;
}

static void hook_reset(struct pmu *pmu)
{
	pthread_mutex_lock(pmu->lock);
	pmu_sync(pmu);
	pmu->regs = (struct registers){};
	if (has(pmu, UNCORE))
		pmu->package->uncore = (struct uncore){};
	/* For software that knows no global control, the general counters start enabled. */
	pmu->regs.global_ctrl = general_counters(pmu);
	intel_reset(pmu);
	errata_reset(pmu);
	pmu_configure(pmu);
	pthread_mutex_unlock(pmu->lock);
}

static struct pmu *hook_create(const char *model, bool noisy, struct pmu_place place,
			       struct pmu_tally *tally)
{
	const struct chip *chip = chip_find(model);
	struct pmu *pmu;

	if (!chip || place.package >= MAX_PACKAGES ||
	    packages[place.package].nr_threads == MAX_THREADS)
		return NULL;
	pmu = malloc(sizeof(*pmu));
	if (!pmu)
		return NULL;

	*pmu = (struct pmu){
		.chip = chip,
		.type = chip->types[place.cpu % 2] ?: chip->types[0],
		.place = place,
		.tally = tally,
		.mix = model_default_mix(),
		.noisy = noisy,
		.seed = place.cpu,
	};
	join_machine(pmu);
	join_package(pmu, &packages[place.package]);
	hook_reset(pmu);
	return pmu;
}

static void hook_cpuid(struct pmu *pmu, enum pmu_ring ring, const struct pmu_regs *in,
		       struct pmu_regs *out)
{
	u64 answer = 0;
	bool ok;

	if (in->eax != MODEL_LEAF) {
		pmu_enumerate(pmu, in->eax, in->ecx, out);
		return;
	}
	pthread_mutex_lock(pmu->lock);
	ok = pmu_request(pmu, ring, in->ecx, (u64)in->edx << 32 | in->ebx, &answer);
	pthread_mutex_unlock(pmu->lock);
	*out = (struct pmu_regs){ answer, MODEL_SIGNATURE, ok, answer >> 32 };
}

static enum pmu_access access_msr(struct pmu *pmu, struct access *access)
{
	bool ok;

	pmu->totals[access->write ? MODEL_WRMSR : MODEL_RDMSR]++;
	if (!is_pmu_msr(access->msr))
		return PMU_NOT_MINE;

	pthread_mutex_lock(pmu->lock);
	pmu_sync(pmu);
	ok = pmu_msr(pmu, access);
	if (access->write) {
		pmu_configure(pmu);
		if (access->msr == MSR_OFFCORE_0 && pmu->sibling)
			pmu_configure(pmu->sibling);
	}
	pthread_mutex_unlock(pmu->lock);
	return ok ? PMU_DONE : PMU_FAULT;
}

static enum pmu_access hook_rdmsr(struct pmu *pmu, u32 msr, u64 *value)
{
	struct access access = { .msr = msr };
	enum pmu_access result = access_msr(pmu, &access);

	*value = access.value;
	return result;
}

static enum pmu_access hook_wrmsr(struct pmu *pmu, u32 msr, u64 value)
{
	struct access access = { .msr = msr, .write = true, .value = value };

	return access_msr(pmu, &access);
}

static enum pmu_access hook_rdpmc(struct pmu *pmu, enum pmu_ring ring, u32 index, u64 *value)
{
	bool ok;

	if (has(pmu, ABSENT))
		return PMU_FAULT;
	pthread_mutex_lock(pmu->lock);
	pmu->totals[MODEL_RDPMC]++;
	pmu_sync(pmu);
	ok = has(pmu, AMD) ? amd_rdpmc(pmu, index, value) : intel_rdpmc(pmu, ring, index, value);
	pthread_mutex_unlock(pmu->lock);
	return ok ? PMU_DONE : PMU_FAULT;
}

static void hook_trap(struct pmu *pmu, enum pmu_ring ring, enum pmu_trap trap)
{
	struct work *noise = &pmu->injected[ring];

	if (trap == PMU_INT80) {
		pmu->totals[MODEL_SYSCALLS]++;
		return;
	}
	pmu->totals[trap == PMU_INTERRUPT ? MODEL_INTERRUPTS : MODEL_FAULTS]++;
	if (!pmu->noisy)
		return;

	/* Silicon retires the delivery as a far branch. */
	pthread_mutex_lock(pmu->lock);
	noise->instructions++;
	noise->branches++;
	noise->stalls += 100 + rand_r(&pmu->seed) % 400;
	pthread_mutex_unlock(pmu->lock);
}

static enum pmu_pmi hook_poll(struct pmu *pmu)
{
	bool pending;

	pthread_mutex_lock(pmu->lock);
	pmu_sync(pmu);
	pending = pmu->regs.pmi_pending;
	pmu->regs.pmi_pending = false;
	pmu->totals[MODEL_PMIS] += pending;
	pmu_set_deadline(pmu);
	pthread_mutex_unlock(pmu->lock);

	if (!pending)
		return PMU_NO_PMI;
	return has(pmu, AMD) ? PMU_PMI : PMU_PMI_AND_MASK;
}

__attribute__((visibility("default"))) const struct pmu_hooks pmu_hooks = {
	.create = hook_create,
	.reset = hook_reset,
	.cpuid = hook_cpuid,
	.rdmsr = hook_rdmsr,
	.wrmsr = hook_wrmsr,
	.rdpmc = hook_rdpmc,
	.trap = hook_trap,
	.poll = hook_poll,
};
