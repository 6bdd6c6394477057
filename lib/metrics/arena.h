/* SPDX-License-Identifier: MIT */
/* Memory that is freed all at once. A call that returns NULL has set the message. */
#ifndef PMULAB_METRICS_ARENA_H
#define PMULAB_METRICS_ARENA_H

#include <stddef.h>

struct arena {
	struct arena_block *last;
};

/* Zeroed */
void *pmulab_arena_alloc(struct arena *arena, size_t n, size_t size);

__attribute__((format(printf, 2, 3))) char *pmulab_arena_printf(struct arena *arena,
								const char *format, ...);

/* Find the item that equals @key in a tsearch() tree, or add a copy of @key. */
void *pmulab_arena_intern(struct arena *arena, void **tree, const void *key, size_t size,
			  int (*compare)(const void *, const void *));

/* Free such a tree, but not its items. */
void pmulab_arena_forget(void **tree);

void pmulab_arena_free(struct arena *arena);

#endif
