/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_PMU_INTEL_MODELS_H
#define PMULAB_PMU_INTEL_MODELS_H

#include "pmu/pmu.h"

#define INTEL_NEEDS_PRIMING BIT(0) /* errata AAK100, AAP53 and BD53 */
#define INTEL_SHARED_OFFCORE BIT(1) /* SMT siblings share the offcore registers */
#define INTEL_SIBLING_LEAK BIT(2) /* errata BJ122, BV98 and HSD29 */
#define INTEL_LEVEL_1_ONLY BIT(3) /* PERF_METRICS has four bytes */
#define INTEL_MODEST_P_CORE BIT(4) /* P-cores enumerate only what the E-cores have too */
#define INTEL_LOWPOWER_CORES BIT(5) /* its Crestmont cores are a third type */

/* What CPUID does not say about a model */
struct intel_model {
	u16 ids[12]; /* family << 8 | model, then zeros */
	unsigned int quirks;
	const struct pmu_extra_rule *extra_rules[PMU_CORE_TYPES];
};

/* A model newer than the table has no quirks and no extra registers. */
const struct intel_model *intel_find_model(void);

#endif
