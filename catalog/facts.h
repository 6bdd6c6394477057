/* SPDX-License-Identifier: MIT */
/* The catalog as text, which docs/catalog.md describes. These programs exit on any failure. */
#ifndef CATALOG_FACTS_H
#define CATALOG_FACTS_H

#include "events/draft.h"

#define NR_KINDS (KIND_REFUSED + 1)
#define NR_LAYOUTS (LAYOUT_POWER6 + 1)

struct named_bits {
	const char *name;
	uint64_t bits;
};

extern const char *const kind_names[NR_KINDS];
extern const char *const layout_names[NR_LAYOUTS];
extern const struct named_bits flag_names[]; /* ends with an empty row */
extern const struct named_bits counter_banks[]; /* likewise */

/* These pass a result on, or exit with the library's message. */
int check(int result);
void *checked(void *pointer);

/* Call @take for each line that is not empty or a comment. It may change the line. */
void for_each_line(const char *path, void (*take)(char *line, void *context), void *context);

_Noreturn void fail_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

void read_facts(struct draft *draft, const char *path);

/* Write what the supplement does not already say, a file for each model. */
void write_facts(const struct draft *draft, unsigned int first_id, const char *folder);

#endif
