// SPDX-License-Identifier: GPL-2.0-or-later
/* The chips that pmu-model= can name. */
#include <string.h>

#include "chip.h"

static const struct chip chips[] = {
	{ "none", 0, 48, ABSENT, { &sunny_cove } },
	{ "hollow", 0, 40, ABSENT | HOLLOW, { &p6 } },
	{ "icelake", 5, 48, FULL_WIDTH_WRITES, { &sunny_cove } },
	{ "dead", 5, 48, FULL_WIDTH_WRITES | DEAD, { &sunny_cove } },
	{ "firmware", 5, 48, FULL_WIDTH_WRITES | FIRMWARE_COUNTERS, { &sunny_cove } },
	{ "pentiumpro", 0, 40, P6 | NO_USER_RDPMC, { &p6 } },
	{ "p6", 0, 40, P6, { &p6 } },
	{ "bonnell", 3, 40, REPORTS_ONE_FIXED, { &bonnell } },
	{ "nehalem", 3, 48, SMT | UNCORE | SHARED_OFFCORE | STALE_EVENTS, { &nehalem } },
	{ "haswell", 3, 48, FULL_WIDTH_WRITES | SMT | SIBLING_LEAK, { &haswell } },
	{ "haswell-nosmt", 3, 48, FULL_WIDTH_WRITES, { &haswell_nosmt } },
	{ "skylake", 4, 48, FULL_WIDTH_WRITES | TSX_FILTERS | TSX_FORCE_ABORT, { &skylake } },
	{ "snowridge", 5, 48, FULL_WIDTH_WRITES, { &tremont } },
	{ "sapphirerapids", 5, 48, FULL_WIDTH_WRITES, { &golden_cove } },
	{ "alderlake", 5, 48, FULL_WIDTH_WRITES | HIDDEN_METRICS, { &golden_cove, &gracemont } },
	{ "lunarlake", 6, 48, FULL_WIDTH_WRITES | CLEAR_ON_READ, { &lion_cove, &skymont } },
	{ "future", 6, 48, FULL_WIDTH_WRITES | CLEAR_ON_READ | USER_DISABLE, { &future_core } },
	{ "zen2", 1, 48, AMD, { &zen2 } },
	{ "zen4", 2, 48, AMD, { &zen4 } },
};

const struct chip *chip_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		if (!strcmp(chips[i].name, name))
			return &chips[i];
	return NULL;
}
