// SPDX-License-Identifier: MIT
#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "core/error.h"

struct arena_block {
	struct arena_block *previous;
	max_align_t data[];
};

static void *out_of_memory(void)
{
	pmulab_fail(ENOMEM, "out of memory");
	return NULL;
}

void *pmulab_arena_alloc(struct arena *arena, size_t n, size_t size)
{
	struct arena_block *block;

	if (n > SIZE_MAX / 2 / size)
		return out_of_memory();
	block = calloc(1, sizeof(*block) + n * size);
	if (!block)
		return out_of_memory();
	block->previous = arena->last;
	arena->last = block;
	return block->data;
}

char *pmulab_arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vsnprintf(NULL, 0, format, args);
	va_end(args);

	text = pmulab_arena_alloc(arena, (size_t)length + 1, 1);
	if (text) {
		va_start(args, format);
		vsnprintf(text, (size_t)length + 1, format, args);
		va_end(args);
	}
	return text;
}

void *pmulab_arena_intern(struct arena *arena, void **tree, const void *key, size_t size,
			  int (*compare)(const void *, const void *))
{
	void **found = tfind(key, tree, compare);
	void *copy;

	if (found)
		return *found;
	copy = pmulab_arena_alloc(arena, 1, size);
	if (!copy)
		return NULL;
	memcpy(copy, key, size);
	return tsearch(copy, tree, compare) ? copy : out_of_memory();
}

static void keep(void *item)
{
	(void)item;
}

void pmulab_arena_forget(void **tree)
{
	tdestroy(*tree, keep);
	*tree = NULL;
}

void pmulab_arena_free(struct arena *arena)
{
	while (arena->last) {
		struct arena_block *block = arena->last;

		arena->last = block->previous;
		free(block);
	}
}
