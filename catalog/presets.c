// SPDX-License-Identifier: MIT
/* PAPI's presets, as formulas in perf's metric language. */
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/rules.h"
#include "generate.h"

#define MAX_INPUTS 16
#define MAX_FORMULA 2048

struct presets {
	struct draft *draft;
	enum layout layout;
	struct draft_table *table;
	const char *papi_cpu; /* whose definitions the table gets */
	bool listing_cpus; /* the line before was a CPU line */
	bool applies;
	bool has_any;
};

struct operand {
	const char *text;
	char sign; /* its outermost operator, or 0 */
};

__attribute__((format(printf, 2, 3))) static char *formatted(struct presets *p, const char *format,
							     ...)
{
	char text[MAX_FORMULA];
	va_list args;

	va_start(args, format);
	if (vsnprintf(text, sizeof(text), format, args) >= MAX_FORMULA)
		fail_line("the formula is too long");
	va_end(args);
	return checked(pmulab_draft_text(p->draft, pmulab_word(text)));
}

static const struct draft_event *find_event(const struct presets *p, const char *name)
{
	const struct draft_event *event = pmulab_list_find(&p->table->events, name);

	if (!event || event->kind > PMULAB_KIND_ALIAS)
		return NULL;
	if (p->layout == LAYOUT_INTEL && !(event->config & PMULAB_CONFIG_EVENT) &&
	    !(pmulab_pseudo_counter(config_umask(event->config)) & p->table->hardware.counters))
		return NULL;
	return event;
}

/* In a formula, a colon would begin a modifier. */
static const char *formula_name(struct presets *p, const struct draft_event *event)
{
	char *name;

	for (unsigned int i = 0; event->kind != PMULAB_KIND_NATIVE && i < p->table->events.n; i++) {
		const struct draft_event *native = p->table->events.item[i];

		if (native->kind == PMULAB_KIND_NATIVE && !native->deprecated &&
		    native->config == event->config && native->extra == event->extra)
			event = native;
	}
	if (!event->name)
		return event->extra ?
			       formatted(p, "cpu@config\\=%#" PRIx64 "\\,config1\\=%#" PRIx64 "@",
					 event->config, event->extra) :
			       formatted(p, "cpu@config\\=%#" PRIx64 "@", event->config);
	name = formatted(p, "%s", event->name);
	for (char *colon; (colon = strchr(name, ':'));)
		*colon = '.';
	return name;
}

/* @event is NULL for a derived preset. */
static void add_preset(struct presets *p, const char *name, const char *text, unsigned int kind,
		       const struct draft_event *event)
{
	struct draft_event preset = event ? *event : (struct draft_event){};

	preset.name = formatted(p, "%s", name);
	preset.text = text;
	preset.kind = kind;
	preset.deprecated = false;
	preset.needs.flags &= ~(NEEDS_COMBINES | PMULAB_LISTED_FIXED);
	preset.needs.field = 0;
	check(pmulab_draft_put_event(p->draft, p->table, &preset));
}

static struct operand combine(struct presets *p, struct operand a, char sign, struct operand b)
{
	bool product = sign == '*' || sign == '/';
	bool wrap_a = product && (a.sign == '+' || a.sign == '-');
	bool wrap_b = b.sign && sign != '+' && (product || b.sign == '+' || b.sign == '-');

	return (struct operand){ formatted(p, "%s%s%s %c %s%s%s", wrap_a ? "(" : "", a.text,
					   wrap_a ? ")" : "", sign, wrap_b ? "(" : "", b.text,
					   wrap_b ? ")" : ""),
				 sign };
}

/* As "N0|N1|3|*|+|" */
static const char *from_postfix(struct presets *p, char *postfix, const struct operand *inputs,
				unsigned int nr_inputs)
{
	struct operand stack[MAX_INPUTS];
	unsigned int n = 0;

	for (const char *word = strtok(postfix, "|"); word; word = strtok(NULL, "|")) {
		if (n >= 2 && strchr("+-*/", *word)) {
			n--;
			stack[n - 1] = combine(p, stack[n - 1], *word, stack[n]);
		} else if (n < MAX_INPUTS && isdigit((unsigned char)*word)) {
			stack[n++] = (struct operand){ word, 0 };
		} else if (n < MAX_INPUTS && *word == 'N' &&
			   strtoul(word + 1, NULL, 10) < nr_inputs) {
			stack[n++] = inputs[strtoul(word + 1, NULL, 10)];
		} else {
			return NULL;
		}
	}
	return n == 1 ? stack[0].text : NULL;
}

static char *next_field(char **rest)
{
	char *field = strsep(rest, ",");
	struct word word = pmulab_trim(pmulab_word(field ?: ""));

	if (!word.length)
		return NULL;
	field += word.text - field;
	field[word.length] = '\0';
	return field;
}

static bool is_remark(const char *field)
{
	return !strcmp(field, "NOTE") || !strcmp(field, "LDESC") || !strcmp(field, "SDESC");
}

static void define_papi_preset(struct presets *p, char *rest)
{
	const char *name = next_field(&rest), *how = next_field(&rest), *formula = NULL, *input;
	char *postfix = !strcmp(how, "DERIVED_POSTFIX") ? next_field(&rest) : NULL;
	struct operand inputs[MAX_INPUTS], sum;
	struct draft_event event;
	unsigned int n = 0;

	while (n < MAX_INPUTS && (input = next_field(&rest)) && !is_remark(input)) {
		const struct draft_event *known = find_event(p, input);
		const char *why;

		event = known ? *known : (struct draft_event){ .kind = PMULAB_KIND_ALIAS };
		why = known ? NULL : libpfm4_encode(p->table->hardware.libpfm4_name, input, &event);
		if (why) {
			add_preset(p, name,
				   formatted(p, "PAPI defines it by %s, which this CPU lacks",
					     input),
				   KIND_REFUSED, NULL);
			return;
		}
		inputs[n++] = (struct operand){ formula_name(p, &event), 0 };
	}
	if (!n)
		fail_line("the preset has no events");

	if (postfix) {
		formula = from_postfix(p, postfix, inputs, n);
	} else if (!strcmp(how, "DERIVED_ADD") || !strcmp(how, "DERIVED_SUB")) {
		sum = inputs[0];
		for (unsigned int i = 1; i < n; i++)
			sum = combine(p, sum, strcmp(how, "DERIVED_ADD") ? '-' : '+', inputs[i]);
		formula = sum.text;
	} else if (!strcmp(how, "NOT_DERIVED")) {
		if (n > 1)
			fail_line("a preset that is not derived has several events");
		formula = inputs[0].text;
	}
	if (!formula)
		fail_line("this kind of preset is not understood");
	if (n == 1 && !postfix)
		add_preset(p, name, formula, PMULAB_KIND_PRESET, &event);
	else
		add_preset(p, name, formula, PMULAB_KIND_DERIVED, NULL);
}

/* A run of CPU lines shares the presets after it. */
static void read_papi_line(char *line, void *context)
{
	const char *keyword = next_field(&line) ?: "";
	struct presets *p = context;
	bool is_cpu = !strcmp(keyword, "CPU");

	if (is_cpu)
		p->applies = (p->applies && p->listing_cpus) ||
			     !strcmp(next_field(&line) ?: "", p->papi_cpu);
	p->listing_cpus = is_cpu;
	if (p->applies && !strcmp(keyword, "PRESET")) {
		define_papi_preset(p, line);
		p->has_any = true;
	}
}

/* "same CPU PAPI-CPU": a later CPU with the same events */
static void read_same_line(char *line, void *context)
{
	const char *keyword = strtok(line, " "), *cpu = strtok(NULL, " "),
		   *other = strtok(NULL, " ");
	struct presets *p = context;

	if (!strcmp(keyword, "same") && other && !strcmp(cpu, p->papi_cpu))
		p->papi_cpu = formatted(p, "%s", other);
}

/* "NAME FORMULA", with spaces between all words. The first whose events the table has wins. */
static void read_own_line(char *line, void *context)
{
	const char *name = strsep(&line, " "), *formula;
	struct presets *p = context;
	const struct draft_event *old = pmulab_list_find(&p->table->events, name), *event = NULL;
	unsigned int nr_words = 0;

	/* Where PAPI has presets, ours only stand in for those that do not resolve. */
	if (!line || !strcmp(name, "same") || (old ? old->kind != KIND_REFUSED : p->has_any))
		return;
	if (*line == '?' && (!find_event(p, strsep(&line, " ") + 1) || !line))
		return;
	formula = formatted(p, "%s", line);
	for (char *word = strtok(line, " "); word; word = strtok(NULL, " "), nr_words++) {
		char *escape = strchr(word, '\\');

		if (!isalpha((unsigned char)*word))
			continue;
		if (escape)
			memmove(escape, escape + 1, strlen(escape));
		event = find_event(p, word);
		if (!event)
			return;
	}
	if (nr_words == 1)
		add_preset(p, name, formula, PMULAB_KIND_PRESET, event);
	else
		add_preset(p, name, formula, PMULAB_KIND_DERIVED, NULL);
}

void add_presets(struct draft *draft, const char *supplement, const char *papi)
{
	const char *own = path_in(draft, supplement, "presets");
	const char *papis = path_in(draft, papi, "src/papi_events.csv");

	for (unsigned int m = 0; m < draft->models.n; m++) {
		const struct draft_model *model = draft->models.item[m];

		for (unsigned int t = 0; t < PMULAB_MAX_CORE_TYPES; t++) {
			struct presets p = { .draft = draft,
					     .layout = model->layout,
					     .table = model->table[t] };

			if (!p.table)
				continue;
			p.papi_cpu = p.table->hardware.libpfm4_name;
			for_each_line(own, read_same_line, &p);
			if (*p.papi_cpu)
				for_each_line(papis, read_papi_line, &p);
			for_each_line(own, read_own_line, &p);
		}
	}
}
