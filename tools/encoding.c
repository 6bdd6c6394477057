// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "encoding.h"

struct pmulab_cpu *open_cpu(const char *model)
{
	struct pmulab_cpu *cpu = pmulab_cpu_open(model);

	if (!cpu)
		fail_with_library_error();
	return cpu;
}

struct pmulab_names *split_events(const char *text)
{
	struct pmulab_names *names = pmulab_split_events(text);

	if (!names)
		fail_with_library_error();
	return names;
}

json_t *new_cpu_document(const struct pmulab_cpu *cpu)
{
	json_t *document = new_document();

	json_object_set_new(document, "cpu", json_text(pmulab_cpu_name(cpu)));
	json_object_set_new(document, "countable", json_boolean(!pmulab_cpu_is_power6(cpu)));
	return document;
}

void warn_if_uncountable(const struct pmulab_cpu *cpu)
{
	if (pmulab_cpu_is_power6(cpu))
		notice("POWER6 events can be encoded and planned, but this x86 module cannot count them");
}

json_t *json_hex(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

const char *counter_label(const struct pmulab_cpu *cpu, unsigned int counter, char label[16])
{
	return pmulab_counter_name(counter + pmulab_cpu_is_power6(cpu), label);
}

unsigned int scope_of(const struct pmulab_encoding *encoding)
{
	return encoding->flags & PMULAB_UNCORE ? PMULAB_SCOPE_PACKAGE : PMULAB_SCOPE_THREAD;
}

static unsigned int field(const struct pmulab_form *form, uint64_t mask)
{
	return (form->config & mask) >> __builtin_ctzll(mask);
}

/* Bits 32 to 35 extend AMD's event code, but on Intel two of them filter transactions. */
static bool is_amd(const struct pmulab_cpu *cpu)
{
	return !strncmp(pmulab_cpu_name(cpu), "amd", 3);
}

static unsigned int event_code(const struct pmulab_cpu *cpu, const struct pmulab_form *form)
{
	return field(form, PMULAB_CONFIG_EVENT) |
	       (is_amd(cpu) ? field(form, PMULAB_CONFIG_AMD_EVENT) << 8 : 0);
}

static unsigned int unit_mask(const struct pmulab_form *form)
{
	return field(form, PMULAB_CONFIG_UMASK) | field(form, PMULAB_CONFIG_UMASK2) << 8;
}

/* Of the counters that the event allows, those that the model has and its modifiers leave */
static uint64_t counters_of(const struct pmulab_cpu *cpu, const struct pmulab_encoding *encoding,
			    unsigned int type)
{
	struct pmulab_pool model, pool = { .busy = 0 };
	struct pmulab_encoding listed = *encoding;

	listed.form[type] = pmulab_listed_form(encoding, type);
	pmulab_cpu_pool(cpu, scope_of(encoding), &model);
	pool.counters[type] = model.counters[type];
	return encoding->flags & PMULAB_POWER6 ? listed.form[type].counters :
						 pmulab_usable_counters(&listed, &pool);
}

static bool has_form(const struct pmulab_cpu *cpu, const struct pmulab_encoding *encoding,
		     unsigned int type)
{
	return encoding->form[type].counters && pmulab_cpu_core_types(cpu) >> type & 1;
}

static const char *unit_of(const struct pmulab_encoding *encoding, uint64_t counters)
{
	if (encoding->flags & PMULAB_UNCORE)
		return "uncore";
	if (counters & PMULAB_METRIC_MASK)
		return "metric";
	return counters && !(counters & PMULAB_GENERAL_MASK) ? "fixed" : "core";
}

static json_t *describe_power6(const struct pmulab_form *form)
{
	uint32_t codes[PMULAB_POWER6_MAX_CODES];
	unsigned int n = pmulab_power6_codes(form->config, codes);
	json_t *alternatives = json_array();

	for (unsigned int i = 1; i < n; i++)
		json_array_append_new(alternatives, json_integer(codes[i]));
	return json_pack("{si so}", "code", (int)codes[0], "alternatives", alternatives);
}

static json_t *describe_x86(const struct pmulab_cpu *cpu, const struct pmulab_form *form)
{
	json_t *registers, *object;
	char name[16];

	object = json_pack("{si, si, si, si, si, si, so}", "event", event_code(cpu, form), "umask",
			   unit_mask(form), "cmask", field(form, PMULAB_CONFIG_CMASK), "inv",
			   field(form, PMULAB_CONFIG_INVERT), "edge",
			   field(form, PMULAB_CONFIG_EDGE), "any",
			   field(form, PMULAB_CONFIG_ANY_THREAD), "config", json_hex(form->config));
	if (!form->extra_register)
		return object;

	registers = json_array();
	for (int i = 0; i < MAX(form->nr_extra_choices, 1); i++)
		json_array_append_new(registers,
				      json_string(
					      pmulab_counter_name(form->extra_register + i, name)));
	json_object_set_new(object, "extra", json_hex(form->extra));
	json_object_set_new(object, "extra_registers", registers);
	return object;
}

static json_t *describe_form(const struct pmulab_cpu *cpu, const struct pmulab_encoding *encoding,
			     unsigned int type)
{
	struct pmulab_form form = pmulab_listed_form(encoding, type);
	uint64_t counters = counters_of(cpu, encoding, type);
	json_t *object = json_pack("{ss}", "pmu", unit_of(encoding, counters));
	json_t *labels = json_array();
	char label[16];

	json_object_update_new(object, encoding->flags & PMULAB_POWER6 ? describe_power6(&form) :
									 describe_x86(cpu, &form));
	for (; counters; counters &= counters - 1)
		json_array_append_new(labels,
				      json_string(counter_label(cpu, __builtin_ctzll(counters),
								label)));
	json_object_set_new(object, "counters", labels);
	return object;
}

static bool is_hybrid(const struct pmulab_cpu *cpu)
{
	return __builtin_popcount(pmulab_cpu_core_types(cpu)) > 1;
}

static const char *modes_of(const struct pmulab_encoding *encoding)
{
	static const char *const modes[] = { "", "u", "k", "uk" };

	return modes[encoding->flags & PMULAB_MODES];
}

json_t *describe_encoding(const struct pmulab_cpu *cpu, const struct pmulab_encoding *encoding)
{
	json_t *object = allocated(json_pack("{so}", "name", json_text(encoding->name)));
	json_t *types = json_object();

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		json_t *form;

		if (!has_form(cpu, encoding, type))
			continue;
		form = describe_form(cpu, encoding, type);
		if (!json_object_size(types))
			json_object_update(object, form);
		json_object_set_new(types, pmulab_cpu_pmu_name(cpu, type), form);
	}
	if (is_hybrid(cpu))
		json_object_set(object, "core_types", types);
	json_decref(types);

	if (encoding->flags & PMULAB_MODES)
		json_object_set_new(object, "modes", json_string(modes_of(encoding)));
	if (encoding->flags & PMULAB_ALONE)
		json_object_set_new(object, "alone", json_true());
	if (encoding->flags & PMULAB_PAIRED)
		json_object_set_new(object, "paired", json_true());
	if (pmulab_countable(encoding))
		json_object_set_new(object, "uncountable", json_text(pmulab_error()));
	return object;
}

/* As "0-3,fixed1" */
static void print_counters(const struct pmulab_cpu *cpu, uint64_t counters)
{
	char label[16];

	if (!counters)
		fputs("no counter of this model", stdout);
	while (counters) {
		unsigned int first = __builtin_ctzll(counters), last = first;

		while (counters & PMULAB_GENERAL_MASK & PMULAB_BIT(last + 1))
			last++;
		counters &= ~(PMULAB_BIT(last + 1) - 1);
		fputs(counter_label(cpu, first, label), stdout);
		if (last != first)
			printf("-%s", counter_label(cpu, last, label));
		if (counters)
			putchar(',');
	}
}

/* In perf's words */
static void print_terms(const struct pmulab_cpu *cpu, const struct pmulab_form *form)
{
	static const struct {
		const char *name;
		uint64_t mask;
	} terms[] = {
		{ "cmask", PMULAB_CONFIG_CMASK },
		{ "inv", PMULAB_CONFIG_INVERT },
		{ "edge", PMULAB_CONFIG_EDGE },
		{ "any", PMULAB_CONFIG_ANY_THREAD },
		{ "eq", PMULAB_CONFIG_EQUAL },
		{ "in_tx", PMULAB_CONFIG_IN_TX },
		{ "in_tx_cp", PMULAB_CONFIG_IN_TX_CHECKPOINT },
	};
	uint64_t shown = is_amd(cpu) ? ~PMULAB_CONFIG_AMD_EVENT : ~0ULL;
	const char *extra = "offcore_rsp";

	printf("event=0x%02x,umask=0x%02x", event_code(cpu, form), unit_mask(form));
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		if (form->config & terms[i].mask & shown)
			printf(",%s=%u", terms[i].name, field(form, terms[i].mask));

	if (form->extra_register == PMULAB_LOAD_LATENCY)
		extra = "ldlat";
	if (form->extra_register == PMULAB_FRONTEND)
		extra = "frontend";
	if (form->extra_register)
		printf(",%s=0x%" PRIx64, extra, form->extra);
}

void print_encoding(const struct pmulab_cpu *cpu, const struct pmulab_encoding *encoding,
		    int indent)
{
	int padding = 0;

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		struct pmulab_form form = pmulab_listed_form(encoding, type);

		if (!has_form(cpu, encoding, type))
			continue;
		printf("%*s", padding, "");
		padding = indent;
		if (encoding->flags & PMULAB_POWER6) {
			printf("0x%06" PRIx64 " on PMC ", form.config);
		} else {
			printf("%s/", encoding->flags & PMULAB_UNCORE ?
					      "uncore" :
					      pmulab_cpu_pmu_name(cpu, type));
			print_terms(cpu, &form);
			printf("/%s on ", modes_of(encoding));
		}
		print_counters(cpu, counters_of(cpu, encoding, type));
		printf("%s%s%s\n", encoding->flags & PMULAB_ALONE ? ", alone" : "",
		       encoding->flags & PMULAB_PAIRED ? ", with the next counter" : "",
		       encoding->flags & PMULAB_NEEDS_PEBS ? ", only while sampling" : "");
	}
}

void print_padded(const char *name, int width)
{
	print_text(stdout, name);
	printf("%*s", MAX(width - (int)strlen(name), 1), "");
}
