/* SPDX-License-Identifier: MIT */
/* Names and numbers as people type them. Case is ignored, and . : _ - are alike. */
#ifndef PMULAB_EVENTS_NAME_H
#define PMULAB_EVENTS_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Text that need not end in a NUL */
struct word {
	const char *text;
	size_t length;
};

/* Arguments for "%.*s" */
#define WORD(word) (int)(word).length, (word).text

extern const signed char pmulab_fold_shift[256] __attribute__((visibility("hidden")));

static inline unsigned char fold(char c)
{
	return c + pmulab_fold_shift[(unsigned char)c];
}

/* Catalog files depend on the hash: changing it changes their version. */
static inline uint32_t hash_step(uint32_t hash, char c)
{
	return hash * 31 + fold(c);
}

static inline uint32_t hash_slot(uint32_t hash, uint32_t nr_slots)
{
	return (uint64_t)(hash * 0x9e3779b1U) * nr_slots >> 32;
}

struct word pmulab_word(const char *text);
struct word pmulab_trim(struct word word);

/* Take what comes before the first @separator off @rest, whose text is NULL after the last. */
struct word pmulab_next_word(struct word *rest, char separator);

uint32_t pmulab_hash_name(struct word name);
bool pmulab_same_name(struct word typed, const char *name);
int pmulab_compare_names(const char *a, const char *b);

/* Read digits in @base, or in hexadecimal after 0x. Nothing else may be there. */
bool pmulab_parse_number(struct word word, unsigned int base, uint64_t *value);

#endif
