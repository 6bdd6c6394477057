// SPDX-License-Identifier: GPL-2.0
/* Top-down against the emulated PMU's known mix, and against perf. */
#include <math.h>

#include "mixes.h"
#include "testing.h"

#define MAX_NODES 256

static const char *const node_names[MODEL_NR_SHARES] = {
	"retiring",	    "bad_speculation",	  "frontend_bound", "backend_bound",
	"heavy_operations", "branch_mispredicts", "fetch_latency",  "memory_bound",
};

FIXTURE(mix)
{
	struct pmulab_bundle *bundle;
	struct pmulab_value values[MAX_NODES];
};

FIXTURE_SETUP(mix)
{
	REQUIRE_MODEL();
	pin(0);
}

FIXTURE_TEARDOWN(mix)
{
	pmulab_bundle_close(self->bundle);
}

static bool has_event(const char *name, unsigned int core_type)
{
	struct pmulab_cpu *cpu = pmulab_cpu_open(NULL);
	struct pmulab_encoding encoding;
	bool has = !pmulab_encode(cpu, name, &encoding) && encoding.form[core_type].counters;

	pmulab_cpu_close(cpu);
	return has;
}

static int find_node(const struct pmulab_bundle *bundle, unsigned int core_type, const char *name)
{
	unsigned int n;
	const struct pmulab_column *columns = pmulab_bundle_columns(bundle, &n);

	for (unsigned int i = 0; i < n; i++) {
		if (!strcmp(columns[i].name, name) && (columns[i].core_type == PMULAB_ALL_CORES ||
						       columns[i].core_type == (int)core_type))
			return i;
	}
	return -1;
}

/* A node's percentage, with the corrections that Intel makes to PERF_METRICS */
static double expected_share(int mix, unsigned int core_type, int share)
{
	const uint8_t *raw = mixes[mix].share;
	double slots = raw[share], dropped = 0, clears = 0;

	if (has_event("INT_MISC.UOP_DROPPING", core_type))
		dropped = (double)raw[MODEL_FRONTEND_BOUND] / MODEL_DROPPED_DIVISOR;
	if (has_event("TOPDOWN.SLOTS", core_type) && !has_event("topdown-mem-bound", core_type))
		clears = (double)raw[MODEL_BAD_SPECULATION] / MODEL_CLEARS_DIVISOR;
	/* perf's formulas for Lion Cove make no correction. */
	if (has_event("IDQ_BUBBLES.FETCH_LATENCY", core_type))
		dropped = 0;

	if (share == MODEL_FRONTEND_BOUND || share == MODEL_FETCH_LATENCY)
		slots -= dropped;
	else if (share == MODEL_BACKEND_BOUND)
		slots += clears;
	else if (share == MODEL_BAD_SPECULATION)
		slots += dropped - clears;
	return 100 * slots / MODEL_MIX_WHOLE;
}

static bool within(double points, const struct pmulab_value *value, double expected)
{
	if (value->status < PMULAB_OUT_OF_RANGE && fabs(value->number - expected) <= points)
		return true;
	fprintf(stderr, "# %s is %.2f, %s, not %.2f\n", value->name, value->number,
		pmulab_status_name(value->status), expected);
	return false;
}

static bool shows_mix(const struct pmulab_bundle *bundle, const struct pmulab_value *values,
		      unsigned int core_type, int mix, int nr_shares)
{
	bool shows = true;

	for (int share = 0; share < nr_shares; share++) {
		int node = find_node(bundle, core_type, node_names[share]);

		shows &= node >= 0 &&
			 within(1, &values[node], expected_share(mix, core_type, share));
	}
	return shows;
}

/* The emulator has level 2 where the register has. */
static int nr_modelled_shares(unsigned int core_type)
{
	return has_event("topdown-mem-bound", core_type) ? 8 : 4;
}

static int work(struct pmulab_passes *passes, unsigned int pass, void *mix)
{
	run_mix(*(int *)mix, 2000000);
	return 0;
}

static int command(struct pmulab_passes *passes, unsigned int pass, void *mix)
{
	return -RUN(program_path("workload"), mix);
}

static int measure(const struct pmulab_bundle *bundle, unsigned int scope, pmulab_work_fn *what,
		   void *arg, struct pmulab_value *values)
{
	struct pmulab_passes_options options = { .scope = scope };
	struct pmulab_passes *passes = pmulab_passes_open(bundle, &options);
	int err = passes ? pmulab_passes_run(passes, what, arg) : -errno;

	if (!err)
		err = pmulab_passes_values(passes, PMULAB_ALL_TARGETS, values, NULL);
	pmulab_passes_close(passes);
	return err;
}

#define OPEN(...) (self->bundle = pmulab_bundle_open(&(struct pmulab_request){ __VA_ARGS__ }))

TEST_F(mix, each_core_type_shows_the_mix)
{
	bool hybrid = has_event("cycles", PMULAB_CORE_ATOM);

	ASSERT_OPEN(OPEN(.bundle = "topdown"));
	for (unsigned int type = 0; type <= hybrid; type++) {
		pin(type);
		for (int mix = 0; mix < NR_MIXES; mix++) {
			int elsewhere = find_node(self->bundle, !type, "retiring");

			ASSERT_OK(measure(self->bundle, 0, work, &mix, self->values));
			EXPECT_TRUE(shows_mix(self->bundle, self->values, type, mix,
					      nr_modelled_shares(type)));
			EXPECT_EQ(hybrid, self->values[elsewhere].status == PMULAB_NOT_COUNTED);
		}
	}
}

static bool shares_slots(void)
{
	struct pmulab_cpu *cpu = pmulab_cpu_open(NULL);
	bool shared = pmulab_cpu_smt(cpu) && has_event("CPU_CLK_UNHALTED.THREAD_ANY", 0);

	pmulab_cpu_close(cpu);
	return shared;
}

TEST_F(mix, smt_is_accounted_for_or_flagged)
{
	int mix = MEMORY_MIX;

	ASSERT_OPEN(OPEN(.topdown_level = 1));
	ASSERT_OK(measure(self->bundle, 0, work, &mix, self->values));
	EXPECT_EQ(shares_slots() ? PMULAB_SHARED_CORE : PMULAB_OK, self->values[0].status);

	pmulab_bundle_close(self->bundle);
	ASSERT_OPEN(OPEN(.topdown_level = 1, .flags = PMULAB_BUNDLE_ANY_THREAD));
	ASSERT_OK(measure(self->bundle, 0, work, &mix, self->values));
	EXPECT_EQ(PMULAB_OK, self->values[0].status);
	EXPECT_TRUE(shows_mix(self->bundle, self->values, 0, mix, 4));
}

/* One metric at a time, so that perf does not multiplex */
static double perf_metric(const char *node, const char *mix)
{
	const char *prefix = has_event("ex_ret_ops", 0) ? "" : "tma_";
	double value = NAN;
	char line[512], *unit;
	FILE *perf;

	snprintf(line, sizeof(line),
		 "perf stat --all-user --metric-no-threshold -x, -M %s%s %s %s 2>&1", prefix, node,
		 program_path("workload"), mix);
	perf = popen(line, "r");
	while (fgets(line, sizeof(line), perf)) {
		unit = strstr(line, ",%");
		if (unit && strstr(unit, node)) {
			*unit = '\0';
			value = atof(strrchr(line, ',') + 1);
		}
	}
	pclose(perf);
	return value;
}

TEST_F_TIMEOUT(mix, a_command_agrees_with_perf, 200)
{
	REQUIRE(!shares_slots(), "SMT off, or else perf multiplexes");
	REQUIRE(!has_event("cycles", PMULAB_CORE_ATOM) && !has_event("TOPDOWN_RETIRING.ALL", 0),
		"a CPU with one set of perf's formulas");
	ASSERT_OPEN(OPEN(.bundle = "topdown"));
	ASSERT_OK(measure(self->bundle, PMULAB_SCOPE_COMMAND, command, "1", self->values));

	for (int share = 0; share < nr_modelled_shares(0); share++) {
		const struct pmulab_value *value =
			&self->values[find_node(self->bundle, 0, node_names[share])];
		double theirs = perf_metric(node_names[share], "1");

		TH_LOG("%s: %.2f, and perf %.1f", value->name, value->number, theirs);
		EXPECT_TRUE(within(1, value, theirs));
	}
}

/* Two stretches of some 4,000 instructions take turns after a long third one. */
static int alternate(const struct pmulab_bundle *bundle, struct pmulab_value values[2][MAX_NODES])
{
	uint64_t before[PMULAB_MAX_EVENTS], after[PMULAB_MAX_EVENTS];
	uint64_t sums[2][PMULAB_MAX_EVENTS] = {};
	struct pmulab_sample samples[2] = { { .totals = sums[0] }, { .totals = sums[1] } };
	unsigned int n;
	const struct pmulab_encoding *events = pmulab_bundle_events(bundle, &n);
	struct pmulab *p = pmulab_open_raw(events, n, NULL);
	int err = p ? 0 : -errno;

	model_set_mix(mixes[RETIRING_MIX]);
	model_jump(100000000);
	for (int turn = 0; turn < 20 && !err; turn++) {
		int mix = turn % 2;

		model_set_mix(mixes[mix]);
		err = pmulab_read(p, before, n);
		samples[mix].resolution += pmulab_metrics_resolution(p);
		loop_run(2000);
		err |= pmulab_read(p, after, n);
		samples[mix].resolution += pmulab_metrics_resolution(p);
		for (unsigned int i = 0; i < n; i++)
			sums[mix][i] += after[i] - before[i];
	}
	model_set_mix(model_default_mix());
	pmulab_close(p);

	for (int mix = 0; mix < 2 && !err; mix++)
		err = pmulab_bundle_evaluate(bundle, &samples[mix], values[mix]);
	return err;
}

TEST_F(mix, short_regions_each_show_their_own)
{
	static struct pmulab_value values[2][MAX_NODES];
	int nr_shares = nr_modelled_shares(0);

	ASSERT_OPEN(OPEN(.bundle = "topdown", .flags = PMULAB_BUNDLE_SHORT, .core_types = 1));
	ASSERT_OK(alternate(self->bundle, values));
	/* A hybrid has too few counters for all of level 2. */
	if (has_event("cycles", PMULAB_CORE_ATOM))
		nr_shares = 4;
	for (int mix = 0; mix < 2; mix++)
		EXPECT_TRUE(shows_mix(self->bundle, values[mix], 0, mix, nr_shares));
}

TEST_F(mix, short_regions_on_perf_metrics_are_bounded_or_withheld)
{
	static struct pmulab_value values[2][MAX_NODES];

	REQUIRE(has_event("topdown-retiring", 0), "PERF_METRICS");
	ASSERT_OPEN(OPEN(.topdown_level = 1, .core_types = 1));
	ASSERT_OK(alternate(self->bundle, values));
	for (int i = 0; i < 8; i++) {
		int mix = i / 4, share = i % 4;
		const struct pmulab_value *value =
			&values[mix][find_node(self->bundle, 0, node_names[share])];

		/* A switch in between folds the register, which makes it precise again. */
		EXPECT_TRUE(value->status == PMULAB_BELOW_RESOLUTION ||
			    within(1 + value->error, value, expected_share(mix, 0, share)));
	}
}

TEST_F(mix, drilling_follows_the_limiting_branch_only)
{
	struct pmulab_request request = { .topdown_level = 3 };
	struct pmulab_passes_summary summary;
	const struct pmulab_column *columns;
	struct pmulab_value *values;
	int mix = MEMORY_MIX, backend;
	unsigned int n, below = 0;

	self->bundle = pmulab_topdown_drill(&request, NULL, work, &mix, &values, &summary);
	ASSERT_OPEN(self->bundle);
	EXPECT_TRUE(shows_mix(self->bundle, values, 0, mix, 4));

	backend = find_node(self->bundle, 0, "backend_bound");
	columns = pmulab_bundle_columns(self->bundle, &n);
	for (unsigned int i = 0; i < n; i++) {
		EXPECT_TRUE(columns[i].level != 2 || columns[i].parent == backend);
		EXPECT_LE(columns[i].level, 3U);
		below += columns[i].level > 1;
	}
	EXPECT_EQ(below > 0, summary.runs > 1);

	if (nr_modelled_shares(0) == 8) {
		int memory = find_node(self->bundle, 0, "memory_bound");

		EXPECT_TRUE(within(1, &values[memory], expected_share(mix, 0, MODEL_MEMORY_BOUND)));
		EXPECT_EQ(memory, columns[find_node(self->bundle, 0, "l3_bound")].parent);
		EXPECT_TRUE(pmulab_has_number(&values[find_node(self->bundle, 0, "l3_bound")]));
		EXPECT_EQ(-1, find_node(self->bundle, 0, "divider"));
	}
	free(values);
}

TEST_HARNESS_MAIN
