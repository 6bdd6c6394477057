// SPDX-License-Identifier: GPL-2.0
/* Stopping, starting, and changing to another set. */
#include <err.h>
#include <sys/ioctl.h>

#include "events.h"
#include "row.h"

static int restart_handle(void *p)
{
	return pmulab_stop(p) ?: pmulab_start(p);
}

static struct cost restart_ours(unsigned int n)
{
	return cheapest(MANY_RUNS, restart_handle, open_ours(usual_events(n)));
}

static int restart_device(void *argument)
{
	int fd = *(int *)argument;

	return ioctl(fd, PMULAB_STOP, 0) ?: ioctl(fd, PMULAB_START, 0);
}

static struct cost restart_ioctl(unsigned int n)
{
	int fd = open_device(usual_events(n));

	return cheapest(MANY_RUNS, restart_device, &fd);
}

/* A group follows its leader, which is cheaper than PERF_IOC_FLAG_GROUP. */
static int change_group(const struct group *from, const struct group *to)
{
	return ioctl(from->fd[0], PERF_EVENT_IOC_DISABLE, 0) ?:
		       ioctl(to->fd[0], PERF_EVENT_IOC_ENABLE, 0);
}

static int restart_group(void *group)
{
	return change_group(group, group);
}

static struct cost restart_perf(unsigned int n)
{
	struct group group;

	group_open(&group, usual_events(n));
	return cheapest(MANY_RUNS, restart_group, &group);
}

static int select_both_sets(void *p)
{
	return pmulab_select(p, 1) ?: pmulab_select(p, 0);
}

static struct cost select_ours(unsigned int n)
{
	const char *sets[2] = { usual_events(n)->names, other_events(n)->names };
	struct pmulab *p = pmulab_open_sets(sets, 2, NULL);

	if (!p)
		errx(1, "%s", pmulab_error());
	return cost_per(cheapest(MANY_RUNS, select_both_sets, p), 2);
}

static int select_both_groups(void *argument)
{
	const struct group *groups = argument;

	return change_group(&groups[0], &groups[1]) ?: change_group(&groups[1], &groups[0]);
}

static struct cost select_perf(unsigned int n)
{
	struct group groups[2];

	group_open(&groups[1], other_events(n));
	if (ioctl(groups[1].fd[0], PERF_EVENT_IOC_DISABLE, 0))
		err(1, "disabling perf's group");
	group_open(&groups[0], usual_events(n));
	return cost_per(cheapest(MANY_RUNS, select_both_groups, groups), 2);
}

const struct row control_rows[] = {
	{ "stop-start/1", restart_ours, 1, "perf", restart_perf, .times_cheaper = 2 },
	{ "stop-start/4", restart_ours, 4, "perf", restart_perf, .flags = COMPILED,
	  .times_cheaper = 6 },
	{ "stop-start/12", restart_ours, 12, "perf", restart_perf, .times_cheaper = 6 },
	{ "stop-start/ioctl", restart_ioctl, 4, "perf", restart_perf, .times_cheaper = 6 },
	{ "select/1", select_ours, 1, "perf", select_perf, .times_cheaper = 2 },
	{ "select/4", select_ours, 4, "perf", select_perf, .times_cheaper = 5 },
	{ "loaded/perf-stop-start", restart_perf, 4, "unloaded", restart_perf, .flags = EMULATED },
	{},
};
