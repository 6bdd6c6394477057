// SPDX-License-Identifier: MIT
/* Messages, terminals and JSON documents. */
#include <errno.h>
#include <pmulab/report.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

#define DOCUMENT_VERSION 1

void print_message(const char *format, va_list arguments)
{
	char *message;

	if (vasprintf(&message, format, arguments) < 0)
		message = NULL;
	fputs("pmulab: ", stderr);
	print_text(stderr, message ?: "out of memory");
	fputc('\n', stderr);
	fflush(stderr);
	free(message);
}

void notice(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
	exit(EXIT_OWN_FAILURE);
}

void fail_with_library_error(void)
{
	fail("%s", pmulab_error());
}

void *allocated(void *pointer)
{
	if (!pointer)
		fail("out of memory");
	return pointer;
}

void *zeroed(size_t n, size_t size)
{
	return allocated(calloc(n ?: 1, size));
}

char *formatted(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return allocated(text);
}

void print_text(FILE *out, const char *text)
{
	pmulab_write_text(out, text, PMULAB_FORMAT_TABLE);
}

bool is_terminal(FILE *out)
{
	const char *terminal = getenv("TERM");

	return terminal && strcmp(terminal, "dumb") && isatty(fileno(out));
}

const char *style(FILE *out, enum style style)
{
	static const char *const codes[] = {
		[PLAIN] = "\033[0m", [BOLD] = "\033[1m",   [DIM] = "\033[2m",
		[GOOD] = "\033[32m", [BAD] = "\033[1;31m", [WARNING] = "\033[33m",
	};
	const char *no_colour = getenv("NO_COLOR");

	return !(no_colour && *no_colour) && is_terminal(out) ? codes[style] : "";
}

json_t *new_document(void)
{
	return allocated(json_pack("{s:i}", "version", DOCUMENT_VERSION));
}

static void print_json(FILE *out, json_t *document, size_t indent)
{
	if (json_dumpf(document, out, JSON_STYLE(indent)))
		fail("cannot write JSON: %s", strerror(errno));
	fputc('\n', out);
	json_decref(document);
}

void print_document(FILE *out, json_t *document)
{
	print_json(out, document, 2);
}

void print_document_line(FILE *out, json_t *document)
{
	print_json(out, document, 0);
}

json_t *json_text(const char *text)
{
	char *escaped = allocated(pmulab_escape(text, PMULAB_FORMAT_JSON));
	json_t *string = allocated(json_string(escaped));

	free(escaped);
	return string;
}

json_t *json_words(char *const *words)
{
	json_t *list = allocated(json_array());

	for (; words && *words; words++)
		json_array_append_new(list, json_text(*words));
	return list;
}

static FILE *open_with_mode(const char *path, FILE *otherwise, const char *mode)
{
	FILE *out;

	if (!path)
		return otherwise;
	out = strcmp(path, "-") ? fopen(path, mode) : stdout;
	if (!out)
		fail("cannot write %s: %s", path, strerror(errno));
	return out;
}

FILE *open_output(const char *path, FILE *otherwise)
{
	return open_with_mode(path, otherwise, "we");
}

FILE *append_output(const char *path, FILE *otherwise)
{
	return open_with_mode(path, otherwise, "ae");
}

void close_output(FILE *out, const char *path)
{
	if (fflush(out) || ferror(out) || (path && out != stdout && fclose(out)))
		fail("cannot write %s: %s", path ?: "the output", strerror(errno));
}
