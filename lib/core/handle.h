/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_CORE_HANDLE_H
#define PMULAB_CORE_HANDLE_H

#include <stdbool.h>

#include <pmulab/core.h>

struct pmulab_handle_event {
	const char *name;
	uint64_t floor; /* a metric's last total */
	uint8_t modes;
	uint8_t counter;
	uint8_t core_types;
};

struct pmulab {
	const struct pmulab_page *page; /* first, for pmulab_page_of() */
	int fd;
	unsigned int scope;
	unsigned int nr_sets;
	unsigned int set;
	bool has_metrics; /* in any set */
	uint16_t set_start[PMULAB_MAX_SETS + 1];
	struct pmulab_handle_event events[]; /* of all sets; their names follow */
};

static inline unsigned int pmulab_set_size(const struct pmulab *p, unsigned int set)
{
	return p->set_start[set + 1] - p->set_start[set];
}

static inline bool pmulab_is_metric(unsigned int counter)
{
	return PMULAB_BIT(counter) & PMULAB_METRIC_MASK;
}

/* Explain the errno of a failed ioctl on a programmed context, and return its negative. */
int pmulab_fail_ioctl(void);

#endif
