// SPDX-License-Identifier: MIT
/* pmulab list: search the names that a CPU has. */
#include <ctype.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "encoding.h"
#include "subcommands.h"

#define NAME_WIDTH 50

enum {
	OPTION_CPU = FIRST_LONG_KEY,
	OPTION_KIND,
	OPTION_NAMES,
	OPTION_JSON
};

static const struct option_help options[] = {
	{ OPTION_CPU, "cpu", "MODEL", CPU_OPTION_HELP },
	{ OPTION_KIND, "kind", "KIND", "only events, presets, metrics, groups, bundles or cpus" },
	{ OPTION_NAMES, "names", NULL, "write bare names, one on each line" },
	{ OPTION_JSON, "json", NULL, "write JSON" },
	{},
};

struct listing {
	const struct pmulab_cpu *cpu;
	char **words;
	int nr_words;
	bool names_only;
	json_t *rows; /* of the present kind, if the output is JSON */
	const char *heading; /* until it has been printed */
	unsigned int found;
};

/* Make case and separators alike, as they are in names; "a-z" in brackets stays a range. */
static char *folded(const char *text)
{
	char *copy = allocated(strdup(text));
	bool in_brackets = false;

	for (char *c = copy; *c; c++) {
		in_brackets = *c == '[' || (in_brackets && *c != ']');
		*c = (char)(strchr(in_brackets ? ".:" : ".:-", *c) ? '_' :
								     tolower((unsigned char)*c));
	}
	return copy;
}

static bool matches(const struct listing *listing, const char *name, const char *about)
{
	char *folded_name = folded(name), *folded_about = folded(about);
	bool match = true;

	for (int i = 0; match && i < listing->nr_words; i++) {
		const char *word = listing->words[i];

		if (strpbrk(word, "*?["))
			match = !fnmatch(word, folded_name, 0);
		else
			match = strstr(folded_name, word) || strstr(folded_about, word);
	}
	free(folded_name);
	free(folded_about);
	return match;
}

/* Whether the caller is to show the row's details */
static bool begin_row(struct listing *listing, const char *name, const char *about)
{
	if (!matches(listing, name, about))
		return false;
	if (listing->names_only) {
		print_text(stdout, name);
		putchar('\n');
	} else if (!listing->rows && listing->heading) {
		printf("%s%s%s%s\n", listing->found ? "\n" : "", style(stdout, BOLD),
		       listing->heading, style(stdout, PLAIN));
		listing->heading = NULL;
	}
	listing->found++;
	return !listing->names_only;
}

static void print_name(const char *name)
{
	fputs("  ", stdout);
	print_padded(name, NAME_WIDTH);
}

static void print_line(const char *name, const char *text)
{
	if (*text) {
		print_name(name);
		print_text(stdout, text);
	} else {
		fputs("  ", stdout);
		print_text(stdout, name);
	}
	putchar('\n');
}

static void print_description(const char *description)
{
	if (!*description)
		return;
	printf("      %s", style(stdout, DIM));
	print_text(stdout, description);
	printf("%s\n", style(stdout, PLAIN));
}

static void set_text(json_t *row, const char *key, const char *text)
{
	if (*text)
		json_object_set_new(row, key, json_text(text));
}

static json_t *add_row(struct listing *listing, const char *name, const char *description)
{
	json_t *row = allocated(json_object());

	set_text(row, "name", name);
	set_text(row, "description", description);
	json_array_append_new(listing->rows, row);
	return row;
}

static void show_event(struct listing *listing, const struct pmulab_event_info *info)
{
	static const char *const kinds[] = {
		[PMULAB_KIND_GENERIC] = "generic", [PMULAB_KIND_NATIVE] = "native",
		[PMULAB_KIND_ALIAS] = "alias",	   [PMULAB_KIND_PRESET] = "preset",
		[PMULAB_KIND_DERIVED] = "derived",
	};
	struct pmulab_encoding encoding;
	bool encodes;

	if (!begin_row(listing, info->name, info->description))
		return;
	encodes = info->kind != PMULAB_KIND_DERIVED &&
		  !pmulab_encode(listing->cpu, info->name, &encoding);

	if (listing->rows) {
		json_t *row = add_row(listing, info->name, info->description);

		set_text(row, "kind", kinds[info->kind]);
		set_text(row, "formula", info->formula);
		if (info->deprecated)
			json_object_set_new(row, "deprecated", json_true());
		if (encodes)
			json_object_update_new(row, describe_encoding(listing->cpu, &encoding));
		return;
	}
	if (encodes && !*info->formula) {
		print_name(info->name);
		print_encoding(listing->cpu, &encoding, NAME_WIDTH + 2);
	} else {
		print_line(info->name, info->formula);
	}
	print_description(info->deprecated && !*info->description ? "Deprecated." :
								    info->description);
}

static void list_events(struct listing *listing)
{
	struct pmulab_event_info info;

	for (unsigned int i = 0; pmulab_event_at(listing->cpu, i, &info); i++)
		if (info.kind < PMULAB_KIND_PRESET)
			show_event(listing, &info);
}

static void list_presets(struct listing *listing)
{
	struct pmulab_event_info info;

	for (unsigned int i = 0; pmulab_event_at(listing->cpu, i, &info); i++)
		if (info.kind >= PMULAB_KIND_PRESET)
			show_event(listing, &info);
}

static bool earlier_type_has(const struct pmulab_cpu *cpu, unsigned int type, const char *metric)
{
	struct pmulab_metric_info unused;

	while (type--)
		if (pmulab_cpu_pmu_name(cpu, type) &&
		    pmulab_find_metric(cpu, type, metric, &unused))
			return true;
	return false;
}

/* JSON has a row for each core type, since their formulas differ; text names a metric once. */
static void show_metric(struct listing *listing, unsigned int type,
			const struct pmulab_metric_info *info)
{
	char *about = formatted("%s %s", info->groups, info->description);
	bool wanted = (listing->rows || !earlier_type_has(listing->cpu, type, info->name)) &&
		      begin_row(listing, info->name, about);

	free(about);
	if (wanted && listing->rows) {
		json_t *row = add_row(listing, info->name, info->description);

		set_text(row, "core_type", pmulab_cpu_pmu_name(listing->cpu, type));
		set_text(row, "formula", info->formula);
		set_text(row, "unit", info->unit);
		set_text(row, "groups", info->groups);
		set_text(row, "threshold", info->threshold);
	} else if (wanted) {
		print_line(info->name, info->groups);
		print_description(info->description);
	}
}

static void list_metrics(struct listing *listing)
{
	struct pmulab_metric_info info;

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		if (!pmulab_cpu_pmu_name(listing->cpu, type))
			continue;
		for (unsigned int i = 0; pmulab_metric_at(listing->cpu, type, i, &info); i++)
			show_metric(listing, type, &info);
	}
}

static void show_name(struct listing *listing, const char *name, const char *about)
{
	if (!begin_row(listing, name, about))
		return;
	if (listing->rows)
		add_row(listing, name, about);
	else
		print_line(name, about);
}

static void list_groups(struct listing *listing)
{
	struct pmulab_power6_group group;
	const char *name;

	for (unsigned int i = 0; (name = pmulab_metric_group_at(listing->cpu, i)); i++)
		show_name(listing, name, "");

	for (unsigned int i = 0; pmulab_power6_group_at(listing->cpu, i, &group); i++) {
		char *events = formatted("%s,%s,%s,%s,%s,%s", group.event[0], group.event[1],
					 group.event[2], group.event[3], group.event[4],
					 group.event[5]);

		show_name(listing, group.name, events);
		free(events);
	}
}

static void list_bundles(struct listing *listing)
{
	const char *name, *about;

	for (unsigned int i = 0; (name = pmulab_shipped_bundle(i, &about, NULL)); i++)
		show_name(listing, name, about);
}

static void list_cpus(struct listing *listing)
{
	const char *name;

	for (unsigned int i = 0; (name = pmulab_model_at(listing->cpu, i)); i++)
		show_name(listing, name, "");
}

static const struct kind {
	const char *name;
	const char *heading;
	void (*list)(struct listing *listing);
	bool by_default;
} kinds[] = {
	{ "events", "Events, for -e", list_events, true },
	{ "presets", "PAPI presets, for -e", list_presets, true },
	{ "metrics", "Metrics, for -M", list_metrics, true },
	{ "groups", "Groups", list_groups, true },
	{ "bundles", "Bundles", list_bundles, true },
	{ "cpus", "CPUs, for --cpu", list_cpus, false },
};

static unsigned int kind_bit(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(kinds[i].name, name))
			return 1U << i;
	fail_usage("no kind '%s'; there are events, presets, metrics, groups, bundles and cpus",
		   name);
}

static void list(struct listing *listing, unsigned int chosen, bool json)
{
	json_t *document = json ? new_cpu_document(listing->cpu) : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (chosen ? !(chosen >> i & 1) : !kinds[i].by_default)
			continue;
		listing->heading = kinds[i].heading;
		if (json) {
			listing->rows = allocated(json_array());
			json_object_set_new(document, kinds[i].name, listing->rows);
		}
		kinds[i].list(listing);
	}
	if (json)
		print_document(stdout, document);
	if (json || listing->names_only)
		return;
	if (!listing->found)
		notice("nothing that %s has matches", pmulab_cpu_name(listing->cpu));
	warn_if_uncountable(listing->cpu);
}

static int run(int argc, char **argv)
{
	struct listing listing = { 0 };
	const char *model = NULL;
	struct pmulab_cpu *cpu;
	unsigned int chosen = 0;
	bool json = false;
	int key;

	while ((key = next_option()) != -1) {
		if (key == OPTION_CPU)
			model = optarg;
		else if (key == OPTION_KIND)
			chosen |= kind_bit(optarg);
		else if (key == OPTION_NAMES)
			listing.names_only = true;
		else
			json = true;
	}
	if (json && listing.names_only)
		fail_usage("give --names or --json, not both");

	cpu = open_cpu(model);
	listing.cpu = cpu;
	listing.words = zeroed(argc, sizeof(*listing.words));
	while (optind < argc)
		listing.words[listing.nr_words++] = folded(argv[optind++]);
	list(&listing, chosen, json);

	while (listing.nr_words)
		free(listing.words[--listing.nr_words]);
	free(listing.words);
	pmulab_cpu_close(cpu);
	return 0;
}

const struct subcommand list_subcommand = {
	.name = "list",
	.summary = "search a CPU's events, presets, metrics and bundles",
	.usage = "[OPTION]... [WORD|PATTERN]...",
	.options = options,
	.details =
		"A name is shown if it matches every argument. A word may be anywhere in the name or its\n"
		"description; a pattern, with * ? or [], must match the whole name. Descriptions of\n"
		"events come with 'pmulab import'. It needs no device.\n\n"
		"Examples:\n"
		"  pmulab list l1d miss\n"
		"  pmulab list --cpu icelakex 'br_*retired*'\n"
		"  pmulab list --kind cpus\n",
	.run = run,
};
