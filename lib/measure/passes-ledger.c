// SPDX-License-Identifier: MIT
/* What the passes have counted: by target, over repeats and in intervals. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "metrics/machine.h"
#include "passes.h"

static unsigned int nr_ledgers(const struct pmulab_passes *passes)
{
	return passes->nr_targets + (passes->nr_targets > 1);
}

static struct ledger *ledger_of(const struct pmulab_passes *passes, int target)
{
	if (target == PMULAB_ALL_TARGETS)
		return &passes->ledgers[nr_ledgers(passes) - 1];
	if (target >= 0 && (unsigned int)target < passes->nr_targets)
		return &passes->ledgers[target];
	pmulab_fail(EINVAL, "no target %d among %u", target, passes->nr_targets);
	return NULL;
}

static int tally_init(struct pmulab_passes *passes, struct tally *tally)
{
	const struct pmulab_plan *plan = passes->plan;

	tally->passes = pmulab_arena_alloc(&passes->arena, plan->nr_passes, sizeof(*tally->passes));
	tally->counts = pmulab_arena_alloc(&passes->arena, plan->nr_passes, sizeof(void *));
	if (!tally->passes || !tally->counts)
		return -ENOMEM;

	for (unsigned int i = 0; i < plan->nr_passes; i++) {
		tally->counts[i] = pmulab_arena_alloc(&passes->arena, plan->passes[i].nr_events,
						      sizeof(struct pmulab_count));
		if (!tally->counts[i])
			return -ENOMEM;
		tally->passes[i].sum.counts = tally->counts[i];
	}
	return 0;
}

int pmulab_ledgers_init(struct pmulab_passes *passes)
{
	unsigned int nr_values = passes->nr_columns + passes->nr_events;
	struct arena *arena = &passes->arena;

	passes->ledgers = pmulab_arena_alloc(arena, nr_ledgers(passes), sizeof(*passes->ledgers));
	passes->scratch = pmulab_arena_alloc(arena, nr_values, sizeof(*passes->scratch));
	if (!passes->ledgers || !passes->scratch)
		return -ENOMEM;

	for (unsigned int i = 0; i < nr_ledgers(passes); i++) {
		struct ledger *ledger = &passes->ledgers[i];

		ledger->moments = pmulab_arena_alloc(arena, nr_values, sizeof(*ledger->moments));
		ledger->mark = pmulab_arena_alloc(arena, PMULAB_MAX_EVENTS, sizeof(*ledger->mark));
		if (!ledger->moments || !ledger->mark || tally_init(passes, &ledger->latest) ||
		    tally_init(passes, &ledger->sum))
			return -ENOMEM;
	}
	return 0;
}

static unsigned int pass_size(const struct pmulab_passes *passes)
{
	return passes->plan->passes[passes->pass].nr_events;
}

void pmulab_ledgers_begin(struct pmulab_passes *passes)
{
	for (unsigned int i = 0; i < nr_ledgers(passes); i++) {
		memset(passes->ledgers[i].mark, 0, pass_size(passes) * sizeof(struct pmulab_count));
		passes->ledgers[i].mark_ns = 0;
	}
}

static void add_moment(struct moments *moments, double number)
{
	double deviation = number - moments->mean;

	moments->mean += deviation / ++moments->n;
	moments->squares += deviation * (number - moments->mean);
}

static double standard_error(const struct moments *moments)
{
	return moments->n > 1 ? sqrt(moments->squares / (moments->n - 1) / moments->n) : 0;
}

static void add_run(struct pass_sample *sample, const struct pmulab_passes *passes)
{
	sample->sum.elapsed_ns += passes->elapsed_ns;
	sample->sum.items += passes->items;
	sample->sum.calls += !!passes->items;
	sample->runs++;
}

int pmulab_ledgers_record(struct pmulab_passes *passes)
{
	unsigned int pass = passes->pass, n = pass_size(passes);
	struct pmulab_count *all = ledger_of(passes, PMULAB_ALL_TARGETS)->latest.counts[pass];

	memset(all, 0, n * sizeof(*all));
	for (unsigned int i = 0; i < passes->nr_targets; i++) {
		struct pmulab_count *counts = passes->ledgers[i].latest.counts[pass];
		int err = pmulab_read_detail(passes->contexts[i], counts, n);

		if (err)
			return err;
		if (counts != all)
			pmulab_add_counts(all, counts, n, 1);
	}

	for (unsigned int i = 0; i < nr_ledgers(passes); i++) {
		struct tally *latest = &passes->ledgers[i].latest, *sum = &passes->ledgers[i].sum;

		latest->passes[pass] = (struct pass_sample){ .sum.counts = latest->counts[pass] };
		add_run(&latest->passes[pass], passes);
		add_run(&sum->passes[pass], passes);
		pmulab_add_counts(sum->counts[pass], latest->counts[pass], n, 1);
	}
	add_moment(&passes->elapsed, (double)passes->elapsed_ns / 1e9);
	return 0;
}

int pmulab_ledgers_end_round(struct pmulab_passes *passes)
{
	struct pmulab_value *values = passes->scratch;

	for (unsigned int i = 0; i < nr_ledgers(passes); i++) {
		struct ledger *ledger = &passes->ledgers[i];
		int err = pmulab_evaluate_passes(passes->bundle, passes->plan,
						 ledger->latest.passes, values,
						 values + passes->nr_columns);

		if (err)
			return err;
		for (unsigned int j = 0; j < passes->nr_columns + passes->nr_events; j++) {
			if (pmulab_has_number(&values[j]))
				add_moment(&ledger->moments[j], values[j].number);
		}
	}
	return 0;
}

static void add_spreads(struct pmulab_value *values, const struct moments *moments, unsigned int n)
{
	for (unsigned int i = 0; values && i < n; i++) {
		if (pmulab_has_number(&values[i]))
			values[i].spread = standard_error(&moments[i]);
	}
}

int pmulab_passes_values(const struct pmulab_passes *passes, int target,
			 struct pmulab_value *columns, struct pmulab_value *events)
{
	const struct ledger *ledger = ledger_of(passes, target);
	int err;

	if (!ledger)
		return -EINVAL;
	err = pmulab_evaluate_passes(passes->bundle, passes->plan, ledger->sum.passes, columns,
				     events);
	if (err)
		return err;
	add_spreads(columns, ledger->moments, passes->nr_columns);
	add_spreads(events, ledger->moments + passes->nr_columns, passes->nr_events);
	return 0;
}

static int read_target(struct pmulab_passes *passes, int target, struct pmulab_count *sum)
{
	struct pmulab_count counts[PMULAB_MAX_EVENTS];

	for (unsigned int i = 0; i < passes->nr_targets; i++) {
		int err;

		if (target != PMULAB_ALL_TARGETS && (unsigned int)target != i)
			continue;
		err = pmulab_read_detail(passes->contexts[i], counts, pass_size(passes));
		if (err)
			return err;
		pmulab_add_counts(sum, counts, pass_size(passes), 1);
	}
	return 0;
}

int pmulab_passes_interval(struct pmulab_passes *passes, int target, struct pmulab_value *columns,
			   struct pmulab_value *events)
{
	struct ledger *ledger = ledger_of(passes, target);
	struct pmulab_count change[PMULAB_MAX_EVENTS] = {};
	uint64_t ns = passes->elapsed_ns;
	struct pass_sample *samples;
	int err;

	if (!ledger)
		return -EINVAL;
	if (!passes->running)
		return pmulab_fail(EINVAL, "no pass is running");
	err = read_target(passes, target, change);
	if (err)
		return err;
	if (passes->started_ns)
		ns += pmulab_machine_now_ns() - passes->started_ns;

	samples = calloc(passes->plan->nr_passes, sizeof(*samples));
	if (!samples)
		return pmulab_fail(ENOMEM, "out of memory");
	pmulab_add_counts(change, ledger->mark, pass_size(passes), -1);
	pmulab_add_counts(ledger->mark, change, pass_size(passes), 1);
	samples[passes->pass].sum.counts = change;
	samples[passes->pass].sum.elapsed_ns = ns - ledger->mark_ns;
	samples[passes->pass].runs = 1;
	ledger->mark_ns = ns;

	err = pmulab_evaluate_passes(passes->bundle, passes->plan, samples, columns, events);
	free(samples);
	return err;
}

static struct pmulab_value plain_value(const char *name, const char *unit, double number,
				       const char *reason_for_none)
{
	struct pmulab_value value = { .name = name, .unit = unit, .reason = "", .number = number };

	if (!isfinite(number)) {
		value.status = PMULAB_NOT_COUNTED;
		value.reason = reason_for_none;
		value.number = NAN;
	}
	return value;
}

void pmulab_passes_summarize(const struct pmulab_passes *passes,
			     struct pmulab_passes_summary *summary)
{
	const struct tally *sum = &ledger_of(passes, PMULAB_ALL_TARGETS)->sum;
	double least = INFINITY, most = 0, drift = NAN;

	*summary = (struct pmulab_passes_summary){ .runs = passes->elapsed.n };
	for (unsigned int i = 0; i < passes->plan->nr_passes; i++) {
		int witness = passes->plan->passes[i].witness;
		double instructions;

		if (!sum->passes[i].runs)
			continue;
		for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++)
			summary->counted_ns[type] += sum->counts[i]->core[type].time_ns /
						     summary->runs;
		if (witness < 0 || sum->counts[i][witness].gaps)
			continue;

		instructions = (double)sum->counts[i][witness].value / sum->passes[i].runs;
		least = fmin(least, instructions);
		most = fmax(most, instructions);
		summary->witnessed++;
	}

	if (passes->plan->nr_passes == 1)
		drift = 0;
	else if (summary->witnessed > 1)
		drift = 100 * (most - least) / least;
	summary->drift = plain_value("drift", "%", drift,
				     "fewer than two passes could count instructions as a witness");
	summary->elapsed = plain_value("elapsed", "s", summary->runs ? passes->elapsed.mean : NAN,
				       "nothing has run");
	summary->elapsed.spread = standard_error(&passes->elapsed);
}
