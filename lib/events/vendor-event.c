// SPDX-License-Identifier: MIT
/* The encoding of one event in a vendor's file, with the quirks of each generation. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "events/rules.h"
#include "events/vendor.h"

#define ALL_METRICS (0xffULL << PMULAB_METRIC(0))
#define OFFCORE_EVENT 0xb7

struct numbers {
	uint64_t value[64];
	unsigned int n;
};

struct fields {
	struct numbers event, umask, msr;
	uint64_t counters, counters_without_smt;
	int fixed; /* as the file numbers it, or -1 */
};

int pmulab_vendor_field(const json_t *json, const char *key, struct word *value)
{
	const json_t *field = json_object_get(json, key);

	*value = pmulab_trim(pmulab_word(json_string_value(field) ?: ""));
	if (field && !json_is_string(field) && !json_is_null(field))
		return pmulab_fail(EINVAL, "%s must be a string, in quotes", key);
	return 0;
}

static int parse_numbers(const char *key, struct word text, uint64_t largest, unsigned int most,
			 struct numbers *numbers)
{
	numbers->n = 0;
	numbers->value[0] = 0;
	for (struct word rest = text; text.length && rest.text; numbers->n++) {
		struct word word = pmulab_trim(pmulab_next_word(&rest, ','));

		if (numbers->n == most)
			return pmulab_fail(EINVAL, "%s \"%.*s\" has too many values", key,
					   WORD(text));
		if (!pmulab_parse_number(word, 10, &numbers->value[numbers->n]))
			return pmulab_fail(EINVAL, "%s \"%.*s\" is not a number", key, WORD(text));
		if (numbers->value[numbers->n] > largest)
			return pmulab_fail(EINVAL, "%s \"%.*s\" is more than %#llx", key,
					   WORD(text), (unsigned long long)largest);
	}
	return 0;
}

static int read_choices(const json_t *json, const char *key, uint64_t largest,
			struct numbers *numbers)
{
	struct word text;

	return pmulab_vendor_field(json, key, &text) ?:
		       parse_numbers(key, text, largest, PMULAB_MAX_EXTRA_CHOICES, numbers);
}

/* Put a number into the bits of @field. */
static int read_bits(const json_t *json, const char *key, uint64_t field, uint64_t *bits)
{
	unsigned int shift = __builtin_ctzll(field);
	struct numbers number;
	struct word text;
	int err = pmulab_vendor_field(json, key, &text) ?:
			  parse_numbers(key, text, field >> shift, 1, &number);

	if (!err)
		*bits |= number.value[0] << shift;
	return err;
}

/* Some files number the fixed counters from 32, as we do. */
static int read_counters(const json_t *json, const char *key, uint64_t *counters, int *fixed)
{
	static const char prefix[] = "Fixed counter";
	size_t length = sizeof(prefix) - 1;
	struct numbers numbers = {};
	struct word text;
	int err = pmulab_vendor_field(json, key, &text);

	*fixed = -1;
	if (!err && text.length > length && !strncasecmp(text.text, prefix, length)) {
		text = (struct word){ text.text + length, text.length - length };
		err = parse_numbers(key, text, NR_FIXED, 1, &numbers);
		*fixed = numbers.value[0];
		return err;
	}
	if (!err)
		err = parse_numbers(key, text, PMULAB_FIXED(NR_FIXED - 1),
				    ARRAY_SIZE(numbers.value), &numbers);
	for (unsigned int i = 0; !err && i < numbers.n; i++)
		*counters |= PMULAB_BIT(numbers.value[i]);
	if (*counters & PMULAB_FIXED_MASK && !(*counters & PMULAB_GENERAL_MASK))
		*fixed = __builtin_ctzll(*counters) - PMULAB_FIXED(0) + 1;
	*counters &= PMULAB_GENERAL_MASK;
	return err;
}

static int read_fields(struct vendor_event *v, struct fields *f)
{
	static const struct {
		char key[12];
		uint64_t field;
	} config_fields[] = {
		{ "CounterMask", PMULAB_CONFIG_CMASK }, { "Invert", PMULAB_CONFIG_INVERT },
		{ "EdgeDetect", PMULAB_CONFIG_EDGE },	{ "AnyThread", PMULAB_CONFIG_ANY_THREAD },
		{ "UMaskExt", PMULAB_CONFIG_UMASK2 },	{ "Equal", PMULAB_CONFIG_EQUAL },
	};
	bool amd = v->layout == LAYOUT_AMD;
	uint64_t alone = 0, deprecated = 0;
	int err = 0, unused;

	for (size_t i = 0; !err && i < ARRAY_SIZE(config_fields); i++)
		err = read_bits(v->json, config_fields[i].key, config_fields[i].field,
				&v->event.config);
	err = err ?: read_choices(v->json, "EventCode", amd ? 0xfff : 0xff, &f->event);
	err = err ?: read_choices(v->json, "UMask", amd ? 0xff : 0xffff, &f->umask);
	err = err ?: read_choices(v->json, "MSRIndex", UINT32_MAX, &f->msr);
	err = err ?: read_bits(v->json, "MSRValue", ~0ULL, &v->event.extra);
	err = err ?: read_bits(v->json, "TakenAlone", 1, &alone);
	err = err ?: read_bits(v->json, "Deprecated", 1, &deprecated);
	err = err ?: read_counters(v->json, "CounterHTOff", &f->counters_without_smt, &unused);
	err = err ?: read_counters(v->json, "Counter", &f->counters, &f->fixed);
	if (err)
		return err;
	v->event.config |= event_config(f->event.value[0]) | umask_config(f->umask.value[0]);
	v->event.needs.flags = alone ? PMULAB_ALONE : 0;
	v->event.deprecated = deprecated;
	return 0;
}

static int refuse(struct vendor_event *v, const char *reason)
{
	v->event =
		(struct draft_event){ .name = v->event.name, .text = reason, .kind = KIND_REFUSED };
	return 0;
}

/*
 * Where a fixed event has a umask, that is its counter + 1, whatever Counter
 * says. The files that have none, Nehalem's to Bonnell's, count from 1.
 */
static int read_fixed_event(struct vendor_event *v, const struct fields *f)
{
	struct hardware *hardware = &v->table->hardware;
	struct draft_event *event = &v->event;
	unsigned int umask = f->umask.value[0] && !f->event.value[0] ? f->umask.value[0] :
								       (unsigned int)f->fixed;
	uint64_t counter = pmulab_pseudo_counter(umask);

	if (f->event.value[0] == 0xc0 || f->event.value[0] == 0x3c || !counter)
		return refuse(v, "its table does not tell which fixed counter it means");
	if (umask == 4 && !(hardware->counters & counter))
		hardware->counters |= ALL_METRICS;
	hardware->counters |= counter;
	event->config &= PMULAB_CONFIG_ANY_THREAD;
	event->extra = 0;

	/* perf takes PREC_DIST for the fixed counter itself, and so must we. */
	if (umask <= NR_FIXED && hardware->twin[umask - 1] && !strstr(event->name, "PREC_DIST")) {
		event->config |= hardware->twin[umask - 1];
		event->needs.flags = PMULAB_LISTED_FIXED;
	} else {
		event->config |= umask_config(umask);
	}
	return 0;
}

static unsigned int extra_register(uint64_t msr)
{
	switch (msr) {
	case 0x1a6 ... 0x1a7:
		return PMULAB_OFFCORE(msr - 0x1a6);
	case 0x3e0 ... 0x3e3:
		return PMULAB_OFFMODULE(msr - 0x3e0);
	case 0x3f6:
		return PMULAB_LOAD_LATENCY;
	case 0x3f7:
		return PMULAB_FRONTEND;
	default:
		return 0;
	}
}

/*
 * The event and umask that read @reg, the file's i-th register; 0 if that is
 * lost. Where umasks choose the register, Linux keeps only the first.
 */
static uint16_t code_for_register(const struct fields *f, unsigned int i, unsigned int reg)
{
	bool offmodule = reg >= PMULAB_OFFMODULE(0),
	     response = offmodule || reg <= PMULAB_OFFCORE(1);
	unsigned int k = response ? reg - (offmodule ? PMULAB_OFFMODULE(0) : PMULAB_OFFCORE(0)) : 0;
	unsigned int event = f->event.value[k < f->event.n ? k : 0];
	unsigned int umask = f->umask.value[k < f->umask.n ? k : 0];

	if (k < f->event.n || k < f->umask.n)
		return event | umask << 8;
	if (umask == 1 && (offmodule || event == OFFCORE_EVENT))
		return event | umask << k << 8;
	return i ? 0 : event | umask << 8;
}

/* Return false if the module has no such register. */
static bool read_extra_registers(struct draft_event *event, const struct fields *f)
{
	struct needs *needs = &event->needs;
	unsigned int first = extra_register(f->msr.value[0]), n = 0;

	if (!first)
		return false;
	for (; n < f->msr.n && extra_register(f->msr.value[n]) == first + n; n++) {
		needs->extra_code[n] = code_for_register(f, n, first + n);
		if (!needs->extra_code[n])
			break;
	}
	event->config = (event->config & ~0xffffULL) | needs->extra_code[0];
	needs->extra_register = first;
	needs->nr_extra_choices = n > 1 ? n : 0;
	if (n < 2)
		needs->extra_code[0] = 0;

	/* Intel marks all of these TakenAlone, a field that Linux has dropped. */
	if (first == PMULAB_LOAD_LATENCY || first == PMULAB_FRONTEND)
		needs->flags |= PMULAB_ALONE;
	if (first == PMULAB_LOAD_LATENCY)
		needs->flags |= PMULAB_NEEDS_PEBS;
	return true;
}

/*
 * Linux drops UMaskExt where UMask is 0. Only a name for the whole of an event,
 * or one of the few known to have neither, can be trusted there.
 */
static bool umask_is_lost(const struct vendor_event *v)
{
	static const char whole[][16] = { "ANY",	  "ANY_P",	  "ALL",    "ALL_P",
					  "ALL_NON_ARCH", "ALL_BRANCHES", "CORE_P", "THREAD_P",
					  "WRMSR",	  "FAULT_ALL" };
	const char *dot = strchr(v->event.name, '.');

	if (!v->umask_may_be_lost || config_umask(v->event.config) || !dot)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(whole); i++)
		if (!pmulab_compare_names(dot + 1, whole[i]))
			return false;
	return true;
}

/* What only other sources have said of the same event still holds. */
static void keep_what_was_known(struct vendor_event *v, const struct draft_event *old,
				const struct fields *f)
{
	struct needs *needs = &v->event.needs;

	if (!f->counters_without_smt &&
	    (!f->counters || f->counters == (old->needs.counters & v->table->hardware.counters)))
		needs->counters = old->needs.counters;
	needs->flags |= old->needs.flags & (PMULAB_ALONE | NEEDS_COMBINES);
	needs->field = old->needs.field;
}

static int read_general_event(struct vendor_event *v, const struct fields *f,
			      const struct draft_event *old)
{
	struct hardware *hardware = &v->table->hardware;
	struct needs *needs = &v->event.needs, driver;

	if (f->msr.value[0] && (v->layout != LAYOUT_INTEL || !read_extra_registers(&v->event, f)))
		return refuse(v, "it needs a register that the module does not program");
	if (!f->msr.value[0] && v->event.extra)
		return refuse(v, "its table gives a value for an extra register, but no register");
	if (umask_is_lost(v)) {
		if (!old || (old->config & ~PMULAB_CONFIG_UMASK2) != v->event.config ||
		    !(old->config & PMULAB_CONFIG_UMASK2))
			return refuse(
				v,
				"Linux's table has lost its second unit mask; import intel/perfmon");
		v->event.config = old->config;
	}

	hardware->counters |= f->counters;
	if (f->counters_without_smt & ~hardware->counters)
		hardware->most_counters |= f->counters_without_smt;
	needs->counters = f->counters_without_smt ?: f->counters;
	if (old && old->config == v->event.config)
		keep_what_was_known(v, old, f);
	else if (!f->counters && v->layout == LAYOUT_INTEL && !v->table->nr_rules)
		return refuse(
			v,
			"its table does not say which counters it may use; import Linux 6.12 or later");

	/* With no counters of its own, an event is placed by its code. */
	if (!needs->counters && !needs->extra_register)
		return 0;
	driver = *needs;
	driver.counters = needs->counters ?: general_counters(hardware);
	pmulab_apply_rules(v->table->rules, v->table->nr_rules,
			   config_event(v->event.config, v->layout), config_umask(v->event.config),
			   &driver);
	driver.field = needs->field;
	*needs = driver;
	return 0;
}

int pmulab_read_encoding(struct vendor_event *v)
{
	const struct draft_event *old = pmulab_list_find(&v->table->events, v->event.name);
	struct fields f = {};
	int err = read_fields(v, &f);

	if (err)
		return err;
	if (old && old->kind != PMULAB_KIND_NATIVE && old->kind != PMULAB_KIND_ALIAS)
		old = NULL;
	if (v->layout != LAYOUT_INTEL) {
		if (!f.event.n)
			return refuse(v, "its table gives no event code");
		if (v->event.config & ~(UINT32_MAX | PMULAB_CONFIG_AMD_EVENT) || f.fixed >= 0)
			return refuse(v, "its table has fields that only Intel's PMU has");
		return read_general_event(v, &f, old);
	}

	/* Linux had no Counter field for some releases, and Bonnell's fixed codes mean nothing. */
	if (f.fixed < 0 && !f.counters && old &&
	    (old->needs.flags & PMULAB_LISTED_FIXED || !(old->config & PMULAB_CONFIG_EVENT))) {
		v->event.config = old->config;
		v->event.needs = old->needs;
		return 0;
	}
	if (f.fixed >= 0 || (!f.event.value[0] && !f.counters && f.umask.value[0]))
		return read_fixed_event(v, &f);
	if (!f.event.value[0])
		return refuse(v, "its table gives no event code");
	return read_general_event(v, &f, old);
}
