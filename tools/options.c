// SPDX-License-Identifier: MIT
/* One table of options gives a subcommand its parser, its --help and its suggestions. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <pmulab/events.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "command.h"

#define MAX_OPTIONS 40
#define HELP_COLUMN 29

static const struct option_help help_option = { 'h', "help", NULL, "show this help" };

static struct {
	const struct subcommand *subcommand;
	int argc;
	char **argv;
	int key;
	char letters[2 * MAX_OPTIONS + 3];
	struct option names[MAX_OPTIONS + 1];
} parser;

void fail_usage(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
	fprintf(stderr, "Try 'pmulab %s --help'.\n", parser.subcommand->name);
	exit(EXIT_OWN_FAILURE);
}

static void print_option(const struct option_help *option)
{
	int width = option->key < FIRST_LONG_KEY ? printf("  -%c, ", option->key) :
						   printf("      ");

	width += printf("--%s", option->name);
	if (option->argument)
		width += printf(" %s", option->argument);
	printf("%*s%s\n", MAX(HELP_COLUMN - width, 2), "", option->help);
}

static void print_help(const struct subcommand *subcommand)
{
	printf("Usage: pmulab %s %s\n\n", subcommand->name, subcommand->usage);
	printf("%c%s.\n\nOptions:\n", toupper(subcommand->summary[0]), subcommand->summary + 1);
	for (const struct option_help *option = subcommand->options; option->name; option++)
		print_option(option);
	print_option(&help_option);
	printf("\n%s", subcommand->details);
}

static const char *option_name(int key)
{
	const struct option *option = parser.names;

	while (option->name && option->val != key)
		option++;
	return option->name;
}

static void refuse_option(void)
{
	const char *word = parser.argv[optind - 1], *best = NULL;

	if (optopt && option_name(optopt))
		fail_usage("--%s takes no value", option_name(optopt));
	if (optopt)
		fail_usage("unknown option -%c", optopt);
	word = allocated(strndup(word + 2, strcspn(word + 2, "=")));
	for (const struct option *option = parser.names; option->name; option++)
		best = pmulab_likelier(word, best, option->name);
	if (best)
		fail_usage("unknown option --%s; did you mean --%s?", word, best);
	fail_usage("unknown option --%s", word);
}

int next_option(void)
{
	parser.key = getopt_long(parser.argc, parser.argv, parser.letters, parser.names, NULL);
	if (parser.key == ':')
		fail_usage("--%s needs a value", option_name(optopt));
	if (parser.key == '?')
		refuse_option();
	if (parser.key == help_option.key) {
		print_help(parser.subcommand);
		close_output(stdout, NULL);
		exit(0);
	}
	return parser.key;
}

unsigned long option_number(unsigned long min, unsigned long max)
{
	unsigned long value;
	char *end;

	errno = 0;
	value = strtoul(optarg, &end, 10);
	if (!isdigit((unsigned char)*optarg) || *end || errno || value < min || value > max)
		fail_usage("--%s takes a whole number from %lu to %lu, not '%s'",
			   option_name(parser.key), min, max, optarg);
	return value;
}

void extend_list(char **list, const char *item)
{
	char *longer = formatted("%s%s%s", *list ?: "", *list ? "," : "", item);

	free(*list);
	*list = longer;
}

static void add_option(const struct option_help *option, unsigned int i)
{
	char *letter = strchr(parser.letters, '\0');

	if (i == MAX_OPTIONS)
		abort();
	parser.names[i] = (struct option){ option->name, !!option->argument, NULL, option->key };
	if (option->key >= FIRST_LONG_KEY)
		return;
	*letter++ = (char)option->key;
	if (option->argument)
		*letter = ':';
}

int run_subcommand(const struct subcommand *subcommand, int argc, char **argv)
{
	unsigned int n;

	parser.subcommand = subcommand;
	parser.argc = argc;
	parser.argv = argv;
	snprintf(parser.letters, sizeof(parser.letters), subcommand->takes_command ? "+:" : ":");
	for (n = 0; subcommand->options[n].name; n++)
		add_option(&subcommand->options[n], n);
	add_option(&help_option, n);
	return subcommand->run(argc, argv);
}
