// SPDX-License-Identifier: MIT
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pmulab/events.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "formula.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define NAME_CHARACTERS LETTERS DIGITS "_.:"
#define SPACES " \t\n"

/* perf's longest name, L1-dcache-prefetch-misses, has three. */
#define MAX_HYPHENS 4

static const struct {
	char symbol;
	enum op op;
	int precedence;
} operators[] = {
	{ '|', OP_OR, 1 },
	{ '^', OP_XOR, 2 },
	{ '&', OP_AND, 3 },
	{ '<', OP_LESS, 4 },
	{ '>', OP_GREATER, 4 },
	{ '+', OP_ADD, 5 },
	{ '-', OP_SUBTRACT, 5 },
	{ '*', OP_MULTIPLY, 6 },
	{ '/', OP_DIVIDE, 6 },
	{ '%', OP_MODULO, 6 },
	{},
};

static const struct node *parse_conditional(struct parser *parser);

double pmulab_parse_real(const char *text, const char **end)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	double number = strtod_l(text, (char **)end, plain);

	freelocale(plain);
	return number;
}

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static char peek(struct parser *parser)
{
	parser->at += strspn(parser->at, SPACES);
	return *parser->at;
}

static bool take(struct parser *parser, char symbol)
{
	if (peek(parser) != symbol)
		return false;
	parser->at++;
	return true;
}

static bool take_word(struct parser *parser, const char *word)
{
	size_t length = strlen(word);

	peek(parser);
	if (strncasecmp(parser->at, word, length) || is_one_of(parser->at[length], NAME_CHARACTERS))
		return false;
	parser->at += length;
	return true;
}

static const struct node *syntax_error(struct parser *parser, const char *what)
{
	const char *found = peek(parser) ? parser->at : NULL;

	if (!found)
		pmulab_fail(EINVAL, "expected %s, but the formula ends", what);
	else
		pmulab_fail(EINVAL, "expected %s, but found \"%.*s\"%s", what,
			    (int)MIN(strcspn(found, SPACES), 40), found,
			    *found & 0x80 ? ", which is not ASCII" : "");
	return NULL;
}

/* Names like cpu@...@ and cpu/.../ may have any punctuation within. */
static const char *skip_terms(const char *name, const char *at)
{
	bool after_pmu = (at - name == 3 && !strncmp(name, "cpu", 3)) ||
			 !strncmp(name, "cpu_core/", 9) || !strncmp(name, "cpu_atom/", 9) ||
			 !strncmp(name, "cpu_lowpower/", 13);
	const char *end;

	if (*at != '@' && !(*at == '/' && after_pmu))
		return at;
	end = at + 1 + strcspn(at + 1, *at == '@' ? "@" SPACES : "/" SPACES);
	return *end == *at ? end + 1 + strspn(end + 1, NAME_CHARACTERS) : at;
}

static const char *skip_name(const char *name)
{
	const char *at = name + (*name == '#');

	for (;;) {
		at += strspn(at, NAME_CHARACTERS);
		if (at[0] != '\\' || !is_one_of(at[1], "-,="))
			return skip_terms(name, at);
		at += 2;
	}
}

static const struct node *resolve(struct parser *parser, const char *end)
{
	char name[PMULAB_MAX_NAME + 1];
	size_t length = 0;

	for (const char *at = parser->at; at < end; at++) {
		if (length == PMULAB_MAX_NAME) {
			pmulab_fail(E2BIG, "a name has more than %d characters", PMULAB_MAX_NAME);
			return NULL;
		}
		if (*at != '\\')
			name[length++] = *at;
	}
	name[length] = '\0';
	return parser->resolve(parser, name);
}

/*
 * perf wants branch\-misses, and people type branch-misses. So a hyphen between
 * letters is a minus only where the longer name means nothing.
 */
static const struct node *parse_name(struct parser *parser)
{
	const char *ends[MAX_HYPHENS + 1] = { skip_name(parser->at) };
	const struct node *longest = NULL;
	int last = 0;

	while (last < MAX_HYPHENS && *ends[last] == '-' && is_one_of(ends[last][1], LETTERS)) {
		ends[last + 1] = skip_name(ends[last] + 1);
		last++;
	}
	for (int i = *parser->at == '#' ? 0 : last; i >= 0; i--) {
		const struct node *node = resolve(parser, ends[i]);

		if (!node)
			return NULL;
		if (node->op != OP_MISSING) {
			parser->at = ends[i];
			return node;
		}
		if (!longest)
			longest = node;
	}
	parser->at = ends[last];
	return longest;
}

static const struct node *parse_number(struct parser *parser)
{
	const char *end;
	double number = pmulab_parse_real(parser->at, &end);

	if (end == parser->at || is_one_of(*end, NAME_CHARACTERS) || !isfinite(number))
		return syntax_error(parser, "a number");
	parser->at = end;
	return pmulab_graph_number(parser->graph, number);
}

static const struct node *close_parenthesis(struct parser *parser, const struct node *node)
{
	return !node || take(parser, ')') ? node : syntax_error(parser, "an operator or \")\"");
}

static const struct node *parse_pair(struct parser *parser, enum op op)
{
	const struct node *first = parse_conditional(parser);

	if (!first)
		return NULL;
	if (!take(parser, ','))
		return syntax_error(parser, "\",\" and a second argument");
	return pmulab_graph_binary(parser->graph, op, first, parse_conditional(parser));
}

static const struct node *parse_has_event(struct parser *parser)
{
	const struct node *event;

	if (!is_one_of(peek(parser), LETTERS "_"))
		return syntax_error(parser, "the name of an event");
	event = parse_name(parser);
	return event ? pmulab_graph_number(parser->graph, !node_absent(event)) : NULL;
}

static const struct node *parse_call(struct parser *parser, const char *parenthesis)
{
	const char *name = parser->at;
	const struct node *node = NULL;

	if (take_word(parser, "min") && take(parser, '(')) {
		node = parse_pair(parser, OP_MIN);
	} else if (take_word(parser, "max") && take(parser, '(')) {
		node = parse_pair(parser, OP_MAX);
	} else if (take_word(parser, "d_ratio") && take(parser, '(')) {
		/* perf's gives 0 for a zero divisor, which would pass for a measurement. */
		node = parse_pair(parser, OP_DIVIDE);
	} else if (take_word(parser, "has_event") && take(parser, '(')) {
		node = parse_has_event(parser);
	} else if (take_word(parser, "source_count") && take(parser, '(')) {
		if (parse_has_event(parser))
			node = pmulab_graph_missing(parser->graph,
						    "source_count() needs perf's uncore PMUs");
	} else {
		pmulab_fail(EINVAL,
			    "no function \"%.*s\"; there are min, max, d_ratio and has_event",
			    (int)(parenthesis - name), name);
	}
	return close_parenthesis(parser, node);
}

static const struct node *parse_operand(struct parser *parser)
{
	const struct node *node;
	bool negative = false;
	const char *end;

	while (take(parser, '-'))
		negative = !negative;

	if (take(parser, '(')) {
		node = close_parenthesis(parser, parse_conditional(parser));
	} else if (is_one_of(*parser->at, DIGITS ".")) {
		node = parse_number(parser);
	} else if (is_one_of(*parser->at, LETTERS "_#")) {
		end = skip_name(parser->at);
		node = end[strspn(end, SPACES)] == '(' ? parse_call(parser, end) :
							 parse_name(parser);
	} else {
		return syntax_error(parser, "a number, a name or \"(\"");
	}

	if (!negative)
		return node;
	return pmulab_graph_binary(parser->graph, OP_SUBTRACT,
				   pmulab_graph_number(parser->graph, 0), node);
}

static const struct node *parse_binary(struct parser *parser, int lowest_precedence)
{
	const struct node *left = parse_operand(parser);

	while (left) {
		char symbol = peek(parser);
		int i = 0;

		while (operators[i].symbol && operators[i].symbol != symbol)
			i++;
		if (operators[i].precedence < lowest_precedence)
			break;
		parser->at++;
		left = pmulab_graph_binary(parser->graph, operators[i].op, left,
					   parse_binary(parser, operators[i].precedence + 1));
	}
	return left;
}

static const struct node *parse_branches(struct parser *parser, const struct node *then)
{
	const struct node *condition = parse_binary(parser, 1);

	if (!condition)
		return NULL;
	if (!take_word(parser, "else"))
		return syntax_error(parser, "an operator or \"else\"");
	return pmulab_graph_if(parser->graph, condition, then, parse_conditional(parser));
}

static const struct node *parse_conditional(struct parser *parser)
{
	const struct node *node;

	if (parser->nesting == MAX_NESTING) {
		pmulab_fail(E2BIG, "the formula is nested more than %d deep", MAX_NESTING);
		return NULL;
	}
	parser->nesting++;
	node = parse_binary(parser, 1);
	if (node && take_word(parser, "if"))
		node = parse_branches(parser, node);
	parser->nesting--;
	return node;
}

const struct node *pmulab_parse_formula(struct parser *parser)
{
	const struct node *node = parse_conditional(parser);

	return node && peek(parser) ? syntax_error(parser, "an operator") : node;
}
