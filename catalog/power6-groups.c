// SPDX-License-Identifier: MIT
/* POWER6's groups, which only the libpfm3 within PAPI has. */
#include <err.h>

#include "libpfm-3.y/lib/pfmlib_power6_priv.h"
#include "libpfm-3.y/lib/pfmlib_power_priv.h"

#include "generate.h"
#include "libpfm-3.y/lib/power6_events.h"

/* A group gives each event by its number among those that one PMC can count. */
static const char *event_name(unsigned int pmc, int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(power6_pe); i++)
		if (power6_pe[i].pme_event_ids[pmc] == number)
			return power6_pe[i].pme_name;
	errx(1, "PMC%u has no event %d", pmc + 1, number);
}

void add_power6_groups(struct draft *draft, struct draft_model *model)
{
	for (size_t i = ARRAY_SIZE(power6_groups); i-- > 0;) {
		const pmg_power_group_t *from = &power6_groups[i];
		struct draft_group group = {
			.name = from->pmg_name,
			.mmcr = { from->pmg_mmcr0, from->pmg_mmcr1, from->pmg_mmcra },
			.next = model->groups,
		};

		for (unsigned int pmc = 0; pmc < PMULAB_POWER6_PMCS; pmc++)
			group.event[pmc] = event_name(pmc, from->pmg_event_ids[pmc]);
		model->groups = checked(pmulab_draft_copy(draft, &group, sizeof(group)));
	}
}
