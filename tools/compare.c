// SPDX-License-Identifier: MIT
#include <math.h>
#include <pmulab/events.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "compare.h"

#define USUAL_LIMIT "+0.5%"
/* A baseline keeps 15 digits. */
#define ROUNDING 1e-13

/* [EVENT[@REGION]=]AMOUNT, taken apart; @event and @region are NULL for all. */
struct limit {
	const char *event;
	const char *region;
	size_t region_length;
	const char *amount;
};

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[PASS] = "pass",
		[TOO_NOISY] = "too noisy",
		[REGRESSION] = "regression",
		[INCOMPARABLE] = "incomparable",
	};

	return names[verdict];
}

/* The most that @amount allows beside @cost; NaN if it is not "+N" or "+N%". */
static double allowed(const char *amount, double cost)
{
	const char *digits = amount + strspn(amount, " ");
	double number;
	char *end;

	digits += *digits == '+';
	number = strtod(digits, &end);
	if (end == digits || end != digits + strspn(digits, "0123456789."))
		return NAN;
	end += strspn(end, " ");
	if (*end && strcmp(end, "%"))
		return NAN;
	return (*end ? cost * (1 + number / 100) : cost + number) * (1 + ROUNDING);
}

/* An event's name may hold '=', and a region's anything, so go by the names that there are. */
static struct limit parse_limit(const char *text, json_t *events)
{
	const char *equals = strrchr(text, '='), *event, *typed, *best = NULL;
	json_t *unused;

	if (!isfinite(allowed(equals ? equals + 1 : text, 1)))
		fail("'%s' is not a limit such as +1%%, instructions=+0.5%% or cycles@parse=+20",
		     text);
	if (!equals)
		return (struct limit){ .amount = text };
	json_object_foreach(events, event, unused) {
		const char *rest;

		if (strncasecmp(text, event, strlen(event)))
			continue;
		rest = text + strlen(event);
		if (rest + strspn(rest, " ") == equals)
			return (struct limit){ event, NULL, 0, equals + 1 };
		if (*rest == '@' && rest < equals)
			return (struct limit){ event, rest + 1, equals - rest - 1, equals + 1 };
	}
	typed = allocated(strndup(text, strcspn(text, "@=")));
	json_object_foreach(events, event, unused)
		best = pmulab_likelier(typed, best, event);
	if (best)
		fail("the baseline has no event for the limit '%s'; did you mean %s?", text, best);
	fail("the baseline has no event for the limit '%s': record it with -e", text);
}

void validate_limits(const json_t *limits, const struct baseline *baseline)
{
	json_t *text;
	size_t i;

	json_array_foreach(limits, i, text) {
		struct limit limit = parse_limit(json_string_value(text), baseline->events);

		if (limit.region && baseline->regions &&
		    !json_object_getn(baseline->regions, limit.region, limit.region_length))
			fail("the baseline has no region for the limit '%s'",
			     json_string_value(text));
	}
}

/* The narrowest limit holds, and of equals the last. */
static const char *find_amount(const struct baseline *new, const char *event, const char *region)
{
	const char *of_all = USUAL_LIMIT, *of_event = NULL, *of_region = NULL;
	json_t *text;
	size_t i;

	json_array_foreach(new->limits, i, text) {
		struct limit limit = parse_limit(json_string_value(text), new->events);

		if (!limit.event)
			of_all = limit.amount;
		else if (strcmp(limit.event, event))
			continue;
		else if (!limit.region)
			of_event = limit.amount;
		else if (region && strlen(region) == limit.region_length &&
			 !strncmp(region, limit.region, limit.region_length))
			of_region = limit.amount;
	}
	return of_region ?: of_event ?: of_all;
}

struct comparison start_comparison(void)
{
	static const struct pmulab_heading columns[] = {
		{ .name = "region", .kind = PMULAB_COLUMN_KEY },
		{ .name = "per", .kind = PMULAB_COLUMN_KEY },
		{ .name = "event", .kind = PMULAB_COLUMN_KEY },
		{ .name = "mode", .kind = PMULAB_COLUMN_TEXT },
		{ .name = "baseline", .kind = PMULAB_COLUMN_NUMBER, .decimals = 2 },
		{ .name = "now", .kind = PMULAB_COLUMN_NUMBER, .decimals = 2 },
		{ .name = "change", .kind = PMULAB_COLUMN_NUMBER, .decimals = 2, .unit = "%" },
		{ .name = "noise", .kind = PMULAB_COLUMN_NUMBER, .decimals = 2, .unit = "%" },
		{ .name = "limit", .kind = PMULAB_COLUMN_TEXT },
		{ .name = "verdict", .kind = PMULAB_COLUMN_TEXT },
	};
	struct comparison comparison = { allocated(pmulab_report_new("check")), PASS };

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		pmulab_report_add_column(comparison.report, &columns[i]);
	return comparison;
}

static void compare_facts(struct comparison *comparison, const char *of, json_t *old,
			  const json_t *new)
{
	const char *name;
	json_t *value;

	json_object_foreach(old, name, value) {
		if (json_equal(value, json_object_get(new, name)))
			continue;
		pmulab_report_add_note(comparison->report, "%s: %s was %s, and is now %s.", of,
				       name, json_string_value(value),
				       json_string_value(json_object_get(new, name)) ?: "missing");
		comparison->verdict = INCOMPARABLE;
	}
}

void compare_conditions(struct comparison *comparison, const struct baseline *old,
			const struct baseline *new)
{
	const char *event;
	json_t *encoding;

	compare_facts(comparison, "The machine", old->machine, new->machine);
	json_object_foreach(old->events, event, encoding)
		compare_facts(comparison, event, encoding, json_object_get(new->events, event));
}

/* Only where the runs of both sides agree is there an answer. */
static enum verdict judge(const struct cost *old, const struct cost *new, const char *amount)
{
	if (new->high <= allowed(amount, old->low))
		return PASS;
	return new->low > allowed(amount, old->high) ? REGRESSION : TOO_NOISY;
}

static struct pmulab_cell percent(double part, double whole)
{
	if (!whole && part)
		return (struct pmulab_cell){ .status = PMULAB_UNDEFINED,
					     .text = "the baseline's count is zero" };
	return (struct pmulab_cell){ .value = fabs(part) > whole * ROUNDING ? 100 * part / whole :
									      0 };
}

/* @region is NULL for the whole command. */
static void compare_part(struct comparison *comparison, const struct baseline *result,
			 const char *region, const json_t *old_costs, const json_t *new_costs)
{
	static const struct pmulab_cell missing = {
		.status = PMULAB_NOT_COUNTED,
		.text = "a region of the baseline did not run, or had no items",
	};
	const char *event;
	json_t *encoding;

	json_object_foreach(result->events, event, encoding) {
		const char *amount = find_amount(result, event, region);
		struct cost old = { 0 }, new = { 0 };
		bool found = find_cost(old_costs, event, &old) && find_cost(new_costs, event, &new);
		enum verdict verdict = found ? judge(&old, &new, amount) : INCOMPARABLE;
		struct pmulab_cell cells[] = {
			{ .text = region ?: "(whole command)" },
			{ .text = region ? "item" : "run" },
			{ .text = event },
			{ .text = json_string_value(json_object_get(encoding, "mode")) },
			{ .value = old.median },
			found ? (struct pmulab_cell){ .value = new.median } : missing,
			found ? percent(new.median - old.median, old.median) : missing,
			found ? percent(old.high - old.low + new.high - new.low, old.median) :
				missing,
			{ .text = amount },
			{ .text = found ? verdict_name(verdict) : "missing" },
		};

		pmulab_report_add_row(comparison->report, cells, 0);
		comparison->verdict = MAX(comparison->verdict, verdict);
	}
}

void compare_costs(struct comparison *comparison, const struct baseline *old,
		   const struct baseline *new)
{
	const char *region;
	json_t *costs;

	if (json_object_size(old->whole))
		compare_part(comparison, new, NULL, old->whole, new->whole);
	json_object_foreach(old->regions, region, costs)
		compare_part(comparison, new, region, costs, json_object_get(new->regions, region));
	json_object_foreach(new->regions, region, costs)
		if (!json_object_get(old->regions, region))
			pmulab_report_add_note(comparison->report,
					       "Region '%s' is new, and is not judged.", region);
	if (!json_equal(old->command, new->command))
		pmulab_report_add_note(comparison->report,
				       "The baseline was recorded with another command line.");
}
