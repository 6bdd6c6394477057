// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "measure/region-record.h"
#include "metrics/evaluate.h"

/* Beyond this many, a server with a thread for each request would grow without end. */
#define MAX_EXITED_ROWS 1024

/* A region keeps its id for the life of the process, and so must its name. */
static json_t *ids, *names;

bool pmulab_region_register(struct pmulab_region *region)
{
	const char *name = region->name ? region->name : "";
	size_t id = json_integer_value(json_object_get(ids, name));

	if (!ids)
		ids = json_object();
	if (!names)
		names = json_array();
	if (!id) {
		id = FIRST_REGION + json_array_size(names);
		if (json_array_size(names) == PMULAB_MAX_REGIONS ||
		    json_array_append_new(names, json_string_nocheck(name)) ||
		    json_object_set_new_nocheck(ids, name, json_integer((json_int_t)id)))
			return false;
	}
	__atomic_store_n(&region->id, id, __ATOMIC_RELAXED);
	return true;
}

const char *pmulab_region_name(uint16_t id)
{
	return json_string_value(json_array_get(names, id - FIRST_REGION));
}

const char *pmulab_session_text(struct session *session, const char *text)
{
	if (!session->texts)
		session->texts = json_object();
	if (json_object_set_new_nocheck(session->texts, text, json_null()))
		return "no memory";
	return json_object_iter_key(json_object_iter_at(session->texts, text));
}

void pmulab_session_drop_records(struct session *session)
{
	struct record *record = TAILQ_FIRST(&session->records), *next;

	for (; record; record = next) {
		next = TAILQ_NEXT(record, link);
		pmulab_record_free(record);
	}
	TAILQ_INIT(&session->records);
	json_decref(session->texts);
	session->texts = NULL;
	session->others = NULL;
	session->nr_threads = 0;
	session->nr_exited = 0;
	session->unattached_calls = 0;
}

struct record *pmulab_record_new(const struct session *session, bool is_sum)
{
	static const struct prices free_of_charge;
	struct record *record = calloc(1, sizeof(*record));

	if (!record)
		return NULL;
	record->prices = &free_of_charge;
	record->counts = calloc(session->setup.nr_events, sizeof(*record->counts));
	if (is_sum)
		record->by_id = calloc(NR_REGION_IDS, sizeof(struct slot *));
	if (record->counts && (record->by_id || !is_sum))
		return record;
	pmulab_record_free(record);
	return NULL;
}

void pmulab_record_free(struct record *record)
{
	if (!record)
		return;
	while (record->slots) {
		struct slot *next = record->slots->next;

		free(record->slots);
		record->slots = next;
	}
	free(record->by_id);
	free(record->counts);
	free(record);
}

void pmulab_record_fail(struct record *record, const char *failure)
{
	record->failure = failure;
	for (struct slot *slot = record->slots; slot; slot = slot->next)
		slot->failure = failure;
}

static void add_lost(struct lost_calls *to, const struct lost_calls *from)
{
	to->open += from->open;
	to->never_left += from->never_left;
	to->never_entered += from->never_entered;
	to->too_deep += from->too_deep;
	to->too_many += from->too_many;
	to->no_memory += from->no_memory;
}

static bool make_slots(const struct session *session, struct record *sum, const struct record *from)
{
	for (const struct slot *slot = from->slots; slot; slot = slot->next) {
		struct slot *made;

		if (sum->by_id[slot->id])
			continue;
		made = pmulab_slot_new(slot->id, session->setup.nr_distributions);
		if (!made)
			return false;
		made->next = sum->slots;
		sum->slots = made;
		sum->by_id[slot->id] = made;
	}
	return true;
}

bool pmulab_record_add(const struct session *session, struct record *sum, const struct record *from)
{
	if (!make_slots(session, sum, from))
		return false;
	for (const struct slot *slot = from->slots; slot; slot = slot->next)
		pmulab_slot_add(sum->by_id[slot->id], slot, &from->prices->markers,
				session->setup.nr_distributions);

	add_lost(&sum->lost, &from->lost);
	if (!sum->failure)
		sum->failure = from->failure;
	pmulab_add_counts(sum->counts, from->counts, session->setup.nr_events, 1);
	sum->ticks += from->ticks;
	sum->calls += from->calls;
	sum->items += from->items;
	return true;
}

void pmulab_record_retire(struct session *session, struct record *record)
{
	if (++session->nr_exited <= MAX_EXITED_ROWS)
		return;

	if (!session->others) {
		session->others = pmulab_record_new(session, true);
		if (!session->others)
			return;
		strcpy(session->others->name, "others");
		TAILQ_INSERT_TAIL(&session->records, session->others, link);
	}
	if (pmulab_record_add(session, session->others, record)) {
		TAILQ_REMOVE(&session->records, record, link);
		pmulab_record_free(record);
	}
}
