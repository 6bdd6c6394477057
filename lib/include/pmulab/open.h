/* SPDX-License-Identifier: MIT */
/* Opening events by name, as this machine's CPU spells them. */
#ifndef PMULAB_OPEN_H
#define PMULAB_OPEN_H

#include <pmulab/core.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/**
 * pmulab_open() - start counting events in the calling thread
 * @events: a list as pmulab_split_events() takes it, such as "instructions,branches"
 *
 * errno is ENOENT for an unknown name, EDOM for a formula, ENOSPC for events
 * that do not fit the counters together, and EBUSY if others hold those.
 *
 * Return: a handle for pmulab_close(), or NULL.
 */
struct pmulab *pmulab_open(const char *events);

/**
 * pmulab_open_with() - the same in any scope, or stopped
 * @events: likewise; uncore events need PMULAB_SCOPE_PACKAGE
 * @options: or NULL
 *
 * Return: a handle, or NULL.
 */
struct pmulab *pmulab_open_with(const char *events, const struct pmulab_options *options);

/**
 * pmulab_open_sets() - prepare several sets, for pmulab_select() to choose from
 * @sets: a list of events for each set
 * @nr_sets: how many
 * @options: or NULL; its own sets are ignored
 *
 * Return: a handle on which set 0 is selected, or NULL.
 */
struct pmulab *pmulab_open_sets(const char *const *sets, unsigned int nr_sets,
				const struct pmulab_options *options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PMULAB_OPEN_H */
