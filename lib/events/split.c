// SPDX-License-Identifier: MIT
/* Lists of events, from the command line and from files. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pmulab/events.h>

#include "core/error.h"
#include "events/file.h"

#define MAX_LIST_FILE (16 << 20)

struct item {
	char *name;
	unsigned int group;
};

struct splitter {
	struct item *items;
	unsigned int n, room;
	size_t text_size;
	unsigned int nr_groups;
	bool in_group;
};

/* Take text off @rest, up to a separator that is not within cpu/.../ or cpu@...@. */
static struct word take_name(struct word *rest)
{
	struct word name = { rest->text, 0 };
	char closing = 0;

	for (; name.length < rest->length; name.length++) {
		char c = name.text[name.length];

		if (c == '\n' || c == '\r' || c == '#' || c == '"')
			break;
		if (closing)
			closing = c == closing ? 0 : closing;
		else if (c == ',' || c == '{' || c == '}')
			break;
		else if ((c == '/' || c == '@') && name.text[0] != '@')
			closing = c;
	}
	rest->text += name.length;
	rest->length -= name.length;
	return pmulab_trim(name);
}

/* Make @item's name longer by @more. */
static int extend(struct splitter *s, struct item *item, struct word more)
{
	size_t length = item->name ? strlen(item->name) : 0;
	char *name;

	if (length + more.length > PMULAB_MAX_NAME)
		return pmulab_fail(EINVAL, "the event '%.40s...' is longer than %d characters",
				   item->name ?: more.text, PMULAB_MAX_NAME);
	name = realloc(item->name, length + more.length + 1);
	if (!name)
		return pmulab_fail(ENOMEM, "out of memory");
	*(char *)mempcpy(name + length, more.text, more.length) = '\0';
	item->name = name;
	s->text_size += more.length;
	return 0;
}

static int add_name(struct splitter *s, struct word name)
{
	if (s->n == PMULAB_MAX_NAMES)
		return pmulab_fail(E2BIG, "a list holds at most %d events", PMULAB_MAX_NAMES);
	if (s->n == s->room) {
		struct item *items = reallocarray(s->items, 2 * s->room + 16, sizeof(*items));

		if (!items)
			return pmulab_fail(ENOMEM, "out of memory");
		s->items = items;
		s->room = 2 * s->room + 16;
	}
	s->items[s->n] = (struct item){ .group = s->in_group ? s->nr_groups : 0 };
	return extend(s, &s->items[s->n++], name);
}

/* Modifiers after the brace go to every member. */
static int close_group(struct splitter *s, struct word *rest)
{
	struct word modifiers = take_name(rest);
	int err = 0;

	if (!s->in_group)
		return pmulab_fail(EINVAL, "the event list has a } with no {");
	if (modifiers.length && modifiers.text[0] != ':')
		return pmulab_fail(EINVAL, "a comma or a colon must follow }, not '%.*s'",
				   WORD(modifiers));
	s->in_group = false;
	for (unsigned int i = s->n; !err && i-- && s->items[i].group == s->nr_groups;)
		err = extend(s, &s->items[i], modifiers);
	return err;
}

static int split_file(struct splitter *s, struct word name);

static int split(struct splitter *s, struct word rest, bool in_file)
{
	int err = 0;

	while (!err && rest.length) {
		char c = rest.text[0];
		struct word name;

		if (c == '#') {
			for (; rest.length && *rest.text != '\n' && *rest.text != '\r';
			     rest.length--)
				rest.text++;
		} else if (c == ',' || c == '"' || c == '{' || c == '}' || c == ' ' ||
			   (c >= '\t' && c <= '\r')) {
			rest.text++;
			rest.length--;
			if (c == '}')
				err = close_group(s, &rest);
			if (c == '{' && s->in_group)
				err = pmulab_fail(EINVAL, "groups of events do not nest");
			if (c == '{') {
				s->in_group = true;
				s->nr_groups++;
			}
		} else {
			name = take_name(&rest);
			if (c == '@' && in_file)
				err = pmulab_fail(EINVAL,
						  "a list in a file cannot name another: %.*s",
						  WORD(name));
			else if (c == '@')
				err = split_file(s, name);
			else if (name.length)
				err = add_name(s, name);
		}
	}
	return err;
}

static int split_file(struct splitter *s, struct word name)
{
	char *path = strndup(name.text + 1, name.length - 1), *text = NULL;
	unsigned int before = s->n;
	int err;

	if (!path)
		return pmulab_fail(ENOMEM, "out of memory");
	err = pmulab_read_text(path, MAX_LIST_FILE, &text);
	if (!err) {
		err = split(s, pmulab_word(text), true);
		if (err)
			pmulab_fail(-err, "%s: %s", path, pmulab_error());
		else if (s->n == before)
			err = pmulab_fail(EINVAL, "%s lists no events", path);
	}
	free(text);
	free(path);
	return err;
}

static struct pmulab_names *gather(const struct splitter *s)
{
	struct pmulab_names *names;
	char *text;

	names = malloc(sizeof(*names) + s->n * (sizeof(char *) + sizeof(int) + 1) + s->text_size);
	if (!names)
		return NULL;
	names->n = s->n;
	names->name = (const char **)(names + 1);
	names->group = (unsigned int *)(names->name + s->n);
	text = (char *)(names->group + s->n);
	for (unsigned int i = 0; i < s->n; i++) {
		names->name[i] = text;
		names->group[i] = s->items[i].group;
		text = stpcpy(text, s->items[i].name) + 1;
	}
	return names;
}

struct pmulab_names *pmulab_split_events(const char *list)
{
	struct pmulab_names *names = NULL;
	struct splitter s = {};
	int err = split(&s, pmulab_word(list ?: ""), false);

	if (!err && s.in_group)
		err = pmulab_fail(EINVAL, "the event list has a { with no }");
	if (!err && !s.n)
		err = pmulab_fail(EINVAL, "the event list is empty");
	if (!err) {
		names = gather(&s);
		if (!names)
			err = pmulab_fail(ENOMEM, "out of memory");
	}
	for (unsigned int i = 0; i < s.n; i++)
		free(s.items[i].name);
	free(s.items);
	if (err)
		errno = -err;
	return names;
}
