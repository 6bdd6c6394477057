/* SPDX-License-Identifier: MIT */
/* What has been measured. It outlives the threads, and is guarded by the regions' lock. */
#ifndef PMULAB_MEASURE_REGION_RECORD_H
#define PMULAB_MEASURE_REGION_RECORD_H

#include <jansson.h>
#include <sys/queue.h>

#include "measure/region-setup.h"
#include "measure/region-tally.h"

/* Id 0 is a region not yet entered. The next three serve to measure the markers. */
enum {
	OUTER_PROBE = 1,
	MIDDLE_PROBE,
	INNER_PROBE,
	FIRST_REGION
};

#define NR_REGION_IDS (UINT16_MAX + 1)

/* Where a marker gave up; each place has its own cost. A race is a switch during its reads. */
enum detour {
	DETOUR_ENTER,
	DETOUR_PUSH,
	DETOUR_ENTER_RACE,
	DETOUR_LEAVE,
	DETOUR_POP,
	DETOUR_LEAVE_RACE,
	NR_DETOURS
};

enum reader {
	READ_NOTHING,
	READ_PAGE, /* rdpmc, as the context's page says */
	READ_ANY, /* a call, for PERF_METRICS */
	READ_KERNEL,
	NR_READERS
};

/* What one reader's markers cost, in any thread; 0 in a value where that varies */
struct prices {
	bool known;
	bool constant[MAX_VALUES];
	struct marker_cost markers;
	uint64_t detour[NR_DETOURS][MAX_VALUES];
};

/* Calls that are in no row */
struct lost_calls {
	uint64_t open;
	uint64_t never_left;
	uint64_t never_entered;
	uint64_t too_deep;
	uint64_t too_many;
	uint64_t no_memory;
};

/* One thread, or the sum of several */
struct record {
	TAILQ_ENTRY(record) link;
	char name[32];
	unsigned int number;
	struct slot *slots;
	struct slot **by_id; /* only in a sum */
	const struct prices *prices; /* what is still to be taken out of the slots */
	struct lost_calls lost;
	const char *failure; /* why the events were not counted */

	/* The whole thread, since its first entry */
	struct pmulab_count *counts;
	uint64_t ticks;
	uint64_t calls;
	uint64_t items;
};

TAILQ_HEAD(record_list, record);

struct session {
	struct region_setup setup;
	struct record_list records;
	struct record *others; /* threads that have exited, once there are very many */
	unsigned int nr_threads;
	unsigned int nr_exited;
	uint64_t unattached_calls; /* of threads for which there was no memory */
	json_t *texts;
	struct prices prices[NR_READERS];
	uint64_t overhead[MAX_VALUES]; /* what the markers leave in each call */
	bool tells_failures;
};

/* Give @region its id. Returns false past the limit, or without memory. */
bool pmulab_region_register(struct pmulab_region *region);
const char *pmulab_region_name(uint16_t id);

/* A copy of @text that lives as long as the session */
const char *pmulab_session_text(struct session *session, const char *text);
void pmulab_session_drop_records(struct session *session);

/* A record that is in no list, or NULL */
struct record *pmulab_record_new(const struct session *session, bool is_sum);
void pmulab_record_free(struct record *record);
void pmulab_record_fail(struct record *record, const char *failure);

/* Add a record to a sum. Returns false without memory. */
bool pmulab_record_add(const struct session *session, struct record *sum,
		       const struct record *from);

/* The record's thread has exited. */
void pmulab_record_retire(struct session *session, struct record *record);

/* A report of all records, or NULL */
struct pmulab_report *pmulab_session_report(const struct session *session);

#endif
