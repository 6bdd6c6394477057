// SPDX-License-Identifier: GPL-2.0
/*
 * Every core event that the perf tool lists for this CPU has the same encoding
 * here, puts that into the registers, and counts the same as under Linux's driver.
 */
#include <jansson.h>
#include <sys/syscall.h>

#include "family.h"
#include "slow.h"

#define MAX_EVENTS 4096

struct reference {
	const char *name;
	struct perf_event_attr attr;
	uint64_t count;
	int error;
};

/* Spread a term's value over the bits that a format such as "config:0-7,32-35" gives. */
static void apply_term(struct perf_event_attr *attr, unsigned int type, const char *name,
		       uint64_t value)
{
	FILE *format = open_pmu_file(type, "format", name);
	unsigned int low, high;
	char word[16];
	__u64 *config;

	if (!format || fscanf(format, "%15[^:]", word) != 1)
		errx(1, "perf's driver has no term %s", name);
	config = strcmp(word, "config") ? &attr->config1 : &attr->config;
	while (fscanf(format, "%*[:,]%u", &low) == 1) {
		if (fscanf(format, "-%u", &high) != 1)
			high = low;
		for (; low <= high; low++, value >>= 1)
			*config |= (value & 1) << low;
	}
	fclose(format);
}

/* From an encoding such as "cpu/event=0xb7,period=100003,umask=1/" */
static struct perf_event_attr parse_encoding(const char *encoding, unsigned int type)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = pmu_number(type, "type"),
		.pinned = 1,
		.exclude_kernel = 1,
	};
	char *terms = strdup(strchr(encoding, '/'));

	for (char *term = strtok(terms, ",/"); term; term = strtok(NULL, ",/")) {
		const char *name = strsep(&term, "=");

		if (strcmp(name, "period"))
			apply_term(&attr, type, name, term ? strtoull(term, NULL, 0) : 1);
	}
	free(terms);
	return attr;
}

static int read_perf(void *fd, uint64_t *total, unsigned int n)
{
	return read(*(int *)fd, total, sizeof(*total)) == sizeof(*total) ? 0 : -ENODATA;
}

static void count_with_perf(struct reference *event)
{
	int fd = syscall(SYS_perf_event_open, &event->attr, 0, -1, -1, 0);

	event->error = fd < 0 ? -errno :
				loop_measure_with(read_perf, &fd, FAMILY_ITERATIONS, &event->count,
						  1);
	close(fd);
}

static json_t *perf_list(void)
{
	FILE *pipe = popen("perf list --json --deprecated pmu 2>/dev/null", "re");
	json_t *list = pipe ? json_loadf(pipe, 0, NULL) : NULL;

	if (pipe)
		pclose(pipe);
	return list;
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/* The vendor's events have a topic, which the driver's own and perf's generic ones lack. */
static unsigned int collect(const json_t *list, unsigned int type, struct reference *events)
{
	const char *pmu = pmulab_cpu_pmu_name(this_cpu(), type);
	unsigned int n = 0;
	const json_t *row;
	size_t i;

	json_array_foreach(list, i, row) {
		const char *encoding = text_of(row, "Encoding"), *topic = text_of(row, "Topic");

		if (strncmp(encoding, pmu, strlen(pmu)) || encoding[strlen(pmu)] != '/' ||
		    !*topic || strstr(topic, "legacy") || n == MAX_EVENTS)
			continue;
		events[n].name = text_of(row, "EventName");
		events[n++].attr = parse_encoding(encoding, type);
	}
	return n;
}

static uint64_t extra_register_now(unsigned int reg)
{
	static const uint32_t msrs[] = { 0x1a6, 0x1a7, 0x3f6, 0x3f7 };
	uint64_t value = 0;

	if (reg)
		model_peek_msr(msrs[reg - PMULAB_OFFCORE(0)], &value);
	return value;
}

/* Perf sends these to a fixed counter whatever the vendor's table says, and no selector is used. */
static bool perf_respells(const char *name)
{
	return (cpu_is("nehalemep") && !strcmp(name, "inst_retired.any_p")) ||
	       (cpu_is("snowridgex") && !strcmp(name, "cpu_clk_unhalted.ref"));
}

/* Returns whether the counts could be compared. */
static bool compare(struct __test_metadata *_metadata, const struct reference *perf,
		    unsigned int type)
{
	struct pmulab_encoding event;
	const struct pmulab_form *form = &event.form[type];
	char name[PMULAB_MAX_NAME];
	struct pmulab *p;
	uint64_t count;
	bool fixed;

	snprintf(name, sizeof(name), "%s/%s/", pmulab_cpu_pmu_name(this_cpu(), type), perf->name);
	EXPECT_EQ(0, pmulab_encode(this_cpu(), name, &event))
	{
		TH_LOG("%s", pmulab_error());
		return false;
	}

	fixed = form->counters & PMULAB_FIXED_MASK || perf_respells(perf->name);
	if (!fixed) {
		EXPECT_EQ(perf->attr.config, form->config)
		TH_LOG("%s", name);
	}
	EXPECT_EQ(perf->attr.config1, form->extra)
	TH_LOG("%s", name);
	if (!counts_are_exact() || is_disputed(&event))
		return false;
	if (perf->error) {
		TH_LOG("Linux refuses %s: %s", name, strerror(-perf->error));
		return false;
	}

	/* The model, unlike silicon, counts these without sampling. */
	event.flags &= ~PMULAB_NEEDS_PEBS;
	p = pmulab_open_raw(&event, 1, NULL);
	if (!p && errno == EOPNOTSUPP && leaks_to_sibling(&event))
		return false;
	EXPECT_NE(NULL, p)
	{
		TH_LOG("%s: %s", name, pmulab_error());
		return false;
	}
	EXPECT_TRUE(fixed || model_find_event(perf->attr.config & ~PMULAB_CONFIG_ANY_THREAD))
	TH_LOG("%s is in no selector", name);
	EXPECT_EQ(perf->attr.config1, extra_register_now(form->extra_register))
	TH_LOG("%s", name);
	ASSERT_OK(loop_measure_with(read_counted, p, FAMILY_ITERATIONS, &count, 1));
	/* The inputs of top-down count in fractions. Other events differ by thousands. */
	EXPECT_NEAR(perf->count, count, 10)
	TH_LOG("%s", name);
	pmulab_close(p);
	return true;
}

SLOW_TEST(every_event_equals_perfs)
{
	static struct reference events[MAX_EVENTS];
	json_t *list = perf_list();

	REQUIRE(list, "a perf with 'list --json'");
	for_each_type(type) {
		unsigned int n, counted = 0;
		struct pmulab *claim;

		if (!has_type(type))
			continue;
		move_to(cpu_of_type(type));
		n = collect(list, type, events);
		REQUIRE(n, "a perf that knows this CPU");
		for (unsigned int i = 0; i < n && counts_are_exact(); i++)
			count_with_perf(&events[i]);

		claim = hold_claim();
		ASSERT_OPEN(claim);
		for (unsigned int i = 0; i < n; i++)
			counted += compare(_metadata, &events[i], type);
		pmulab_close(claim);

		TH_LOG("%u encodings, %u counts", n, counted);
		EXPECT_TRUE(!counts_are_exact() || counted >= n * 9 / 10);
	}
	json_decref(list);
}

TEST_HARNESS_MAIN
