// SPDX-License-Identifier: MIT
/*
 * The whole command and its regions are measured in separate runs. That keeps
 * the markers and the writing of their report out of the whole command's count,
 * and leaves each every counter.
 */
#include <dirent.h>
#include <errno.h>
#include <pmulab/report.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "costs.h"
#include "job.h"
#include "progress.h"

/* Where the command's processes leave their reports */
static char *directory;

static void run_command(const struct trial *trial, const char *what, unsigned int run)
{
	struct child child;
	int error;

	relay_signals();
	progress_set("%s, run %u of %u", what, run + 1, trial->runs);
	error = child_start(&child, trial->command);
	if (!error)
		child_wait(&child, NEVER);
	progress_clear();
	if (error)
		fail("cannot run %s: %s", trial->command[0], strerror(error));
	if (interruption())
		fail("stopped: %s", strsignal(interruption()));
	if (WIFSIGNALED(child.status))
		fail("%s died (%s), so its cost means nothing", trial->command[0],
		     strsignal(WTERMSIG(child.status)));
	if (child.status)
		fail("%s exited with status %d, so its cost means nothing", trial->command[0],
		     child_exit_status(&child));
}

char *key_of(const struct pmulab_encoding *event)
{
	return allocated(pmulab_escape(event->name, PMULAB_FORMAT_JSON));
}

/* @runs has all runs of the first event, then those of the second, and so on. */
static json_t *json_costs(const struct trial *trial, double *runs)
{
	json_t *costs = allocated(json_object());

	for (size_t i = 0; i < trial->nr_events; i++) {
		char *key = key_of(&trial->events[i]);

		json_object_set_new(costs, key, json_cost(runs + i * trial->runs, trial->runs));
		free(key);
	}
	return costs;
}

static void forget_region_settings(void)
{
	static const char *const variables[] = { "PMULAB_BUNDLE", "PMULAB_EVENTS", "PMULAB_OUTPUT",
						 "PMULAB_PER", "PMULAB_DISTRIBUTION" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		unsetenv(variables[i]);
}

static struct pmulab *open_events(const struct trial *trial)
{
	static const struct pmulab_options options = { .scope = PMULAB_SCOPE_COMMAND };
	struct pmulab *context;

	while (!(context = pmulab_open_raw(trial->events, trial->nr_events, &options))) {
		if (errno != ENOSPC && errno != E2BIG) {
			wait_or_fail(trial->wait, errno);
			continue;
		}
		notice("%s", pmulab_error());
		fail("a baseline's events must fit the counters at once: record the rest in another");
	}
	return context;
}

json_t *measure_whole(const struct trial *trial)
{
	double *runs = zeroed((size_t)trial->nr_events * trial->runs, sizeof(*runs));
	struct pmulab_count counts[PMULAB_MAX_EVENTS];
	json_t *costs;

	forget_region_settings();
	for (unsigned int run = 0; run < trial->runs; run++) {
		struct pmulab *context = open_events(trial);

		run_command(trial, "whole command", run);
		if (pmulab_read_detail(context, counts, trial->nr_events))
			fail_with_library_error();
		for (unsigned int i = 0; i < trial->nr_events; i++) {
			if (counts[i].gaps)
				fail("%s was not counted: %s", trial->events[i].name,
				     pmulab_gap_text(counts[i].gaps));
			runs[i * trial->runs + run] = (double)counts[i].value;
		}
		pmulab_close(context);
	}
	costs = json_costs(trial, runs);
	free(runs);
	return costs;
}

/* Call @use, if there is one, on each report, and remove it. */
static void drain_reports(void (*use)(const char *path, const struct trial *trial, json_t *sums),
			  const struct trial *trial, json_t *sums)
{
	struct dirent **entries;
	int n = scandir(directory, &entries, NULL, NULL);

	if (n < 0 && use)
		fail("cannot read %s: %s", directory, strerror(errno));
	for (int i = 0; i < n; i++) {
		char *path = formatted("%s/%s", directory, entries[i]->d_name);

		if (use && entries[i]->d_name[0] != '.')
			use(path, trial, sums);
		unlink(path);
		free(path);
		free(entries[i]);
	}
	if (n >= 0)
		free(entries);
}

static void remove_directory(void)
{
	drain_reports(NULL, NULL, NULL);
	rmdir(directory);
}

static void ask_for_reports(const struct trial *trial)
{
	const char *temporary = getenv("TMPDIR");
	char *events = NULL, *output;

	/* The command may change its directory, and % has a meaning in the reports' name. */
	if (!temporary || *temporary != '/' || strchr(temporary, '%'))
		temporary = P_tmpdir;
	directory = formatted("%s/pmulab-check-XXXXXX", temporary);
	if (!mkdtemp(directory))
		fail("cannot make a directory in %s: %s", temporary, strerror(errno));
	atexit(remove_directory);

	for (unsigned int i = 0; i < trial->nr_events; i++)
		extend_list(&events, trial->events[i].name);
	output = formatted("%s/%%p.json", directory);
	forget_region_settings();
	if (setenv("PMULAB_EVENTS", events ?: "", 1) || setenv("PMULAB_OUTPUT", output, 1) ||
	    setenv("PMULAB_PER", "region", 1))
		fail("out of memory");
	free(events);
	free(output);
}

static const char *text_at(const struct pmulab_report *report, size_t row, const char *column)
{
	const struct pmulab_cell *cell = pmulab_report_cell(report, row, column);

	return cell && cell->text ? cell->text : "";
}

static void add_cell(json_t *sum, const struct pmulab_report *report, size_t row,
		     const char *column)
{
	const struct pmulab_cell *cell = pmulab_report_cell(report, row, column);

	if (!cell || cell->status != PMULAB_OK)
		fail("%s was not counted in region '%s': %s", column,
		     text_at(report, row, "region"),
		     cell && cell->text ? cell->text : "the program chose other events itself");
	json_object_set_new(sum, column,
			    json_real(json_number_value(json_object_get(sum, column)) +
				      (double)cell->value));
}

static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, make());
	return allocated(json_object_get(object, key));
}

/* @sums maps each region to its items and events, in all processes of one run. */
static void add_report(const char *path, const struct trial *trial, json_t *sums)
{
	struct pmulab_report *report = pmulab_report_load(path);

	if (!report)
		fail_with_library_error();
	for (size_t row = 0; row < pmulab_report_nr_rows(report); row++) {
		json_t *sum;

		if (strcmp(text_at(report, row, "thread"), "all") ||
		    strcmp(text_at(report, row, "part"), "inclusive"))
			continue;
		if (!pmulab_report_cell(report, row, "items") ||
		    !(pmulab_report_cell(report, row, "items")->value > 0))
			continue;
		sum = member(sums, text_at(report, row, "region"), json_object);
		add_cell(sum, report, row, "items");
		for (unsigned int i = 0; i < trial->nr_events; i++) {
			char *key = key_of(&trial->events[i]);

			add_cell(sum, report, row, key);
			free(key);
		}
	}
	pmulab_report_free(report);
}

/* @history has a region's sums from each run. */
static json_t *costs_per_item(const struct trial *trial, const json_t *history)
{
	double *runs = zeroed((size_t)trial->nr_events * trial->runs, sizeof(*runs));
	json_t *costs;

	for (size_t i = 0; i < trial->nr_events; i++) {
		char *key = key_of(&trial->events[i]);

		for (size_t run = 0; run < trial->runs; run++) {
			const json_t *sum = json_array_get(history, run);

			runs[i * trial->runs + run] =
				json_number_value(json_object_get(sum, key)) /
				json_number_value(json_object_get(sum, "items"));
		}
		free(key);
	}
	costs = json_costs(trial, runs);
	free(runs);
	return costs;
}

json_t *measure_regions(const struct trial *trial)
{
	json_t *histories = allocated(json_object()), *regions = allocated(json_object()), *value;
	const char *region;

	/* Events that cannot be counted are found, or waited for, before the command runs. */
	pmulab_close(open_events(trial));
	relay_signals();
	ask_for_reports(trial);
	for (unsigned int run = 0; run < trial->runs && (!run || json_object_size(histories));
	     run++) {
		json_t *sums = allocated(json_object());

		run_command(trial, "regions", run);
		drain_reports(add_report, trial, sums);
		json_object_foreach(sums, region, value)
			json_array_append(member(histories, region, json_array), value);
		json_decref(sums);
	}
	json_object_foreach(histories, region, value) {
		if (json_array_size(value) == trial->runs)
			json_object_set_new(regions, region, costs_per_item(trial, value));
		else
			notice("region '%s' is left out: it had items in only %zu of %u runs",
			       region, json_array_size(value), trial->runs);
	}
	json_decref(histories);
	return regions;
}
