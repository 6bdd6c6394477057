/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_TALLY_H
#define PMULAB_TALLY_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>

#include "context.h"

/* A unit and who is counting on it. Only its CPU uses it, with interrupts off. */
struct pmulab_station {
	struct list_head tallies;
	int cpu;
	bool up; /* the unit has been taken */
	bool ticking;
	struct pmu_unit unit;
	struct hrtimer tick;
};

/* A context's counting on one task, CPU or package */
struct pmulab_tally {
	struct pmulab_context *ctx;
	struct pmulab_station *station; /* NULL while its task is switched out */
	struct list_head node;

	/* What is in the registers; @set is NULL if nothing is. */
	struct pmulab_set *set;
	const struct pmu_image *image;
	bool running;
	u64 since_ns;
	u64 values[PMU_MAX_COUNTERS];
};

/* The events of a loaded tally whose totals are the page's offset plus a counter */
static inline u32 pmulab_plain_events(const struct pmulab_tally *tally)
{
	return tally->image->plain & ~pmulab_set_missed(tally->set);
}

DECLARE_PER_CPU(struct pmulab_station, pmulab_cpu_station);

/* These run on the station's CPU, with interrupts off. */
void pmulab_tally_enter(struct pmulab_tally *tally, struct pmulab_station *station);
void pmulab_tally_leave(struct pmulab_tally *tally);
void pmulab_station_up(struct pmulab_station *station);
void pmulab_station_down(struct pmulab_station *station, u32 gap);
void pmulab_station_adopt(struct pmulab_station *station);
void pmulab_station_prime(struct pmulab_station *station);
void pmulab_station_scrub(struct pmulab_station *station);
void pmulab_station_audit(struct pmulab_station *station, u64 overwritten);
void pmulab_reader_moved(struct pmulab_context *ctx, bool here);

/*
 * So do these, under the context's lock: obey its selected set and its start or
 * stop; bring its totals up to date; start afresh from them; leave the station.
 */
void pmulab_tally_follow(struct pmulab_tally *tally);
void pmulab_tally_collect(struct pmulab_tally *tally);
void pmulab_tally_reload(struct pmulab_tally *tally);
void pmulab_tally_evict(struct pmulab_tally *tally);

void pmulab_station_init(struct pmulab_station *station, int cpu);
void pmulab_station_silence(struct pmulab_station *station);

#endif
