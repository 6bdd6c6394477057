// SPDX-License-Identifier: MIT
/* Users' text and numbers, written so that nothing obeys or misreads them. */
#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include <pmulab/report.h>

#include "core/error.h"
#include "report/text.h"

#define LAST_CODE_POINT 0x10ffff

struct character {
	size_t length;
	int width;
	bool valid;
	bool control;
};

static locale_t utf8;

static void load_utf8(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* These would reorder the rest of the line, numbers included. */
static bool turns_text(wchar_t c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static struct character decode(const char *text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct character c = { .length = 1, .width = 1, .valid = isascii(*text) };
	mbstate_t state = {};
	locale_t callers;
	size_t length;
	wchar_t code;

	if (c.valid) {
		c.control = *text < ' ' || *text == 0x7f;
		return c;
	}

	pthread_once(&once, load_utf8);
	callers = uselocale(utf8);
	length = mbrtowc(&code, text, strnlen(text, 4), &state);
	if (length <= 4 && code <= LAST_CODE_POINT) {
		c.length = length;
		c.width = abs(wcwidth(code));
		c.valid = true;
		c.control = iswcntrl(code) || turns_text(code) || (code | 1) == 0xffff;
	}
	uselocale(callers);
	return c;
}

static bool is_markup(const char *start, const char *at)
{
	/* Inside a word, as in an event's name, an underscore means nothing. */
	if (*at == '_')
		return at == start || !isalnum((unsigned char)at[-1]) ||
		       !isalnum((unsigned char)at[1]);
	return strchr("&<>\"'|*`[]\\~$", *at);
}

static void put_run(FILE *out, const char *from, const char *to)
{
	if (out)
		fwrite(from, 1, to - from, out);
}

size_t pmulab_put_text(FILE *out, const char *text, unsigned int format)
{
	const char *plain = text, *at = text;
	size_t width = 0;

	while (*at) {
		struct character c = decode(at);
		char escaped[sizeof("\\xNN") * 4];
		int length = 0;

		if (!c.valid || (c.control && format != PMULAB_FORMAT_JSON)) {
			for (size_t i = 0; i < c.length; i++)
				length += sprintf(escaped + length, "\\x%02x",
						  (unsigned char)at[i]);
		} else if (format == PMULAB_FORMAT_MARKDOWN && is_markup(text, at)) {
			length = sprintf(escaped, "&#%d;", *at);
		} else if (format == PMULAB_FORMAT_CSV && *at == '"') {
			length = sprintf(escaped, "\"\"");
		}

		if (length) {
			put_run(out, plain, at);
			put_run(out, escaped, escaped + length);
			plain = at + c.length;
		}
		width += length ? length : c.width;
		at += c.length;
	}
	put_run(out, plain, at);
	return width;
}

int pmulab_stream_failure(FILE *out)
{
	int code = errno ? errno : EIO;

	return ferror(out) ? pmulab_fail(code, "cannot write: %s", strerror(code)) : 0;
}

static void put_field(FILE *out, const char *text, const char *separator)
{
	char first = text[strspn(text, " ")];
	/* A separator such as "x" can turn up in what stands for an escaped byte. */
	bool quoted = strpbrk(text, separator) || strchr(text, '"') ||
		      (strpbrk(separator, "'\\x0123456789abcdef") && *text);

	if (quoted)
		fputc('"', out);
	if (first && strchr("=+-@", first))
		fputc('\'', out);
	pmulab_put_text(out, text, PMULAB_FORMAT_CSV);
	if (quoted)
		fputc('"', out);
}

int pmulab_write_field(FILE *out, const char *text, const char *separator)
{
	put_field(out, text, separator);
	return pmulab_stream_failure(out);
}

int pmulab_write_text(FILE *out, const char *text, unsigned int format)
{
	if (format == PMULAB_FORMAT_CSV)
		put_field(out, text, ",");
	else
		pmulab_put_text(out, text, format);
	return pmulab_stream_failure(out);
}

char *pmulab_escape(const char *text, unsigned int format)
{
	char *escaped = NULL;
	size_t size;
	FILE *out = open_memstream(&escaped, &size);
	int err = out ? pmulab_write_text(out, text, format) : -ENOMEM;

	if (out && !fclose(out) && !err)
		return escaped;
	free(escaped);
	pmulab_fail(ENOMEM, "no memory for a text");
	return NULL;
}

const char *pmulab_group_digits(long double value, unsigned int decimals,
				char text[PMULAB_NUMBER_SIZE])
{
	char plain[PMULAB_NUMBER_SIZE], *to = text;
	size_t length, whole;

	if (!(fabsl(value) < 1e24L) || decimals > 18) {
		snprintf(text, PMULAB_NUMBER_SIZE, "%.0Le", value);
		return text;
	}

	/* Only the digits are taken, since the locale chooses the point. */
	length = sprintf(plain, "%.*Lf", (int)decimals, fabsl(value));
	whole = strspn(plain, "0123456789");
	if (value < 0 && strpbrk(plain, "123456789"))
		*to++ = '-';
	for (size_t i = 0; i < whole; i++) {
		if (i && (whole - i) % 3 == 0)
			*to++ = ',';
		*to++ = plain[i];
	}
	if (decimals)
		*to++ = '.';
	memcpy(to, plain + length - decimals, decimals + 1);
	return text;
}
