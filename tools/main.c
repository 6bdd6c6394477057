// SPDX-License-Identifier: MIT
/* The pmulab command: a table of subcommands. */
#include <pmulab/events.h>
#include <string.h>

#include "subcommands.h"

/* clang-format off */
static const struct subcommand *const subcommands[] = {
	&stat_subcommand,
	&topdown_subcommand,
	&snippet_subcommand,
	&check_subcommand,
	&doctor_subcommand,
	&report_subcommand,
	&list_subcommand,
	&encode_subcommand,
	&plan_subcommand,
	&import_subcommand,
	NULL,
};

/* clang-format on */

static void print_overview(FILE *out)
{
	fputs("Usage: pmulab SUBCOMMAND [OPTION]...\n\n"
	      "Count what the CPU does, exactly.\n\nSubcommands:\n",
	      out);
	for (const struct subcommand *const *row = subcommands; *row; row++)
		fprintf(out, "  %-9s %s\n", (*row)->name, (*row)->summary);
	fputs("\nExamples:\n"
	      "  pmulab doctor               does counting work here?\n"
	      "  pmulab stat -- ./bench      how many cycles and instructions?\n"
	      "  pmulab topdown -- ./bench   what holds it back?\n"
	      "  pmulab stat --help          options and more examples\n",
	      out);
}

static const struct subcommand *find_subcommand(const char *name)
{
	const char *best = NULL;

	for (const struct subcommand *const *row = subcommands; *row; row++)
		if (!strcmp((*row)->name, name))
			return *row;
	for (const struct subcommand *const *row = subcommands; *row; row++)
		best = pmulab_likelier(name, best, (*row)->name);
	if (best)
		fail("no subcommand '%s'; did you mean '%s'?", name, best);
	fail("no subcommand '%s'; 'pmulab stat' counts a command, and 'pmulab --help' lists the rest",
	     name);
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

int main(int argc, char **argv)
{
	static char error_buffer[BUFSIZ];
	int status = 0;

	/* Results go to stderr, and must not be cut up by a command's own output. */
	setvbuf(stderr, error_buffer, _IOLBF, sizeof(error_buffer));

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_OWN_FAILURE;
	}
	if (!strcmp(argv[1], "--version"))
		puts("pmulab " PMULAB_VERSION);
	else if (!asks_for_help(argv[1]))
		status = run_subcommand(find_subcommand(argv[1]), argc - 1, argv + 1);
	else if (argc > 2)
		status = run_subcommand(find_subcommand(argv[2]), 2,
					(char *[]){ argv[2], "--help", NULL });
	else
		print_overview(stdout);
	close_output(stdout, NULL);
	return status;
}
