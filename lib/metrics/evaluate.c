// SPDX-License-Identifier: MIT
/* From counts to values, each with its status. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "columns.h"
#include "core/error.h"
#include "evaluate.h"
#include "machine.h"

/* In percentage points */
#define SHARE_SLACK 0.5 /* counters are read one after another, so differences can dip below 0 */
#define SUM_SLACK 1.0
#define USELESS_ERROR 10.0

struct memo {
	long double number;
	unsigned int stamp;
};

struct evaluation {
	const struct pmulab_bundle *bundle;
	const struct pmulab_plan *plan;
	const struct pass_sample *samples;
	struct memo *memo;
	unsigned int stamp;

	/* The value at hand */
	struct pmulab_value *value;
	int core_type;
	unsigned int pass; /* where inputs are looked for first */
	unsigned int shifted_event;
	double shift;
};

static long double flag(struct pmulab_value *value, enum pmulab_status status, const char *reason)
{
	if (status > value->status) {
		value->status = status;
		value->reason = reason;
	}
	if (!pmulab_has_number(value)) {
		value->number = NAN;
		value->count = 0;
		value->is_count = 0;
		value->error = 0;
	}
	return NAN;
}

static int position_in(const struct evaluation *e, unsigned int pass, unsigned int event)
{
	return e->plan ? pmulab_pass_position(&e->plan->passes[pass], event) : (int)event;
}

static uint64_t time_counted(const struct pmulab_count *count, int core_type)
{
	uint64_t ns = 0;

	for_each_core_type(type, core_type == PMULAB_ALL_CORES ? ~0U : 1U << core_type)
		ns += count->core[type].time_ns;
	return ns;
}

/* Complete totals belong to one core type if some event is counted there alone. */
static bool totals_are_of(const struct pmulab_bundle *bundle, unsigned int core_type)
{
	for (unsigned int i = 0; i < bundle->nr_events; i++) {
		bool elsewhere = false;

		for_each_core_type(type, ~(1U << core_type))
			elsewhere |= !!bundle->events[i].form[type].counters;
		if (!elsewhere)
			return true;
	}
	return false;
}

static long double read_count(struct evaluation *e, const struct pmulab_count *count)
{
	bool all = e->core_type == PMULAB_ALL_CORES;
	uint32_t gaps = all ? count->gaps : count->core[e->core_type].gaps;
	uint64_t value = all ? count->value : count->core[e->core_type].value;

	if (gaps)
		return flag(e->value, PMULAB_NOT_COUNTED, pmulab_gap_text(gaps));
	if (!value && !time_counted(count, e->core_type))
		return flag(e->value, PMULAB_NOT_COUNTED,
			    all ? "nothing ran while it was counted" :
				  "nothing ran on this type of core");
	return value;
}

static long double read_event(struct evaluation *e, unsigned int event)
{
	const struct pass_sample *sample = &e->samples[e->pass];
	int position = position_in(e, e->pass, event);

	if (position < 0) {
		sample = &e->samples[e->plan->event_pass[event]];
		position = position_in(e, e->plan->event_pass[event], event);
		flag(e->value, PMULAB_ACROSS_PASSES,
		     "its inputs do not fit the counters at once, so they come from different runs");
	}

	if (!sample->runs)
		return flag(e->value, PMULAB_NOT_COUNTED, "its pass did not run");
	if (sample->sum.counts)
		return read_count(e, &sample->sum.counts[position]) / sample->runs;
	if (e->core_type != PMULAB_ALL_CORES && !totals_are_of(e->bundle, e->core_type))
		return flag(e->value, PMULAB_NOT_COUNTED,
			    "the counts are not split by core type; keep the thread on one type");
	return sample->sum.totals[position];
}

static long double per_run(struct evaluation *e, uint64_t sum, const char *reason_if_zero)
{
	if (!e->samples[e->pass].runs)
		return flag(e->value, PMULAB_NOT_COUNTED, "its pass did not run");
	if (!sum)
		return flag(e->value, PMULAB_UNDEFINED, reason_if_zero);
	return (long double)sum / e->samples[e->pass].runs;
}

static long double compute(struct evaluation *e, const struct node *node);

static long double compute_afresh(struct evaluation *e, const struct node *node)
{
	long double first;
	const struct pmulab_sample *sum = &e->samples[e->pass].sum;

	switch (node->op) {
	case OP_NUMBER:
		return node->number;
	case OP_EVENT:
		return read_event(e, node->input->index) +
		       (node->input->index == e->shifted_event ? e->shift : 0);
	case OP_CALLS:
		return per_run(e, sum->calls, "there are no calls to divide by");
	case OP_ITEMS:
		return per_run(e, sum->items, "there are no items to divide by");
	case OP_ELAPSED:
		return per_run(e, sum->elapsed_ns, "no time was measured") / 1e9L;
	case OP_RUNNING:
		return per_run(e,
			       sum->counts ? time_counted(sum->counts, e->core_type) :
					     sum->elapsed_ns,
			       "no time was measured") /
		       1e9L;
	case OP_TSC_HZ:
		return pmulab_machine_tsc_hz();
	case OP_MISSING:
		return flag(e->value, PMULAB_NOT_SUPPORTED, node->reason);
	case OP_IF:
		first = compute(e, node->arg[0]);
		return isnan(first) ? first : compute(e, node->arg[first != 0 ? 1 : 2]);
	default:
		first = compute(e, node->arg[0]);
		return pmulab_apply(node->op, first, compute(e, node->arg[1]));
	}
}

static long double compute(struct evaluation *e, const struct node *node)
{
	struct memo *memo = &e->memo[node->id];

	if (memo->stamp != e->stamp) {
		memo->number = compute_afresh(e, node);
		memo->stamp = e->stamp;
	}
	return memo->number;
}

static long double compute_shifted(struct evaluation *e, const struct recipe *recipe,
				   unsigned int event, double shift)
{
	e->stamp++;
	e->shifted_event = event;
	e->shift = shift;
	return recipe->scale * compute(e, recipe->root);
}

static bool is_from_perf_metrics(const struct pmulab_encoding *event)
{
	return event->form[PMULAB_CORE_MAIN].counters & PMULAB_METRIC_MASK;
}

/* Move each count from PERF_METRICS by its resolution, and add up how far the value moves. */
static double error_bound(struct evaluation *e, unsigned int index, long double number)
{
	long double error = 0;
	const struct pmulab_column *column = &e->bundle->columns[index];
	const struct recipe *recipe = &e->bundle->recipes[index];
	double resolution = (double)e->samples[e->pass].sum.resolution;

	for (unsigned int i = 0; i < column->nr_inputs && resolution != 0; i++) {
		unsigned int event = column->inputs[i];

		if (is_from_perf_metrics(&e->bundle->events[event]))
			error += pmulab_apply(OP_MAX,
					      fabsl(compute_shifted(e, recipe, event, resolution) -
						    number),
					      fabsl(compute_shifted(e, recipe, event, -resolution) -
						    number));
	}
	return (double)error;
}

/* The first pass that has the most of a column's inputs */
static unsigned int best_pass(const struct evaluation *e, const struct pmulab_column *column)
{
	unsigned int best = 0, most = 0;

	if (!e->plan || !column->nr_inputs)
		return 0;
	if (column->nr_inputs == 1)
		return e->plan->event_pass[column->inputs[0]];

	for (unsigned int pass = 0; pass < e->plan->nr_passes && most < column->nr_inputs; pass++) {
		unsigned int n = 0;

		for (unsigned int i = 0; i < column->nr_inputs; i++)
			n += position_in(e, pass, column->inputs[i]) >= 0;
		if (n > most) {
			best = pass;
			most = n;
		}
	}
	return best;
}

static void set_number(struct pmulab_value *value, long double number, bool whole)
{
	if (!pmulab_has_number(value))
		return;
	value->number = (double)number + 0.0; /* never -0 */
	if (!isfinite(value->number)) {
		flag(value, PMULAB_UNDEFINED, "the formula divides by zero");
	} else if (whole && number >= 0 && number <= UINT64_MAX) {
		value->count = (uint64_t)roundl(number);
		value->is_count = 1;
	}
}

static void check_range(struct pmulab_value *value, enum range range)
{
	double excess = fmax(-value->number, range == RANGE_SHARE ? value->number - 100 : 0);

	if (range == RANGE_ANY || !(excess > 0))
		return;
	if (range == RANGE_NOT_NEGATIVE) {
		flag(value, PMULAB_OUT_OF_RANGE, "it is negative, so its inputs disagree");
	} else if (excess > SHARE_SLACK + value->error) {
		flag(value, PMULAB_OUT_OF_RANGE,
		     "it is not between 0 and 100%, so its inputs disagree or overlap");
	} else {
		value->number = value->number < 0 ? 0 : 100;
		value->error = fmax(value->error, excess);
	}
}

static void evaluate_column(struct evaluation *e, unsigned int index, struct pmulab_value *value)
{
	long double number;
	const struct pmulab_column *column = &e->bundle->columns[index];
	const struct recipe *recipe = &e->bundle->recipes[index];
	double error;

	*value = (struct pmulab_value){ .name = column->name, .unit = column->unit, .reason = "" };
	e->value = value;
	e->core_type = column->core_type;
	e->pass = best_pass(e, column);
	number = compute_shifted(e, recipe, 0, 0);
	if (!pmulab_has_number(value))
		return;

	error = error_bound(e, index, number);
	if (error != 0 &&
	    !(error < (recipe->range == RANGE_SHARE ? USELESS_ERROR : fabsl(number)))) {
		flag(value, PMULAB_BELOW_RESOLUTION,
		     "too short for the 8 bits of PERF_METRICS; measure more work at a time");
		return;
	}
	value->error = error;
	set_number(value, number, recipe->root->whole && recipe->scale == 1);
	check_range(value, recipe->range);
	if (recipe->root->idle_sibling)
		flag(value, PMULAB_SHARED_CORE,
		     "SMT is on, and this holds only if the core's other thread was idle");
}

static void check_sum(const struct pmulab_bundle *bundle, unsigned int whole,
		      struct pmulab_value *values)
{
	double sum = 0, slack = SUM_SLACK;
	bool spoiled = false;

	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		if (bundle->recipes[i].whole == whole) {
			sum += values[i].number;
			slack += values[i].error;
			spoiled |= values[i].status == PMULAB_OUT_OF_RANGE;
		}
	}
	spoiled |= fabs(sum - 100) > slack;
	for (unsigned int i = 0; i < bundle->nr_columns && spoiled; i++) {
		if (bundle->recipes[i].whole == whole)
			flag(&values[i], PMULAB_OUT_OF_RANGE,
			     "level 1 does not divide 100% among its nodes, so its inputs disagree");
	}
}

/* What lies below a node that is wrong is no better. */
static void inherit_flags(const struct pmulab_bundle *bundle, struct pmulab_value *values)
{
	for (unsigned int i = 0; i < bundle->nr_columns; i++) {
		int parent = bundle->columns[i].parent;

		if (parent >= 0 && values[parent].status == PMULAB_OUT_OF_RANGE)
			flag(&values[i], PMULAB_OUT_OF_RANGE, "the node above it is out of range");
	}
}

/* An event that only one type of core counts is shown for that type. */
static void evaluate_event(struct evaluation *e, unsigned int event, struct pmulab_value *value)
{
	const struct pmulab_encoding *encoding = &e->bundle->events[event];
	unsigned int types = 0;

	for_each_core_type(type, ~0U)
		types |= encoding->form[type].counters ? 1U << type : 0;

	*value = pmulab_count_value(encoding->name, 0, 0);
	e->value = value;
	e->core_type = types & (types - 1) || !types ?
			       PMULAB_ALL_CORES :
			       column_core_type(e->bundle, __builtin_ctz(types));
	e->pass = e->plan ? e->plan->event_pass[event] : 0;
	set_number(value, read_event(e, event), true);
}

void pmulab_add_counts(struct pmulab_count *sum, const struct pmulab_count *counts, unsigned int n,
		       int sign)
{
	for (unsigned int i = 0; i < n; i++) {
		sum[i].value += sign * counts[i].value;
		sum[i].gaps |= counts[i].gaps;
		for (int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
			sum[i].core[type].value += sign * counts[i].core[type].value;
			sum[i].core[type].time_ns += sign * counts[i].core[type].time_ns;
			sum[i].core[type].gaps |= counts[i].core[type].gaps;
		}
	}
}

int pmulab_evaluate_passes(const struct pmulab_bundle *bundle, const struct pmulab_plan *plan,
			   const struct pass_sample *samples, struct pmulab_value *columns,
			   struct pmulab_value *events)
{
	struct evaluation e = { .bundle = bundle, .plan = plan, .samples = samples };

	for (unsigned int i = 0; events && i < bundle->nr_events; i++)
		evaluate_event(&e, i, &events[i]);
	if (!columns)
		return 0;

	e.memo = calloc(bundle->graph.nr_nodes, sizeof(*e.memo));
	if (!e.memo)
		return pmulab_fail(ENOMEM, "out of memory");
	for (unsigned int i = 0; i < bundle->nr_columns; i++)
		evaluate_column(&e, i, &columns[i]);
	free(e.memo);

	for (unsigned int whole = 1; whole <= bundle->nr_wholes; whole++)
		check_sum(bundle, whole, columns);
	inherit_flags(bundle, columns);
	return 0;
}

int pmulab_bundle_evaluate(const struct pmulab_bundle *bundle, const struct pmulab_sample *sample,
			   struct pmulab_value *values)
{
	struct pass_sample pass = { .sum = *sample, .runs = sample->counts || sample->totals };

	return pmulab_evaluate_passes(bundle, NULL, &pass, values, NULL);
}
