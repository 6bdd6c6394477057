// SPDX-License-Identifier: MIT
/* What to say of a name that is not there. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "events/cpu.h"

#define MAX_SUGGESTIONS 3
#define MAX_OTHER_MODELS 8
#define MAX_TYPOS 3

/* Behind every likely typo: a name that begins with what was typed */
#define COMPLETION (MAX_TYPOS + 1)

struct suggestions {
	struct word typed;
	unsigned int distance;
	unsigned int n;
	const char *name[MAX_SUGGESTIONS];
};

/* Count insertions, deletions, changes and swaps, giving up past @limit. */
static unsigned int edit_distance(struct word a, struct word b, unsigned int limit)
{
	uint16_t rows[3][PMULAB_MAX_NAME + 1];

	if (MAX(a.length, b.length) > MIN(MIN(a.length, b.length) + limit, PMULAB_MAX_NAME))
		return limit + 1;
	for (size_t j = 0; j <= b.length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a.length; i++) {
		uint16_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];
		unsigned int least = i;

		row[0] = i;
		for (size_t j = 1; j <= b.length; j++) {
			int cost = above[j - 1] + (fold(a.text[i - 1]) != fold(b.text[j - 1]));

			cost = MIN(cost, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && fold(a.text[i - 1]) == fold(b.text[j - 2]) &&
			    fold(a.text[i - 2]) == fold(b.text[j - 1]))
				cost = MIN(cost, older[j - 2] + 1);
			row[j] = cost;
			least = MIN(least, row[j]);
		}
		if (least > limit)
			return limit + 1;
	}
	return rows[a.length % 3][b.length];
}

static bool begins_with(const char *name, struct word start)
{
	for (size_t i = 0; i < start.length; i++)
		if (fold(name[i]) != fold(start.text[i]))
			return false;
	return start.length >= 3;
}

static void consider(struct suggestions *s, const char *name)
{
	unsigned int limit = MIN(MIN(MAX_TYPOS, s->typed.length / 5 + 1), s->distance);
	unsigned int distance = edit_distance(s->typed, pmulab_word(name), limit);

	if (distance > limit)
		distance = begins_with(name, s->typed) ? COMPLETION : COMPLETION + 1;
	if (distance > s->distance || !distance)
		return;
	if (distance < s->distance)
		s->n = 0;
	s->distance = distance;
	for (unsigned int i = 0; i < s->n; i++)
		if (!pmulab_compare_names(s->name[i], name))
			return;
	if (s->n < MAX_SUGGESTIONS)
		s->name[s->n++] = name;
}

static void print_suggestions(FILE *out, const struct suggestions *s)
{
	for (unsigned int i = 0; i < s->n; i++)
		fprintf(out, "%s%s%s",
			!i	     ? "; did you mean " :
			i + 1 < s->n ? ", " :
				       " or ",
			s->name[i], i + 1 < s->n ? "" : "?");
}

static bool model_has(const struct pmulab_cpu *cpu, const char *model_name, struct word name)
{
	uint32_t hash = pmulab_hash_name(name);

	for (unsigned int c = 0; c < cpu->nr_catalogs; c++) {
		const struct image *image = cpu->catalogs[c];
		const struct model *model = pmulab_image_model(image, model_name);

		for (unsigned int t = 0; model && t < NR_TABLES; t++) {
			const struct table *table = image_table(image, model, t);
			const struct name_entry *entry =
				table ? pmulab_image_entry(image, table, name, hash) : NULL;

			if (entry && entry->kind != KIND_REFUSED)
				return true;
		}
	}
	return false;
}

/* Return how many there are. */
static unsigned int print_other_models(FILE *out, const struct pmulab_cpu *cpu, struct word name)
{
	unsigned int n = 0;
	const char *model;

	if (model_has(cpu, cpu->model->name, name)) {
		fprintf(out, "; only another of its PMUs has it");
		return 1;
	}
	for (unsigned int i = 0; (model = pmulab_model_at(cpu, i)); i++)
		if (model_has(cpu, model, name) && n++ < MAX_OTHER_MODELS)
			fprintf(out, n == 1 ? "; it is an event of %s" : ", %s", model);
	if (n > MAX_OTHER_MODELS)
		fprintf(out, " and %u more", n - MAX_OTHER_MODELS);
	return n;
}

/* Modes and other modifiers are short, or have a value. */
static struct word without_modifiers(struct word name)
{
	const char *colon;

	while ((colon = memrchr(name.text, ':', name.length)) && colon > name.text) {
		size_t length = name.text + name.length - colon - 1;

		if (length > 2 && !memchr(colon, '=', length + 1))
			break;
		name.length -= length + 1;
	}
	return name;
}

static bool is_software_event(struct word name)
{
	static const char names[][20] = {
		"cpu-clock",	  "task-clock",	  "page-faults",      "faults",
		"minor-faults",	  "major-faults", "context-switches", "cs",
		"cpu-migrations", "migrations",	  "duration_time",    "user_time",
		"system_time",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (pmulab_same_name(name, names[i]))
			return true;
	return false;
}

int pmulab_fail_unknown_event(const struct pmulab_cpu *cpu, struct word name)
{
	struct suggestions s = { .typed = without_modifiers(name), .distance = COMPLETION };
	char advice[768] = "", id[CPU_ID_SIZE];
	FILE *out;

	if (is_software_event(s.typed))
		return pmulab_fail(
			ENOENT,
			"'%.*s' is one of perf's software events, and pmulab counts only the CPU's",
			WORD(s.typed));
	if (strcspn(name.text, " \t;") < name.length)
		return pmulab_fail(ENOENT, "'%.*s' is not one name; put commas between events",
				   WORD(name));

	for (unsigned int t = 0; t < NR_TABLES; t++) {
		const struct table *table = cpu->table[t];
		const struct name_entry *entries =
			table ? image_at(cpu->image, table->entries.offset) : NULL;

		for (unsigned int i = 0; table && i < table->entries.count; i++)
			if (entries[i].kind != KIND_REFUSED)
				consider(&s, image_string(cpu->image, entries[i].name));
	}

	out = fmemopen(advice, sizeof(advice) - 1, "w");
	if (out) {
		bool elsewhere = print_other_models(out, cpu, s.typed);

		if (cpu->is_unknown)
			fprintf(out,
				"; the catalog lacks this CPU, so it has only generic names and raw codes until you run pmulab import");
		else if (!elsewhere && !s.n)
			fprintf(out, "; pmulab list shows them all");
		print_suggestions(out, &s);
		fclose(out);
	}
	return pmulab_fail(ENOENT, "unknown event '%.*s' on %s%s", WORD(s.typed),
			   cpu->is_unknown ? pmulab_format_cpu_id(&cpu->id, id) : cpu->model->name,
			   advice);
}

int pmulab_fail_unknown_model(const struct pmulab_cpu *cpu, const char *name)
{
	struct suggestions s = { .typed = pmulab_word(name), .distance = COMPLETION };
	char advice[256] = "";
	FILE *out = fmemopen(advice, sizeof(advice) - 1, "w");
	const char *model;

	for (unsigned int i = 0; (model = pmulab_model_at(cpu, i)); i++)
		consider(&s, model);
	if (out) {
		print_suggestions(out, &s);
		fclose(out);
	}
	return pmulab_fail(
		ENOENT,
		"unknown CPU '%.100s': give a model such as icelakex, or an id such as GenuineIntel-6-6A%s",
		name, advice);
}

const char *pmulab_likelier(const char *typed, const char *best, const char *name)
{
	struct suggestions s = { .typed = pmulab_word(typed), .distance = COMPLETION };

	if (best)
		consider(&s, best);
	consider(&s, name);
	return s.n ? s.name[0] : NULL;
}
