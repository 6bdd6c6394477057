// SPDX-License-Identifier: MIT
#include <string.h>

#include "events/name.h"

const signed char pmulab_fold_shift[256] = {
	['a' ... 'z'] = 'A' - 'a',
	['.'] = '_' - '.',
	[':'] = '_' - ':',
	['-'] = '_' - '-',
};

struct word pmulab_word(const char *text)
{
	return (struct word){ text, strlen(text) };
}

/* Names pasted from web pages come with no-break spaces, which take two bytes. */
static size_t blank_length(const char *text, size_t length)
{
	if (length == 1)
		return *text == ' ' || (*text >= '\t' && *text <= '\r');
	return memcmp(text, "\xc2\xa0", 2) ? 0 : 2;
}

struct word pmulab_trim(struct word word)
{
	size_t n = 1;

	while (n <= 2 && n <= word.length) {
		if (blank_length(word.text, n)) {
			word.text += n;
		} else if (!blank_length(word.text + word.length - n, n)) {
			n++;
			continue;
		}
		word.length -= n;
		n = 1;
	}
	return word;
}

struct word pmulab_next_word(struct word *rest, char separator)
{
	const char *end = memchr(rest->text, separator, rest->length);
	struct word word = { rest->text, end ? (size_t)(end - rest->text) : rest->length };

	*rest = end ? (struct word){ end + 1, rest->length - word.length - 1 } : (struct word){};
	return word;
}

uint32_t pmulab_hash_name(struct word name)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < name.length; i++)
		hash = hash_step(hash, name.text[i]);
	return hash;
}

bool pmulab_same_name(struct word typed, const char *name)
{
	for (size_t i = 0; i < typed.length; i++)
		if (fold(typed.text[i]) != fold(name[i]))
			return false;
	return !name[typed.length];
}

int pmulab_compare_names(const char *a, const char *b)
{
	for (; *a && fold(*a) == fold(*b); a++)
		b++;
	return fold(*a) - fold(*b);
}

bool pmulab_parse_number(struct word word, unsigned int base, uint64_t *value)
{
	size_t i = 0;

	if (word.length > 2 && word.text[0] == '0' && fold(word.text[1]) == 'X') {
		base = 16;
		i = 2;
	}
	for (*value = 0; i < word.length; i++) {
		unsigned int c = fold(word.text[i]);
		unsigned int digit = c >= 'A' ? c - 'A' + 10 : c <= '9' ? c - '0' : base;

		if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return word.length;
}
