// SPDX-License-Identifier: MIT
#include <string.h>

#include "events/rules.h"

#define FIRST_METRIC_UMASK 0x80
#define NR_METRICS 8

void pmulab_apply_rules(const struct rule *rules, unsigned int n, unsigned int event, int umask,
			struct needs *needs)
{
	bool narrowed = false;

	for (const struct rule *rule = rules; rule < rules + n; rule++) {
		if (event > rule->last_event || event < rule->first_event ||
		    (rule->umask != ANY_UMASK && rule->umask != umask))
			continue;
		needs->flags |= rule->needs.flags;
		if (rule->needs.counters && !narrowed) {
			needs->counters = narrow(needs->counters, rule->needs.counters);
			narrowed = true;
		}
		if (rule->needs.extra_register && !needs->extra_register) {
			needs->extra_register = rule->needs.extra_register;
			needs->nr_extra_choices = rule->needs.nr_extra_choices;
			needs->field = rule->needs.field;
			memcpy(needs->extra_code, rule->needs.extra_code,
			       sizeof(needs->extra_code));
		}
	}
}

uint64_t pmulab_pseudo_counter(unsigned int umask)
{
	if (umask - 1 < NR_FIXED)
		return PMULAB_BIT(PMULAB_FIXED(umask - 1));
	if (umask - FIRST_METRIC_UMASK < NR_METRICS)
		return PMULAB_BIT(PMULAB_METRIC(umask - FIRST_METRIC_UMASK));
	return 0;
}
