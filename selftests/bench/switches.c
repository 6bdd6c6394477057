// SPDX-License-Identifier: GPL-2.0
/*
 * What counting adds to a switch out and back in. Two processes on one CPU
 * yield to each other under SCHED_FIFO, whose path is the same every time.
 */
#include <err.h>
#include <sched.h>
#include <unistd.h>

#include "crowd.h"
#include "events.h"
#include "peer.h"
#include "row.h"

static int yield(void *unused)
{
	return sched_yield();
}

static void run_first_in_first_out(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		skip("SCHED_FIFO is not allowed");
}

/* A round trip to a partner, which counts @events if it is given a way to. */
static struct cost round_trip(operation *partner_counts, struct events *events)
{
	struct peer partner;
	struct cost cost;

	run_first_in_first_out();
	if (peer_fork(&partner)) {
		if (partner_counts)
			partner_counts(events);
		peer_send(&partner, 0);
		for (;;)
			sched_yield();
	}
	peer_receive(&partner);
	cost = cheapest(MANY_RUNS, yield, NULL);
	peer_kill(&partner);
	return cost;
}

/* perf_event's hooks in the scheduler stay on for a second after its last event. */
static struct cost idle_round_trip(void)
{
	usleep(1200 * 1000);
	return round_trip(NULL, NULL);
}

/* Only a mapped page gives a process rdpmc, and reading through it is the usual use. */
static struct cost added(operation *count, struct events *events)
{
	struct cost idle = idle_round_trip();

	count(events);
	return cost_minus(round_trip(NULL, NULL), idle);
}

static struct cost alone_ours(unsigned int n)
{
	return added(keep_ours, usual_events(n));
}

static struct cost alone_perf(unsigned int n)
{
	return added(keep_perf, usual_events(n));
}

static struct cost topdown_ours(unsigned int n)
{
	return added(keep_ours, topdown_events());
}

static struct cost topdown_perf(unsigned int n)
{
	return added(keep_perf, topdown_events());
}

/* Both processes count, so neither may leave values behind for the other to read. */
static struct cost added_to_each(operation *count)
{
	struct events *events = usual_events(USUAL_EVENTS);
	struct cost idle = idle_round_trip();

	count(events);
	return cost_per(cost_minus(round_trip(count, events), idle), 2);
}

static struct cost both_ours(unsigned int n)
{
	return added_to_each(keep_ours);
}

static struct cost both_perf(unsigned int n)
{
	return added_to_each(keep_perf);
}

static struct cost added_in_crowd(operation *count, unsigned int nr_threads)
{
	struct events *events = usual_events(USUAL_EVENTS);
	struct cost idle;

	crowd_gather(nr_threads - 1);
	idle = idle_round_trip();
	crowd_run(count, events);
	count(events);
	return cost_minus(round_trip(NULL, NULL), idle);
}

static struct cost crowd_ours(unsigned int n)
{
	return added_in_crowd(keep_ours, n);
}

static struct cost crowd_perf(unsigned int n)
{
	return added_in_crowd(keep_perf, n);
}

/* One switch between two others, while a third process has counters and sleeps */
static struct cost added_to_others(operation *count, struct cost idle)
{
	struct peer sleeper;
	struct cost cost;

	if (peer_fork(&sleeper)) {
		count(usual_events(USUAL_EVENTS));
		peer_yield(&sleeper);
	}
	peer_receive(&sleeper);
	cost = round_trip(NULL, NULL);
	peer_kill(&sleeper);
	return cost_per(cost_minus(cost, idle), 2);
}

static struct cost others_ours(unsigned int n)
{
	struct cost unloaded;

	set_module_loaded(false);
	unloaded = idle_round_trip();
	set_module_loaded(true);
	return added_to_others(keep_ours, unloaded);
}

static struct cost others_perf(unsigned int n)
{
	return added_to_others(keep_perf, idle_round_trip());
}

const struct row switch_rows[] = {
	{ "switch/1", alone_ours, 1, "perf", alone_perf, .times_cheaper = 2, .max_wrmsr = 4 },
	{ "switch/4", alone_ours, 4, "perf", alone_perf, .times_cheaper = 10, .max_wrmsr = 4 },
	{ "switch/12", alone_ours, 12, "perf", alone_perf, .times_cheaper = 10 },
	{ "switch/topdown", topdown_ours, 0, "perf", topdown_perf, .times_cheaper = 8 },
	{ "switch/two-grants", both_ours, 0, "perf", both_perf, .times_cheaper = 2 },
	{ "switch/1000-threads", crowd_ours, 1000, "perf", crowd_perf, .times_cheaper = 10 },
	{ "switch/unmeasured", others_ours, 0, "perf", others_perf, .flags = EMULATED,
	  .at_most = 20 },
	{},
};
