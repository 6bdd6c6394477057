// SPDX-License-Identifier: MIT
/* Starting, stopping and selecting, and what is selected. */
#include <errno.h>
#include <sys/ioctl.h>

#include "core/error.h"
#include "core/handle.h"

static int command(struct pmulab *p, unsigned long request, unsigned long argument)
{
	return ioctl(p->fd, request, argument) ? pmulab_fail_ioctl() : 0;
}

int pmulab_start(struct pmulab *p)
{
	return command(p, PMULAB_START, 0);
}

int pmulab_stop(struct pmulab *p)
{
	return command(p, PMULAB_STOP, 0);
}

int pmulab_reset(struct pmulab *p)
{
	int err = command(p, PMULAB_RESET, 0);
	unsigned int i;

	for (i = 0; !err && i < p->set_start[p->nr_sets]; i++)
		p->events[i].floor = 0;
	return err;
}

int pmulab_select(struct pmulab *p, unsigned int set)
{
	int err;

	if (set >= p->nr_sets)
		return pmulab_fail(EINVAL, "there is no set %u; this handle has %u, from 0", set,
				   p->nr_sets);
	err = command(p, PMULAB_SELECT, set);
	if (!err)
		p->set = set;
	return err;
}

unsigned int pmulab_nr_events(const struct pmulab *p)
{
	return pmulab_set_size(p, p->set);
}

static const struct pmulab_handle_event *selected_event(const struct pmulab *p, unsigned int i)
{
	static const struct pmulab_handle_event none;

	return i < pmulab_nr_events(p) ? &p->events[p->set_start[p->set] + i] : &none;
}

const char *pmulab_event_name(const struct pmulab *p, unsigned int i)
{
	return selected_event(p, i)->name;
}

unsigned int pmulab_event_modes(const struct pmulab *p, unsigned int i)
{
	return selected_event(p, i)->modes;
}

unsigned int pmulab_event_counter(const struct pmulab *p, unsigned int i)
{
	return selected_event(p, i)->counter;
}
