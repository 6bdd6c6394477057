// SPDX-License-Identifier: MIT
/* How AMD's unit masks combine. libpfm4's headers for AMD and Intel cannot share a file. */
#include "pfmlib_priv.h"

#include "pfmlib_amd64_priv.h"

#include "events/rules.h"
#include "generate.h"

void describe_amd_umask(const void *table, int i, const char *name, struct draft_event *event)
{
	const amd64_entry_t *entry = (const amd64_entry_t *)table + i;
	const amd64_umask_t *end = entry->umasks + entry->numasks, *umask = entry->umasks;

	while (umask < end && strcmp(umask->uname, name))
		umask++;
	if (umask == end)
		return;
	if (!(umask->uflags & AMD64_FL_NCOMBO))
		event->needs.flags |= NEEDS_COMBINES;
	for (const amd64_umask_t *other = entry->umasks; entry->ngrp > 1 && other < end; other++)
		if (other->grpid == umask->grpid)
			event->needs.field |= umask_config(other->ucode);
}
