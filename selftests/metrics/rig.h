/* SPDX-License-Identifier: GPL-2.0 */
/* One bundle at a time, fed with made-up counts. */
#ifndef SELFTESTS_METRICS_RIG_H
#define SELFTESTS_METRICS_RIG_H

#include <math.h>
#include <sys/mman.h>

#include "testing.h"

#define RIG_SIZE 2048

/* Counts are given by encoding, so a wrong event fails like a wrong formula. */
#define RAW(event, umask) ((event) | (umask) << 8)
#define CMASK(n) ((uint64_t)(n) << 24)
#define EDGE PMULAB_CONFIG_EDGE
#define CYCLES RAW(0x3c, 0)
#define INSTRUCTIONS RAW(0xc0, 0)
#define SLOTS RAW(0, 4)
#define METRIC(byte) RAW(0, 0x80 + (byte))

struct fed {
	uint64_t config;
	uint64_t count;
};

static struct {
	struct pmulab_cpu *cpu;
	struct pmulab_bundle *bundle;
	const struct pmulab_column *columns;
	const struct pmulab_encoding *events;
	unsigned int nr_columns;
	unsigned int nr_events;
	struct pmulab_sample sample;
	uint64_t totals[RIG_SIZE];
	struct pmulab_value values[RIG_SIZE];
} rig;

/* A NULL model is that of the last call. Samples have 10 calls, 100 items and half a second. */
static inline bool rig_open(const char *model, struct pmulab_request request)
{
	pmulab_bundle_close(rig.bundle);
	if (model) {
		if (rig.cpu)
			pmulab_cpu_close(rig.cpu);
		rig.cpu = pmulab_cpu_open(model);
	}
	request.cpu = rig.cpu;
	rig.bundle = rig.cpu ? pmulab_bundle_open(&request) : NULL;
	if (!rig.bundle)
		return false;

	rig.columns = pmulab_bundle_columns(rig.bundle, &rig.nr_columns);
	rig.events = pmulab_bundle_events(rig.bundle, &rig.nr_events);
	rig.sample = (struct pmulab_sample){
		.totals = rig.totals,
		.calls = 10,
		.items = 100,
		.elapsed_ns = 500000000,
	};
	return true;
}

#define OPEN(model, ...) rig_open(model, (struct pmulab_request){ __VA_ARGS__ })

static inline bool open_bytes(const char *model, const void *bytes, size_t size)
{
	int fd = memfd_create("bundle", 0), code;
	char path[32];
	bool opened;

	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	opened = OPEN(model, .bundle = path);
	code = errno;
	close(fd);
	errno = code;
	return opened;
}

static inline bool open_text(const char *model, const char *text)
{
	return open_bytes(model, text, strlen(text));
}

/* perf has two codes for each of the events that the first fixed counters count. */
static inline uint64_t plain_config(const struct pmulab_encoding *event)
{
	uint64_t config = event->form[PMULAB_CORE_MAIN].config;

	return config == RAW(0, 1) ? INSTRUCTIONS : config == RAW(0, 2) ? CYCLES : config;
}

/* False unless the bundle has exactly these events */
static inline bool feed(const struct fed *counts, unsigned int n)
{
	bool same = n == rig.nr_events;

	for (unsigned int i = 0; i < rig.nr_events; i++) {
		unsigned int j = 0;

		while (j < n && counts[j].config != plain_config(&rig.events[i]))
			j++;
		if (j == n) {
			fprintf(stderr, "# no count for %s, %#llx\n", rig.events[i].name,
				(unsigned long long)plain_config(&rig.events[i]));
			same = false;
		}
		rig.totals[i] = j < n ? counts[j].count : 0;
	}
	return !pmulab_bundle_evaluate(rig.bundle, &rig.sample, rig.values) && same;
}

#define FEED(...)                                                \
	({                                                       \
		const struct fed counts_[] = { __VA_ARGS__ };    \
		ASSERT_TRUE(feed(counts_, ARRAY_SIZE(counts_))); \
	})

static inline int column_on(int core_type, const char *name)
{
	for (unsigned int i = 0; i < rig.nr_columns; i++) {
		if (rig.columns[i].core_type == core_type && !strcmp(rig.columns[i].name, name))
			return i;
	}
	return -1;
}

static inline int column(const char *name)
{
	return column_on(PMULAB_ALL_CORES, name);
}

/* NAN stands for no number. */
static inline bool value_is(int i, enum pmulab_status status, double number)
{
	const struct pmulab_value *value;

	if (i < 0)
		return false;
	value = &rig.values[i];
	if (value->status == status && !*value->reason == !status &&
	    (isnan(number) ? isnan(value->number) :
			     fabs(value->number - number) <= 1e-9 * fmax(1, fabs(number))))
		return true;
	fprintf(stderr, "# %s is %.12g, %s (%s), not %.12g\n", value->name, value->number,
		pmulab_status_name(value->status), value->reason, number);
	return false;
}

#define EXPECT_FLAGGED(name, status, number) EXPECT_TRUE(value_is(column(name), status, number))
#define EXPECT_VALUE(name, number) EXPECT_FLAGGED(name, PMULAB_OK, number)

/* Passes on the model's own counters, or 0 */
static inline unsigned int nr_passes(void)
{
	unsigned int scope = rig.events->flags & PMULAB_UNCORE ? PMULAB_SCOPE_PACKAGE : 0, n;
	struct pmulab_pool pool;
	struct pmulab_plan *plan;

	pmulab_cpu_pool(rig.cpu, scope, &pool);
	plan = pmulab_bundle_plan(rig.bundle, scope, &pool);
	if (!library_agreed(plan))
		return 0;
	n = plan->nr_passes;
	pmulab_plan_free(plan);
	return n;
}

#endif
