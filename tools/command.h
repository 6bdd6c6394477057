/* SPDX-License-Identifier: MIT */
/* What every subcommand shares: its description, its options, failing and printing. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* As in env and timeout, so that it differs from a command's usual statuses */
#define EXIT_OWN_FAILURE 125

/* Options with no letter take their keys from here up. */
#define FIRST_LONG_KEY 0x100

/* @argument names the value in --help, and is NULL for a switch. */
struct option_help {
	int key;
	const char *name;
	const char *argument;
	const char *help;
};

/**
 * struct subcommand - a row of the table in main.c
 * @name: as typed
 * @summary: one line, for "pmulab --help"
 * @usage: what follows the name
 * @options: ends with an empty row; --help is added
 * @details: the end of --help: what needs explaining, and examples
 * @takes_command: options end at the first word that is not one
 * @run: its argv[0] is @name; it returns the exit status
 */
struct subcommand {
	const char *name;
	const char *summary;
	const char *usage;
	const struct option_help *options;
	const char *details;
	bool takes_command;
	int (*run)(int argc, char **argv);
};

/* options.c */

int run_subcommand(const struct subcommand *subcommand, int argc, char **argv);
/* The next option's key, with optarg, or -1 with optind. It deals with --help and mistakes. */
int next_option(void);
/* The current option's value, which must be a whole number in this range */
unsigned long option_number(unsigned long min, unsigned long max);
/* Add the value of an option that may be repeated to a list with commas, or to NULL. */
void extend_list(char **list, const char *item);
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1, 2);

/* output.c. Messages go to stderr after "pmulab: ", with control characters escaped. */

void print_message(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
void notice(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void fail_with_library_error(void);

/* These end the program when memory runs out. */
void *allocated(void *pointer);
void *zeroed(size_t n, size_t size);
char *formatted(const char *format, ...) PRINTF_LIKE(1, 2);

/* Write users' text so that a terminal shows it and does not obey it. */
void print_text(FILE *out, const char *text);

enum style {
	PLAIN,
	BOLD,
	DIM,
	GOOD,
	BAD,
	WARNING
};

bool is_terminal(FILE *out);
/* The escape code, or "" unless @out is a terminal that wants colour */
const char *style(FILE *out, enum style style);

#define JSON_STYLE(indent) (JSON_INDENT(indent) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

/* An object that holds the format version. print_document() frees it. */
json_t *new_document(void);
void print_document(FILE *out, json_t *document);
void print_document_line(FILE *out, json_t *document);
/* Unlike json_string(), it also takes text that is not UTF-8. */
json_t *json_text(const char *text);
json_t *json_words(char *const *words);

/* @path, which may be "-" for stdout, or @otherwise if that is NULL. Children do not inherit it. */
FILE *open_output(const char *path, FILE *otherwise);
FILE *append_output(const char *path, FILE *otherwise);
/* It fails if anything written was lost. */
void close_output(FILE *out, const char *path);

/* input.c */

/* All of a UTF-8 file, or of stdin for "-". It is to be freed. */
char *read_text(const char *path);

#endif
