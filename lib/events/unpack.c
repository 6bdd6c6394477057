// SPDX-License-Identifier: MIT
/* From an image back to a draft, for an import to add to. */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "events/draft.h"

static int fail_damaged(void)
{
	return pmulab_fail(EINVAL, "it is damaged; delete it and import again");
}

static bool is_sound(const struct needs *needs)
{
	return needs->nr_extra_choices <= PMULAB_MAX_EXTRA_CHOICES && needs->extra_register < 64;
}

static int unpack_table(struct draft *draft, const struct image *image, const struct table *from,
			struct draft_table *table)
{
	const struct name_entry *entry = image_at(image, from->entries.offset);
	const struct metric *metric = image_at(image, from->metrics.offset);
	const struct rule *rule = image_at(image, from->driver_rules.offset);
	int err = 0;

	table->hardware = from->hardware;
	for (; table->nr_rules < from->driver_rules.count; rule++) {
		if (table->nr_rules == MAX_DRIVER_RULES || rule->last_event > 0xfff ||
		    rule->umask < ANY_UMASK || !is_sound(&rule->needs))
			return fail_damaged();
		table->rules[table->nr_rules++] = *rule;
	}
	for (unsigned int i = 0; !err && i < from->entries.count; i++, entry++) {
		struct draft_event event = {
			.name = image_string(image, entry->name),
			.text = image_string(image, entry->text),
			.config = entry->config,
			.extra = entry->extra,
			.needs = *image_needs(image, from, entry->needs),
			.kind = entry->kind,
			.deprecated = entry->deprecated,
		};

		err = is_sound(&event.needs) ? pmulab_draft_put_event(draft, table, &event) :
					       fail_damaged();
	}
	for (unsigned int i = 0; !err && i < from->metrics.count; i++, metric++) {
		struct draft_metric copy = {};

		pmulab_image_metric(image, metric, &copy.info);
		err = pmulab_list_put(draft, &table->metrics,
				      pmulab_draft_copy(draft, &copy, sizeof(copy)));
	}
	return err;
}

/* POWER6's groups stay behind: nothing can be imported for it. */
int pmulab_unpack(struct draft *draft, const struct image *image, bool keep)
{
	for (unsigned int i = 0; i < image->models.count; i++) {
		const struct model *from = pmulab_image_model_at(image, i);
		struct draft_model *model;

		if (!from)
			return fail_damaged();
		model = pmulab_draft_model(draft, from->name, from->layout);
		if (!model)
			return -errno;
		*model = (struct draft_model){ .name = model->name,
					       .layout = from->layout,
					       .smt = from->smt,
					       .is_kept = keep };
		for (unsigned int t = 0; t < NR_TABLES; t++) {
			const struct table *table = image_table(image, from, t);
			int err;

			if (!table)
				continue;
			model->table[t] = pmulab_draft_copy(draft, NULL, sizeof(*model->table[t]));
			err = model->table[t] ? unpack_table(draft, image, table, model->table[t]) :
						-ENOMEM;
			if (err)
				return err;
		}
	}
	return 0;
}
