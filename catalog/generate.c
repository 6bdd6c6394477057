// SPDX-License-Identifier: MIT
/* usage: generate CATALOG-FOLDER LINUX LINUX-6.1 PAPI */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "events/vendor.h"
#include "generate.h"

const char *path_in(struct draft *draft, const char *folder, const char *name)
{
	char *path = checked(pmulab_draft_copy(draft, NULL, strlen(folder) + strlen(name) + 2));

	sprintf(path, "%s/%s", folder, name);
	return path;
}

/* Return how many ids the supplement has. */
static unsigned int read_linux(struct draft *draft, const char *folder, const char *linux_tree)
{
	unsigned int nr_ids;

	read_facts(draft, path_in(draft, folder, "supplement/designs"));
	nr_ids = draft->nr_ids;
	if (!check(pmulab_read_tree(draft, NULL, linux_tree)))
		errx(1, "%s has no event tables", linux_tree);
	return nr_ids;
}

/* Later releases dropped TakenAlone, and the counters that an event has with SMT off. */
static void take_dropped_fields(struct draft_table *table, const struct draft_table *older)
{
	for (unsigned int i = 0; i < table->events.n; i++) {
		struct draft_event *event = (struct draft_event *)table->events.item[i];
		const struct draft_event *old = pmulab_list_find(&older->events, event->name);

		if (!old || old->kind != PMULAB_KIND_NATIVE || old->config != event->config)
			continue;
		event->needs.flags |= old->needs.flags & PMULAB_ALONE;
		if (table->hardware.most_counters &&
		    event->needs.counters == (old->needs.counters & table->hardware.counters))
			event->needs.counters = old->needs.counters;
	}
}

int main(int argc, char **argv)
{
	struct draft draft = {}, older = {};
	unsigned int first_id;

	if (argc != 5)
		errx(2, "usage: generate CATALOG-FOLDER LINUX LINUX-6.1 PAPI");
	first_id = read_linux(&draft, argv[1], argv[2]);
	read_linux(&older, argv[1], argv[3]);
	for (unsigned int i = 0; i < draft.models.n; i++) {
		const struct draft_model *model = draft.models.item[i];
		const struct draft_model *old = pmulab_list_find(&older.models, model->name);

		for (unsigned int t = 0; old && t < NR_TABLES; t++)
			if (model->table[t] && old->table[t])
				take_dropped_fields(model->table[t], old->table[t]);
	}
	add_libpfm4(&draft, path_in(&draft, argv[1], "libpfm4-differences"));
	add_power6(&draft);
	add_aliases(&draft, path_in(&draft, argv[1], "supplement"), argv[4]);
	add_presets(&draft, path_in(&draft, argv[1], "supplement"), argv[4]);
	write_facts(&draft, first_id, path_in(&draft, argv[1], "models"));
	pmulab_draft_free(&older);
	pmulab_draft_free(&draft);
	return 0;
}
