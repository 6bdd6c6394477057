/* SPDX-License-Identifier: MIT */
/* What an event needs, judged by its code alone. */
#ifndef PMULAB_EVENTS_RULES_H
#define PMULAB_EVENTS_RULES_H

#include "events/image.h"

/* User, OS, interrupt and enable: libpfm4 prints them in raw codes, and perf ignores them. */
#define SELECT_CONTROL_BITS 0x530000ULL

static inline unsigned int config_event(uint64_t config, enum layout layout)
{
	return (config & 0xff) | (layout == LAYOUT_AMD ? config >> 24 & 0xf00 : 0);
}

static inline unsigned int config_umask(uint64_t config)
{
	return (config >> 8 & 0xff) | (config >> 32 & 0xff00);
}

static inline uint64_t event_config(uint64_t event)
{
	return (event & 0xff) | (event & 0xf00) << 24;
}

static inline uint64_t umask_config(uint64_t umask)
{
	return (umask & 0xff) << 8 | (umask & 0xff00) << 32;
}

/* What no rule narrows */
static inline uint64_t general_counters(const struct hardware *hardware)
{
	return (hardware->counters | hardware->most_counters) & PMULAB_GENERAL_MASK;
}

/* Keep to @limit as well, unless that would leave nothing. */
static inline uint64_t narrow(uint64_t counters, uint64_t limit)
{
	return counters & limit ? counters & limit : counters;
}

/*
 * Narrow @needs by the first rule that names counters for the code. If it has no
 * extra register yet, take that of the first rule that names one.
 */
void pmulab_apply_rules(const struct rule *rules, unsigned int n, unsigned int event, int umask,
			struct needs *needs);

/* The counter that perf's pseudo-encoding with this umask stands for, as a mask, or 0 */
uint64_t pmulab_pseudo_counter(unsigned int umask);

#endif
