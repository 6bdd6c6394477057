// SPDX-License-Identifier: MIT
/* pmulab encode: from names to what goes in the registers. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "encoding.h"
#include "subcommands.h"

enum {
	OPTION_CPU = FIRST_LONG_KEY,
	OPTION_JSON
};

static const struct option_help options[] = {
	{ 'e', "event", "EVENTS", "the same as giving them without -e" },
	{ OPTION_CPU, "cpu", "MODEL", CPU_OPTION_HELP },
	{ OPTION_JSON, "json", NULL, "write JSON" },
	{},
};

static void print_json(const struct pmulab_cpu *cpu, const struct pmulab_encoding *events,
		       unsigned int n)
{
	json_t *document = new_cpu_document(cpu), *rows = json_array();

	for (unsigned int i = 0; i < n; i++)
		json_array_append_new(rows, describe_encoding(cpu, &events[i]));
	json_object_set_new(document, "events", rows);
	print_document(stdout, document);
}

static void print_table(const struct pmulab_cpu *cpu, const struct pmulab_encoding *events,
			unsigned int n)
{
	int width = 0;

	for (unsigned int i = 0; i < n; i++)
		width = MAX(width, (int)strlen(events[i].name) + 2);
	for (unsigned int i = 0; i < n; i++) {
		print_padded(events[i].name, width);
		print_encoding(cpu, &events[i], width);
	}
	warn_if_uncountable(cpu);
}

static int run(int argc, char **argv)
{
	struct pmulab_encoding *events;
	struct pmulab_names *names;
	const char *model = NULL;
	struct pmulab_cpu *cpu;
	bool json = false;
	char *list = NULL;
	int key;

	while ((key = next_option()) != -1) {
		if (key == 'e')
			extend_list(&list, optarg);
		else if (key == OPTION_CPU)
			model = optarg;
		else
			json = true;
	}
	while (optind < argc)
		extend_list(&list, argv[optind++]);
	if (!list)
		fail_usage("name an event to encode");

	cpu = open_cpu(model);
	names = split_events(list);
	events = zeroed(names->n, sizeof(*events));
	for (unsigned int i = 0; i < names->n; i++)
		if (pmulab_encode(cpu, names->name[i], &events[i]))
			fail_with_library_error();
	if (json)
		print_json(cpu, events, names->n);
	else
		print_table(cpu, events, names->n);

	free(events);
	free(names);
	free(list);
	pmulab_cpu_close(cpu);
	return 0;
}

const struct subcommand encode_subcommand = {
	.name = "encode",
	.summary = "show an event's encoding and the counters that it may use",
	.usage = "[OPTION]... EVENTS...",
	.options = options,
	.details = "It needs no device.\n\n"
		   "Examples:\n"
		   "  pmulab encode cycles br_inst_retired.all_branches:u\n"
		   "  pmulab encode --cpu nehalemep --json PNE_I7_L1D_REPL\n"
		   "  pmulab encode --cpu power6 @events.txt\n",
	.run = run,
};
