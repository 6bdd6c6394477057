// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <pmulab/report.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "baseline.h"

#define BASELINE_VERSION 1
#define BASELINE_KIND "baseline"
#define PARTS "s:o, s:o, s:o, s:o, s:o, s:o"
#define CURE "; restore it, or record it again with --record"

static int ascending(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

json_t *json_cost(double *runs, size_t n)
{
	qsort(runs, n, sizeof(*runs), ascending);
	return allocated(json_pack("{s:f, s:f, s:f}", "low", runs[n / 4], "median",
				   runs[(n - 1) / 2], "high", runs[n - 1 - n / 4]));
}

bool find_cost(const json_t *costs, const char *event, struct cost *cost)
{
	return !json_unpack(json_object_get(costs, event), "{s:F, s:F, s:F !}", "low", &cost->low,
			    "median", &cost->median, "high", &cost->high) &&
	       cost->low >= 0 && cost->low <= cost->median && cost->median <= cost->high;
}

json_t *json_encoding(const struct pmulab_encoding *encoding)
{
	char *forms = NULL;
	json_t *object;

	for (unsigned int type = 0; type < PMULAB_MAX_CORE_TYPES; type++) {
		const struct pmulab_form *form = &encoding->form[type];
		char *text;

		if (!form->counters)
			continue;
		text = formatted(form->extra_register ? "%u:%#" PRIx64 "/%#" PRIx64 :
							"%u:%#" PRIx64,
				 type, form->config, form->extra);
		extend_list(&forms, text);
		free(text);
	}
	object = json_pack("{s:s, s:s}", "mode",
			   pmulab_mode_name((encoding->flags & PMULAB_MODES) ?: PMULAB_USER),
			   "encoding", forms ?: "");
	free(forms);
	return allocated(object);
}

static void validate_costs(const struct baseline *baseline, const json_t *costs, const char *of,
			   const char *path)
{
	const char *event;
	struct cost cost;
	json_t *unused;

	json_object_foreach(baseline->events, event, unused)
		if (!find_cost(costs, event, &cost))
			fail("%s is damaged: '%s' needs numbers low <= median <= high for %s" CURE,
			     path, of, event);
}

static void validate(const struct baseline *baseline, const char *path)
{
	const char *name, *text;
	json_error_t error;
	json_t *part;
	size_t i;

	if (!json_is_array(baseline->command) || !json_is_array(baseline->limits))
		fail("%s is damaged: 'command' and 'limits' must be lists" CURE, path);
	json_array_foreach(baseline->limits, i, part)
		if (!json_is_string(part))
			fail("%s is damaged: a limit is text, as \"instructions=+0.5%%\"", path);
	if (json_unpack_ex(baseline->machine, &error, 0, "{s:s, s:s, s:s, s:s, s:s !}", "cpu",
			   &text, "model", &text, "microcode", &text, "smt", &text, "governor",
			   &text))
		fail("%s is damaged in 'machine': %s" CURE, path, error.text);
	if (!json_object_size(baseline->events))
		fail("%s is damaged: it has no events" CURE, path);
	json_object_foreach(baseline->events, name, part)
		if (json_unpack_ex(part, &error, 0, "{s:s, s:s !}", "mode", &text, "encoding",
				   &text))
			fail("%s is damaged in event '%s': %s" CURE, path, name, error.text);
	if (!json_is_object(baseline->whole) || !json_is_object(baseline->regions))
		fail("%s is damaged: 'whole' and 'regions' must be objects" CURE, path);
	if (json_object_size(baseline->whole) || !json_object_size(baseline->regions))
		validate_costs(baseline, baseline->whole, "whole", path);
	json_object_foreach(baseline->regions, name, part)
		validate_costs(baseline, part, name, path);
}

struct baseline load_baseline(const char *path)
{
	struct baseline baseline;
	json_error_t error;
	json_t *document;
	const char *kind;
	double version;
	char *text;

	if (access(path, F_OK) && errno == ENOENT)
		fail("there is no baseline %s: make one with --record", path);
	text = read_text(path);
	document = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	free(text);
	if (!document)
		fail("%s:%d: damaged baseline: %s" CURE, path, error.line, error.text);
	if (json_unpack(document, "{s:s, s:F}", "kind", &kind, "version", &version) ||
	    strcmp(kind, BASELINE_KIND))
		fail("%s is not a baseline: it lacks \"kind\": \"baseline\", or a version number",
		     path);
	if (version != BASELINE_VERSION)
		fail("%s is a baseline of version %g, and this pmulab reads version %d", path,
		     version, BASELINE_VERSION);
	if (json_unpack_ex(document, &error, 0, "{s:s, s:F, " PARTS " !}", "kind", &kind, "version",
			   &version, "command", &baseline.command, "machine", &baseline.machine,
			   "events", &baseline.events, "limits", &baseline.limits, "whole",
			   &baseline.whole, "regions", &baseline.regions))
		fail("%s is damaged: %s" CURE, path, error.text);
	validate(&baseline, path);
	return baseline;
}

/* The file behind any symbolic link, which is to stay a link */
static char *destination(const char *path)
{
	return realpath(path, NULL) ?: formatted("%s", path);
}

void require_writable(const char *path)
{
	char *file = destination(path);
	struct stat status;

	if (!stat(file, &status) && !S_ISREG(status.st_mode))
		fail("cannot save a baseline as %s: it is not a regular file", path);
	if (access(dirname(file), W_OK))
		fail("cannot write %s: %s", path, strerror(errno));
	free(file);
}

static mode_t permissions_for(const char *path)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	return stat(path, &status) ? DEFFILEMODE & ~mask : status.st_mode & ACCESSPERMS;
}

void save_baseline(const struct baseline *baseline, const char *path)
{
	json_t *document = allocated(
		json_pack("{s:i, s:s, " PARTS "}", "version", BASELINE_VERSION, "kind",
			  BASELINE_KIND, "command", json_incref(baseline->command), "machine",
			  json_incref(baseline->machine), "events", json_incref(baseline->events),
			  "limits", json_incref(baseline->limits), "whole",
			  json_incref(baseline->whole), "regions", json_incref(baseline->regions)));
	char *file = destination(path), *draft = formatted("%s.XXXXXX", file);
	FILE *out = fdopen(mkstemp(draft), "w");

	if (!out)
		fail("cannot write beside %s: %s", path, strerror(errno));
	if (json_dumpf(document, out, JSON_STYLE(2)) || fputc('\n', out) < 0 || fflush(out) ||
	    fchmod(fileno(out), permissions_for(file)) || fsync(fileno(out)) || fclose(out) ||
	    rename(draft, file)) {
		int error = errno;

		unlink(draft);
		fail("cannot write %s, which is unchanged: %s", path, strerror(error));
	}
	json_decref(document);
	free(draft);
	free(file);
}
