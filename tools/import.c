// SPDX-License-Identifier: MIT
/* pmulab import: take a new CPU's events, and descriptions, from the vendor's tables. */
#include <getopt.h>

#include <pmulab.h>

#include "subcommands.h"

enum {
	OPTION_CPU = FIRST_LONG_KEY,
	OPTION_PMU
};

static const struct option_help options[] = {
	{ OPTION_CPU, "cpu", "MODEL", "whose a lone file is: a model's name, or any CPU id" },
	{ OPTION_PMU, "pmu", "PMU", "on a hybrid: cpu_core, cpu_atom or cpu_lowpower" },
	{},
};

static const char *plural(unsigned int n)
{
	return n == 1 ? "" : "s";
}

static int run_import(int argc, char **argv)
{
	struct pmulab_import import = {};
	int key;

	while ((key = next_option()) != -1) {
		if (key == OPTION_CPU)
			import.model = optarg;
		else
			import.pmu = optarg;
	}
	if (argc - optind != 1)
		fail_usage("give one PATH to import");
	import.path = argv[optind];
	if (pmulab_import(&import))
		fail_with_library_error();

	printf("Imported %u event%s and %u metric%s of %u model%s into ", import.nr_events,
	       plural(import.nr_events), import.nr_metrics, plural(import.nr_metrics),
	       import.nr_models, plural(import.nr_models));
	print_text(stdout, import.catalog);
	putchar('\n');
	if (import.nr_refused)
		printf("Refused %u event%s whose encoding cannot be recovered; naming one says why\n",
		       import.nr_refused, plural(import.nr_refused));
	return 0;
}

const struct subcommand import_subcommand = {
	.name = "import",
	.summary = "add a vendor's event tables, with their descriptions",
	.usage = "[OPTION]... PATH",
	.options = options,
	.details =
		"PATH is a Linux tree or its pmu-events folder, a checkout of intel/perfmon, or\n"
		"one model's folder or JSON file. The tables go into $PMULAB_CATALOG, or else\n"
		"~/.local/share/pmulab/catalog. Delete that file to go back to the built-in ones.\n"
		"\n"
		"Examples:\n"
		"  pmulab import linux/tools/perf/pmu-events\n"
		"  pmulab import --cpu GenuineIntel-19-1 diamondrapids_core.json\n",
	.run = run_import,
};
