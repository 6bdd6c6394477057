// SPDX-License-Identifier: MIT
/* pmulab plan: which counter each event gets, and in which pass. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "encoding.h"
#include "subcommands.h"

enum {
	OPTION_CPU = FIRST_LONG_KEY,
	OPTION_BUSY,
	OPTION_JSON
};

static const struct option_help options[] = {
	{ 'e', "event", "EVENTS", "events and presets; those in {braces} share a pass" },
	{ 'M', "metrics", "NAMES", "metrics or their groups; each one's events share a pass" },
	{ 'b', "bundle", "BUNDLE", "a bundle's name or file" },
	{ OPTION_CPU, "cpu", "MODEL", CPU_OPTION_HELP },
	{ OPTION_BUSY, "busy", "COUNTERS", "do without these, as in '3,fixed1,offcore0'" },
	{ OPTION_JSON, "json", NULL, "write JSON" },
	{},
};

struct job {
	struct pmulab_cpu *cpu;
	const char *model;
	uint64_t busy;
	json_t *document;
};

static uint64_t parse_counters(const struct pmulab_cpu *cpu, char *text)
{
	unsigned int end = pmulab_cpu_is_power6(cpu) ? PMULAB_POWER6_PMCS : 64;
	uint64_t counters = 0;
	char label[16];

	for (char *word = strtok(text, ", "); word; word = strtok(NULL, ", ")) {
		unsigned int counter = 0;

		while (counter < end && strcasecmp(word, counter_label(cpu, counter, label)))
			counter++;
		if (counter == end)
			fail_usage("--busy: there is no counter '%s'", word);
		counters |= PMULAB_BIT(counter);
	}
	return counters;
}

/* The module knows what the catalog cannot: a hypervisor's or the firmware's share. */
static struct pmulab_pool pool_for(const struct job *job, unsigned int scope)
{
	struct pmulab_options where = { .scope = scope };
	struct pmulab_pool pool;

	if (job->model || pmulab_query(&where, NULL, &pool))
		pmulab_cpu_pool(job->cpu, scope, &pool);
	pool.busy |= job->busy;
	return pool;
}

static json_t *describe_place(const struct job *job, const struct pmulab_encoding *event,
			      const struct pmulab_placement *placement)
{
	unsigned int extra = 0;
	char label[16];
	json_t *object = allocated(json_pack("{so ss}", "name", json_text(event->name), "counter",
					     counter_label(job->cpu, placement->counter, label)));

	for (unsigned int type = 0; !extra && type < PMULAB_MAX_CORE_TYPES; type++)
		extra = placement->extra_register[type];
	if (extra)
		json_object_set_new(object, "extra_register",
				    json_string(pmulab_counter_name(extra, label)));
	if (event->flags & PMULAB_UNCORE)
		json_object_set_new(object, "pmu", json_string("uncore"));
	if (event->flags & PMULAB_NEEDS_PEBS && pmulab_countable(event))
		json_object_set_new(object, "uncountable", json_text(pmulab_error()));
	return object;
}

static json_t *describe_power6(const struct job *job, const struct pmulab_pass *pass,
			       const struct pmulab_pool *pool, json_t *places)
{
	json_t *groups = json_array();
	struct pmulab_power6_setup setup;
	struct pmulab_power6_group group;

	if (pmulab_power6_setup(job->cpu, pass->encodings, pass->nr_events, pool, &setup))
		fail_with_library_error();
	for (unsigned int i = 0; i < pass->nr_events; i++)
		json_object_set_new(json_array_get(places, i), "code", json_integer(setup.code[i]));
	for (unsigned int i = 0; pmulab_power6_group_at(job->cpu, i, &group); i++)
		if (pmulab_power6_group_holds(&group, pass->encodings, pass->nr_events))
			json_array_append_new(groups, json_pack("{si ss}", "number", i, "name",
								group.name));
	return json_pack("{so, so, so, so}", "mmcr0", json_hex(setup.mmcr0), "mmcr1",
			 json_hex(setup.mmcr1), "mmcra", json_hex(setup.mmcra), "groups", groups);
}

static json_t *describe_clash(const struct job *job, const struct pmulab_encoding *events,
			      unsigned int n, const struct pmulab_pool *pool)
{
	const struct pmulab_encoding **pointers = zeroed(n, sizeof(void *));
	struct pmulab_power6_setup unused;

	for (unsigned int i = 0; i < n; i++)
		pointers[i] = &events[i];
	if (events->flags & PMULAB_POWER6)
		pmulab_power6_setup(job->cpu, events, n, pool, &unused);
	else
		pmulab_explain_clash(pointers, n, pool);
	free(pointers);
	return json_text(pmulab_error());
}

/* Add the plan for these events to the document, and free it. */
static void record(const struct job *job, struct pmulab_plan *plan,
		   const struct pmulab_encoding *events, unsigned int n,
		   const struct pmulab_pool *pool)
{
	json_t *bound = json_object_get(job->document, "lower_bound");

	if (!plan)
		fail_with_library_error();
	for (unsigned int i = 0; i < plan->nr_passes; i++) {
		const struct pmulab_pass *pass = &plan->passes[i];
		json_t *places = json_array();

		for (unsigned int j = 0; j < pass->nr_events; j++)
			json_array_append_new(places, describe_place(job, &pass->encodings[j],
								     &pass->placements[j]));
		if (pmulab_pass_position(pass, n) >= 0)
			json_object_set_new(json_array_get(places, pass->witness), "witness",
					    json_true());
		if (pmulab_cpu_is_power6(job->cpu))
			json_array_append_new(json_object_get(job->document, "registers"),
					      describe_power6(job, pass, pool, places));
		json_array_append_new(json_object_get(job->document, "passes"), places);
	}
	json_integer_set(bound, json_integer_value(bound) + plan->lower_bound);
	if (plan->nr_passes > 1)
		json_object_set_new(job->document, "clash", describe_clash(job, events, n, pool));
	pmulab_plan_free(plan);
}

/* As "pmulab stat" would count them */
static void plan_formulas(const struct job *job, struct pmulab_request request)
{
	const struct pmulab_encoding *events;
	struct pmulab_bundle *bundle;
	struct pmulab_pool pool;
	unsigned int n, scope;

	request.cpu = job->cpu;
	bundle = pmulab_bundle_open(&request);
	if (!bundle)
		fail_with_library_error();
	events = pmulab_bundle_events(bundle, &n);
	scope = n ? scope_of(events) : PMULAB_SCOPE_THREAD;
	pool = pool_for(job, scope);
	record(job, pmulab_bundle_plan(bundle, scope, &pool), events, n, &pool);
	pmulab_bundle_close(bundle);
}

static void plan_unit(const struct job *job, const struct pmulab_names *names,
		      const struct pmulab_encoding *encodings, unsigned int scope)
{
	struct pmulab_encoding *events = zeroed(names->n, sizeof(*events));
	struct pmulab_group *groups = zeroed(names->n, sizeof(*groups));
	unsigned int *indices = zeroed(names->n, sizeof(*indices));
	struct pmulab_plan_request request = { .events = events, .groups = groups };
	unsigned int braces = 0;

	for (unsigned int i = 0; i < names->n; i++) {
		unsigned int n = request.nr_events;

		if (scope_of(&encodings[i]) != scope)
			continue;
		events[request.nr_events++] = encodings[i];
		indices[n] = n;
		if (names->group[i] && names->group[i] != braces)
			groups[request.nr_groups++].events = &indices[n];
		braces = names->group[i];
		if (braces)
			groups[request.nr_groups - 1].nr_events++;
	}
	if (request.nr_events) {
		struct pmulab_pool pool = pool_for(job, scope);

		record(job, pmulab_plan_passes(&request, &pool), events, request.nr_events, &pool);
	}
	free(events);
	free(groups);
	free(indices);
}

/*
 * Returns false if a name is a formula. Unlike a bundle, this also takes events
 * that the module cannot count. The cores and the uncore are planned apart,
 * because a context counts only one of them.
 */
static bool plan_events(const struct job *job, const char *list)
{
	struct pmulab_names *names = split_events(list);
	struct pmulab_encoding *events = zeroed(names->n, sizeof(*events));
	int err = 0;

	for (unsigned int i = 0; !err && i < names->n; i++) {
		err = pmulab_encode(job->cpu, names->name[i], &events[i]);
		if (!err && i && names->group[i] && names->group[i] == names->group[i - 1] &&
		    (events[i].flags ^ events[i - 1].flags) & PMULAB_UNCORE)
			fail("%s and %s cannot share a pass: one is of the uncore",
			     names->name[i - 1], names->name[i]);
	}
	if (err && (err != -EDOM || pmulab_cpu_is_power6(job->cpu)))
		fail_with_library_error();
	if (!err) {
		plan_unit(job, names, events, PMULAB_SCOPE_THREAD);
		plan_unit(job, names, events, PMULAB_SCOPE_PACKAGE);
	}
	free(events);
	free(names);
	return !err;
}

static void make_plan(struct job *job, struct pmulab_request request)
{
	job->document = new_cpu_document(job->cpu);
	json_object_update_new(job->document, json_pack("{s[] si}", "passes", "lower_bound", 0));
	if (pmulab_cpu_is_power6(job->cpu))
		json_object_set_new(job->document, "registers", json_array());
	if (request.metrics || request.bundle || !plan_events(job, request.events))
		plan_formulas(job, request);
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void print_place(const json_t *place)
{
	const json_t *code = json_object_get(place, "code");

	printf(code ? "  PMC%-5s " : "  %-8s ", text_of(place, "counter"));
	print_text(stdout, text_of(place, "name"));
	if (code)
		printf(" as 0x%06llx", json_integer_value(code));
	if (text_of(place, "extra_register"))
		printf(" with %s", text_of(place, "extra_register"));
	if (json_object_get(place, "witness"))
		fputs(" (witness)", stdout);
	puts(text_of(place, "uncountable") ? " (counts only while sampling)" : "");
}

static void print_registers(const json_t *registers)
{
	const json_t *groups = json_object_get(registers, "groups");

	printf("  MMCR0 %s  MMCR1 %s  MMCRA %s\n  Groups:", text_of(registers, "mmcr0"),
	       text_of(registers, "mmcr1"), text_of(registers, "mmcra"));
	for (size_t i = 0; i < json_array_size(groups); i++)
		printf(" %s", text_of(json_array_get(groups, i), "name"));
	puts(json_array_size(groups) ? "" : " none");
}

static void print_plan(const json_t *document)
{
	const json_t *passes = json_object_get(document, "passes");
	const json_t *registers = json_object_get(document, "registers");
	size_t bound = json_integer_value(json_object_get(document, "lower_bound"));
	size_t n = json_array_size(passes);

	for (size_t i = 0; i < n; i++) {
		const json_t *places = json_array_get(passes, i);

		printf("%sPass %zu%s%s\n", style(stdout, BOLD), i + 1,
		       text_of(json_array_get(places, 0), "pmu") ? ", uncore" : "",
		       style(stdout, PLAIN));
		for (size_t j = 0; j < json_array_size(places); j++)
			print_place(json_array_get(places, j));
		if (registers)
			print_registers(json_array_get(registers, i));
	}
	if (!text_of(document, "clash"))
		return;
	if (n == bound)
		printf("\n%zu passes, the fewest possible. ", n);
	else
		printf("\n%zu passes; no plan has fewer than %zu. ", n, bound);
	fputs("One is not enough:\n", stdout);
	print_text(stdout, text_of(document, "clash"));
	putchar('\n');
}

static int run(int argc, char **argv)
{
	char *events = NULL, *metrics = NULL, *busy = NULL;
	const char *bundle = NULL;
	struct job job = { 0 };
	bool json = false;
	int key;

	while ((key = next_option()) != -1) {
		if (key == 'e')
			extend_list(&events, optarg);
		else if (key == 'M')
			extend_list(&metrics, optarg);
		else if (key == 'b')
			bundle = optarg;
		else if (key == OPTION_BUSY)
			extend_list(&busy, optarg);
		else if (key == OPTION_CPU)
			job.model = optarg;
		else
			json = true;
	}
	while (optind < argc)
		extend_list(&events, argv[optind++]);
	if (!events && !metrics && !bundle)
		fail_usage("there is nothing to plan; name events with -e");

	job.cpu = open_cpu(job.model);
	job.busy = busy ? parse_counters(job.cpu, busy) : 0;
	make_plan(&job, (struct pmulab_request){ .events = events,
						 .metrics = metrics,
						 .bundle = bundle });
	if (json) {
		print_document(stdout, job.document);
	} else {
		print_plan(job.document);
		warn_if_uncountable(job.cpu);
		json_decref(job.document);
	}
	free(events);
	free(metrics);
	free(busy);
	pmulab_cpu_close(job.cpu);
	return 0;
}

const struct subcommand plan_subcommand = {
	.name = "plan",
	.summary = "place events on counters, in as few passes as possible",
	.usage = "[OPTION]... -e EVENTS",
	.options = options,
	.details =
		"It needs no device. For POWER6 it also gives the MMCR values and IBM's groups.\n\n"
		"Examples:\n"
		"  pmulab plan -e cycles,instructions,PAPI_L1_DCM\n"
		"  pmulab plan --cpu skylake -e '{l1d.replacement,cycles},branches'\n"
		"  pmulab plan --cpu power6 --json -e PM_CYC,PM_LD_MISS_L1\n",
	.run = run,
};
