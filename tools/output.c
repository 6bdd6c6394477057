// SPDX-License-Identifier: MIT
/* Messages, terminals and JSON documents. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <pmulab.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

#define DOCUMENT_VERSION 1

static void print_message(const char *format, va_list arguments)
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
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0)
			fprintf(out, "\\u%04x", *++c);
		else if (iscntrl(*c))
			fprintf(out, "\\x%02x", *c);
		else
			fputc(*c, out);
	}
}

bool has_colour(FILE *out)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return !(no_colour && *no_colour) && terminal && strcmp(terminal, "dumb") &&
	       isatty(fileno(out));
}

const char *style(FILE *out, enum style style)
{
	static const char *const codes[] = {
		[PLAIN] = "\033[0m", [BOLD] = "\033[1m",   [DIM] = "\033[2m",
		[GOOD] = "\033[32m", [BAD] = "\033[1;31m", [WARNING] = "\033[33m",
	};

	return has_colour(out) ? codes[style] : "";
}

const char *grouped(uint64_t value, char buffer[GROUPED_SIZE])
{
	char digits[GROUPED_SIZE], *next = buffer;
	int length = sprintf(digits, "%" PRIu64, value);

	for (int i = 0; i <= length; i++) {
		if (i && i < length && (length - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	return buffer;
}

json_t *new_document(void)
{
	return allocated(json_pack("{s:i}", "version", DOCUMENT_VERSION));
}

void print_document(FILE *out, json_t *document)
{
	if (json_dumpf(document, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)))
		fail("cannot write JSON: %s", strerror(errno));
	fputc('\n', out);
	json_decref(document);
}

json_t *json_text(const char *text)
{
	json_t *string = json_string(text);
	char *ascii;

	if (string)
		return string;
	ascii = allocated(strdup(text));
	for (char *c = ascii; *c; c++)
		if (!isascii(*c))
			*c = '?';
	string = allocated(json_string(ascii));
	free(ascii);
	return string;
}

FILE *open_output(const char *path, FILE *otherwise)
{
	FILE *out = path ? fopen(path, "we") : otherwise;

	if (!out)
		fail("cannot write %s: %s", path, strerror(errno));
	return out;
}

void close_output(FILE *out, const char *path)
{
	if (fflush(out) || ferror(out) || (path && fclose(out)))
		fail("cannot write %s: %s", path ?: "the output", strerror(errno));
}
