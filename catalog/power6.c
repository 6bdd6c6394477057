// SPDX-License-Identifier: MIT
/* POWER6's events, from libpfm4's table: the library has them only when it is built for POWER. */
#include "pfmlib_priv.h"
#include "pfmlib_power_priv.h"

#include "events/power6_events.h"
#include "generate.h"

void add_power6(struct draft *draft)
{
	struct draft_model *model = checked(pmulab_list_find(&draft->models, "power6"));

	for (size_t i = 0; i < ARRAY_SIZE(power6_pe); i++) {
		struct draft_event event = { .name = power6_pe[i].pme_name,
					     .text = "",
					     .config = power6_pe[i].pme_code,
					     .kind = PMULAB_KIND_NATIVE };

		check(pmulab_draft_put_event(draft, model->table[0], &event));
	}
	add_power6_groups(draft, model);
}
