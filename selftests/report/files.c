// SPDX-License-Identifier: GPL-2.0
/* Saving reports under names with a host, a process and a rank, and loading them. */
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "reports.h"

FIXTURE(files)
{
	struct pmulab_report *report;
};

FIXTURE_SETUP(files)
{
	clearenv();
	ASSERT_TRUE(enter_scratch());
	self->report = new_report("0");
	add_row(self->report, "parse", 10, 1000, percent(20));
}

FIXTURE_TEARDOWN(files)
{
	pmulab_report_free(self->report);
	remove_scratch();
}

static size_t count_files(const char *pattern)
{
	glob_t found = {};
	size_t n;

	glob(pattern, 0, NULL, &found);
	n = found.gl_pathc;
	globfree(&found);
	return n;
}

TEST_F(files, a_name_holds_the_host_the_process_and_the_rank)
{
	struct utsname system;
	char name[200];

	uname(&system);
	setenv("SLURM_PROCID", "5", 1);
	ASSERT_OK(pmulab_report_save(self->report, "%h-%p-%r-%%.csv"));
	sprintf(name, "%s-%d-5-%%.csv", system.nodename, getpid());
	EXPECT_EQ(0, access(name, F_OK));

	setenv("PMI_RANK", "12", 1);
	ASSERT_OK(pmulab_report_save(self->report, "plain.json"));
	EXPECT_EQ(1U, count_files("plain.12.*json"));

	setenv("PMI_RANK", "../x", 1);
	ASSERT_OK(pmulab_report_save(self->report, "odd%r.json"));
	EXPECT_EQ(1U, count_files("odd5.*json"));
}

TEST_F(files, a_bad_name_is_explained)
{
	EXPECT_EQ(-EINVAL, pmulab_report_save(self->report, "100%.json"));
	EXPECT_MESSAGE("r (rank)");
	EXPECT_EQ(-EINVAL, pmulab_report_save(self->report, ""));
	EXPECT_EQ(-ENOENT, pmulab_report_save(self->report, "missing/out.json"));
	EXPECT_MESSAGE("missing/out");
	EXPECT_EQ(-ENOSPC, pmulab_report_save(self->report, "/dev/full"));
}

TEST_F(files, processes_do_not_overwrite_each_other)
{
	pid_t children[20];
	int failed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = fork();
		if (!children[i])
			_exit(pmulab_report_save(self->report, "out.json") ||
			      pmulab_report_save(self->report, "%p.json") ||
			      pmulab_report_save(self->report, "%p.json"));
	}
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		failed |= reap(children[i]);
	EXPECT_EQ(0, failed);
	EXPECT_EQ(20U, count_files("out*.json"));
	EXPECT_EQ(40U, count_files("[0-9]*.json"));
}

TEST_F(files, what_is_loaded_is_written_as_before)
{
	struct pmulab_report *loaded;
	char *json;

	add_row(self->report, "odd", 0, 1ULL << 60,
		(struct pmulab_cell){ 120, "inputs disagree", PMULAB_OUT_OF_RANGE, 2 });
	json = strdup(written(self->report, PMULAB_FORMAT_JSON));
	write_file("out.json", json);
	loaded = pmulab_report_load("out.json");
	ASSERT_OPEN(loaded);
	EXPECT_STREQ(json, written(loaded, PMULAB_FORMAT_JSON));
	pmulab_report_free(loaded);
	free(json);
}

TEST_F(files, damage_is_refused_with_its_cause)
{
	static const char *const cases[][3] = {
		{ "\"version\": 1", "\"version\": 2", "version 2" },
		{ "\"report\"", "\"other\"", "not a saved report" },
		{ "\"kind\": \"sum\"", "\"kind\": \"mean\"", "columns[1]" },
		{ "\"per\": \"items\"", "\"per\": \"calls\"", "no earlier column" },
		{ "\"items\": 10", "\"items\": \"10\"", "rows[0]: 'items': expected a number" },
		{ "\"items\": 10", "\"item\": 10", "'items': it is missing" },
		{ "\"items\": 10", "\"items\": {\"status\": \"ok\"}", "expected a number" },
		{ "\"items\": 10", "\"items\": {\"status\": \"fine\"}", "unknown status 'fine'" },
		{ "\n}\n", "", "line " },
	};
	const char *json = written(self->report, PMULAB_FORMAT_JSON);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *at = strstr(json, cases[i][0]);
		char text[4096];

		ASSERT_NE(NULL, at);
		sprintf(text, "%.*s%s%s", (int)(at - json), json, cases[i][1],
			at + strlen(cases[i][0]));
		write_file("bad.json", text);
		EXPECT_EQ(NULL, pmulab_report_load("bad.json"));
		EXPECT_MESSAGE("bad.json: ");
		EXPECT_MESSAGE(cases[i][2]);
	}
	write_file("bad.json", "");
	EXPECT_EQ(NULL, pmulab_report_load("bad.json"));
	EXPECT_MESSAGE("empty");
	EXPECT_EQ(NULL, pmulab_report_load("."));
	EXPECT_MESSAGE("directory");
}

TEST_F(files, random_damage_does_no_harm)
{
	char *json = strdup(written(self->report, PMULAB_FORMAT_JSON));
	size_t length = strlen(json);
	unsigned int seed = 9, nr_loaded = 0;

	for (int round = 0; round < 1000; round++) {
		size_t at = rand_r(&seed) % length;
		struct pmulab_report *loaded[2];
		char was = json[at];

		json[at] = "0159-e.\"{}[],: n\\"[rand_r(&seed) % 17];
		write_file("bad.json", json);
		json[at] = was;
		loaded[0] = pmulab_report_load("bad.json");
		loaded[1] = self->report;
		if (!loaded[0])
			continue;
		nr_loaded++;
		for (unsigned int format = 0; format <= PMULAB_FORMAT_JSON; format++)
			written(loaded[0], format);
		pmulab_report_free(pmulab_report_merge((const struct pmulab_report **)loaded, 2));
		pmulab_report_free(loaded[0]);
	}
	EXPECT_LT(30U, nr_loaded);
	free(json);
}

TEST_HARNESS_MAIN
