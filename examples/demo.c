// SPDX-License-Identifier: MIT
/* A small benchmark: count what binary searches do, then ask what limits them. */
#include <err.h>
#include <inttypes.h>
#include <pmulab.h>
#include <stdlib.h>

#define NR_KEYS (1 << 20)
#define NR_SEARCHES 100000

static uint32_t keys[NR_KEYS];

static void search_keys(void)
{
	uint32_t random = 1;

	for (int i = 0; i < NR_SEARCHES; i++) {
		size_t at = 0;

		random = random * 1664525 + 1013904223;
		for (size_t step = NR_KEYS / 2; step; step /= 2)
			if (keys[at + step] <= random)
				at += step;
		pmulab_keep(at);
	}
}

/* Two reads, each with rdpmc and no system call */
static void count(void)
{
	struct pmulab *p = pmulab_open("instructions,branches");
	uint64_t before[2], after[2];

	if (!p || pmulab_read(p, before, 2))
		errx(1, "%s", pmulab_error());
	search_keys();
	if (pmulab_read(p, after, 2))
		errx(1, "%s", pmulab_error());

	for (int i = 0; i < 2; i++)
		printf("%14" PRIu64 "    %s\n", after[i] - before[i], pmulab_event_name(p, i));
	pmulab_close(p);
}

static void print(const struct pmulab_column *column, const struct pmulab_value *value)
{
	if (pmulab_has_number(value))
		printf("%14.*f %-2s %s", value->is_count ? 0 : 1, value->number, value->unit,
		       column->heading);
	else
		printf("%14s    %s", "-", column->heading);
	if (value->status != PMULAB_OK)
		printf(" (%s: %s)", pmulab_status_name(value->status), value->reason);
	putchar('\n');
}

static int work(struct pmulab_passes *passes, unsigned int pass, void *arg)
{
	(void)passes, (void)pass, (void)arg;
	search_keys();
	return 0;
}

/* Any events and formulas: the work runs again where they do not fit the counters. */
static int measure(struct pmulab_request request)
{
	struct pmulab_bundle *bundle = pmulab_bundle_open(&request);
	const struct pmulab_column *columns;
	struct pmulab_passes *passes;
	struct pmulab_value *values;
	unsigned int n;

	if (!bundle) {
		printf("%s\n\n", pmulab_error());
		return -1;
	}
	columns = pmulab_bundle_columns(bundle, &n);
	values = calloc(n, sizeof(*values));
	if (!values)
		err(1, NULL);
	passes = pmulab_passes_open(bundle, NULL);
	if (!passes || pmulab_passes_run(passes, work, NULL) ||
	    pmulab_passes_values(passes, PMULAB_ALL_TARGETS, values, NULL))
		errx(1, "%s", pmulab_error());

	for (unsigned int i = 0; i < n; i++)
		print(&columns[i], &values[i]);
	free(values);
	pmulab_passes_close(passes);
	pmulab_bundle_close(bundle);
	return 0;
}

int main(void)
{
	struct pmulab_request topdown = { .topdown_level = 1 };

	for (uint32_t i = 0; i < NR_KEYS; i++)
		keys[i] = i * (UINT32_MAX / NR_KEYS);

	printf("%d binary searches among %d keys, in user mode:\n\n", NR_SEARCHES, NR_KEYS);
	count();
	measure((struct pmulab_request){ .events = "cycles" });
	printf("\nTop-down, level 1:\n\n");
	if (measure(topdown))
		measure((struct pmulab_request){ .events = "branch-misses,cache-misses" });
	return 0;
}
