/* SPDX-License-Identifier: MIT */
/* The matcher's rules, for the code that explains a clash or plans around one. */
#ifndef PMULAB_CORE_MATCH_H
#define PMULAB_CORE_MATCH_H

#include <stdbool.h>

#include <pmulab/core.h>

/* The extra registers that the event could have on one core type if it were alone */
uint64_t pmulab_usable_extras(const struct pmulab_encoding *event, const struct pmulab_pool *pool,
			      unsigned int type);

static inline bool pmulab_needs_extra(const struct pmulab_encoding *event,
				      const struct pmulab_pool *pool, unsigned int type)
{
	return event->form[type].extra_register && event->form[type].counters &&
	       pool->counters[type];
}

static inline unsigned int pmulab_modes_of(const struct pmulab_encoding *event)
{
	return (event->flags & PMULAB_MODES) ?: PMULAB_USER;
}

#endif
