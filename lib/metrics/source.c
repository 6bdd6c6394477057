// SPDX-License-Identifier: MIT
#include <errno.h>
#include <pmulab/core.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "source.h"

#define FORMAT_VERSION "1"
#define BLANKS " \t"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const char *const keywords[] = {
	[KEY_VERSION] = "version", [KEY_ABOUT] = "about", [KEY_EVENT] = "event",
	[KEY_TOPDOWN] = "topdown", [KEY_LET] = "let",	  [KEY_METRIC] = "metric",
	[KEY_SHARE] = "share",	   [KEY_OR] = "or",
};

/* What editors, word processors and web pages put for plain characters */
static const struct {
	const char *fancy;
	const char *plain;
} substitutes[] = {
	{ "\r\n", "\n" },   { "\r", "\n" },	{ "\f", " " },
	{ "\x1a", "" },	    { "\ufeff", "" },	{ "\u200b", "" },
	{ "\u00a0", " " },  { "\u202f", " " },	{ "\u3000", " " },
	{ "\u201c", "\"" }, { "\u201d", "\"" }, { "\u2212", "-" },
	{ "\u2013", "-" },  { "\u00d7", "*" },	{},
};

static void make_plain(char *text)
{
	char *out = text;

	while (*text) {
		int i = 0;

		if (*text >= ' ' && *text <= '~') {
			*out++ = *text++;
			continue;
		}
		while (substitutes[i].fancy &&
		       strncmp(text, substitutes[i].fancy, strlen(substitutes[i].fancy)))
			i++;
		if (substitutes[i].fancy) {
			text += strlen(substitutes[i].fancy);
			out = mempcpy(out, substitutes[i].plain, strlen(substitutes[i].plain));
		} else {
			*out++ = *text++;
		}
	}
	*out = '\0';
}

static bool begins_with(const char *text, const char *word)
{
	size_t length = strlen(word);

	return !strncasecmp(text, word, length) && strchr(BLANKS "\n", text[length]);
}

/* A '#' before a letter is a literal, such as #items, unless it begins a line of its own. */
static void blank_comment(char *line, char *end, bool mid_formula)
{
	bool quoted = false;

	for (char *at = line; at < end; at++) {
		quoted ^= *at == '"';
		if (*at == '#' && !quoted &&
		    ((at == line && !mid_formula) || !strspn(at + 1, LETTERS))) {
			memset(at, ' ', end - at);
			return;
		}
	}
}

static char *trim_end(const char *start, char *end)
{
	while (end > start && strchr(BLANKS "\n", end[-1]))
		end--;
	return end;
}

static enum keyword keyword_of(const char *line)
{
	for (enum keyword keyword = KEY_VERSION; keyword <= KEY_OR; keyword++) {
		if (begins_with(line, keywords[keyword]))
			return keyword;
	}
	return KEY_END;
}

static bool wants_operand(const struct statement *statement, const char *end)
{
	return statement->keyword >= KEY_LET && strchr("+-*/(,=", end[-1]);
}

static bool continues(const struct statement *statement, const char *end, const char *line)
{
	if (statement->keyword == KEY_EVENT)
		return end[-1] == ',';
	return statement->keyword >= KEY_LET &&
	       (wants_operand(statement, end) || strchr("+-*/)", *line) ||
		begins_with(line, "if") || begins_with(line, "else"));
}

const struct statement *pmulab_source_find(const struct source *source, const char *name)
{
	for (const struct statement *statement = source->statements; statement->keyword;
	     statement++) {
		if (statement->name && !strcasecmp(statement->name, name))
			return statement;
	}
	return NULL;
}

/* NAME ["HEADING"] [UNIT] = FORMULA */
static int split_definition(const struct source *source, struct statement *statement, char *name)
{
	char *name_end = name + strspn(name, LETTERS "0123456789.-");
	char *at = name_end + strspn(name_end, BLANKS);
	const struct statement *earlier;
	char *unit_end;

	if (!strspn(name, LETTERS) || !strchr(BLANKS "\"=", *name_end))
		return pmulab_fail(EINVAL, "expected a name of letters, digits and \"_\" after %s",
				   keywords[statement->keyword]);

	statement->heading = name;
	if (*at == '"' && statement->keyword != KEY_LET) {
		statement->heading = ++at;
		at += strcspn(at, "\"\n");
		if (*at != '"')
			return pmulab_fail(EINVAL, "the heading has no closing quote");
		*at++ = '\0';
		at += strspn(at, BLANKS);
	}

	statement->unit = at;
	if (statement->keyword == KEY_METRIC)
		at += strcspn(at, BLANKS "=\"\n");
	unit_end = at;
	at += strspn(at, BLANKS);
	if (*at != '=')
		return pmulab_fail(EINVAL, "expected \"=\" and a formula, as in: %s NAME %s= a / b",
				   keywords[statement->keyword],
				   statement->keyword == KEY_LET ? "" : "\"Heading\" ");
	statement->text = at + 1;
	*unit_end = '\0';
	*name_end = '\0';

	earlier = pmulab_source_find(source, name);
	if (earlier)
		return pmulab_fail(
			EINVAL,
			"%s is already defined on line %u; an alternative begins with \"or\"", name,
			earlier->line);
	statement->name = name;
	return 0;
}

static int finish_statement(struct source *source, struct statement *statement, char *end)
{
	bool first = statement == source->statements;
	bool version = statement->keyword == KEY_VERSION;

	*end = '\0';
	statement->text += strspn(statement->text, BLANKS);
	if (first != version)
		return pmulab_fail(EINVAL, "a bundle begins with one line \"version %s\"",
				   FORMAT_VERSION);

	switch (statement->keyword) {
	case KEY_VERSION:
		if (strcmp(statement->text, FORMAT_VERSION))
			return pmulab_fail(EINVAL, "this release reads version %s, not \"%.20s\"",
					   FORMAT_VERSION, statement->text);
		return 0;
	case KEY_ABOUT:
		source->about = statement->text;
		return 0;
	case KEY_LET:
	case KEY_METRIC:
	case KEY_SHARE:
		return split_definition(source, statement, (char *)statement->text);
	case KEY_OR:
		if (statement[-1].keyword < KEY_LET)
			return pmulab_fail(EINVAL, "\"or\" must follow a formula");
		return 0;
	default:
		return 0;
	}
}

static int split_statements(struct source *source, char *text)
{
	struct statement *open = NULL;
	char *open_end = NULL, *next;

	for (unsigned int number = 1; *text; text = next, number++) {
		char *line = text + strspn(text, BLANKS), *end = strchrnul(line, '\n');
		enum keyword keyword = keyword_of(line);

		next = end + !!*end;
		if (keyword != KEY_ABOUT)
			blank_comment(line, end, open && wants_operand(open, open_end));
		end = trim_end(line, end);
		if (end == line)
			continue;

		if (!keyword && open && continues(open, open_end, line)) {
			open_end = end;
			continue;
		}
		if (open && finish_statement(source, open, open_end))
			return pmulab_source_blame(source, open->line);
		if (!keyword)
			return pmulab_fail(
				EINVAL,
				"%s:%u: a line begins with version, about, event, topdown, let, metric, share or \"or\", not \"%.*s\"",
				source->path, number, (int)MIN(strcspn(line, BLANKS "\n"), 40),
				line);

		open = open ? open + 1 : source->statements;
		if (open == source->statements + MAX_STATEMENTS)
			return pmulab_fail(E2BIG, "%s:%u: a bundle has at most %d statements",
					   source->path, number, MAX_STATEMENTS);
		open->keyword = keyword;
		open->line = number;
		open->text = line + strlen(keywords[keyword]);
		open_end = end;
	}

	if (!open)
		return pmulab_fail(EINVAL, "%s: the bundle is empty", source->path);
	if (finish_statement(source, open, open_end))
		return pmulab_source_blame(source, open->line);
	return 0;
}

struct source *pmulab_source_parse(struct arena *arena, const char *path, char *text)
{
	struct source *source = pmulab_arena_alloc(arena, 1, sizeof(*source));

	if (!source)
		return NULL;
	source->path = path;
	source->about = "";
	source->statements = pmulab_arena_alloc(arena, MAX_STATEMENTS + 1,
						sizeof(*source->statements));
	if (!source->statements)
		return NULL;

	make_plain(text);
	return split_statements(source, text) ? NULL : source;
}

unsigned int pmulab_source_line(const struct statement *statement, const char *at)
{
	unsigned int line = statement->line;

	for (const char *c = statement->text; (c = memchr(c, '\n', at - c)); c++)
		line++;
	return line;
}

int pmulab_source_blame(const struct source *source, unsigned int line)
{
	return pmulab_fail(errno, "%s:%u: %s", source->path, line, pmulab_error());
}
