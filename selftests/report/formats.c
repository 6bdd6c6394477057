// SPDX-License-Identifier: GPL-2.0
/* The table, CSV and JSON, and users' text in each. */
#include "reports.h"

static struct pmulab_report *with_each_status(void)
{
	struct pmulab_report *report = new_report("3");

	add_row(report, "parse", 1000, 1234567, percent(41.25));
	add_row(report, "poll", 0, 90,
		(struct pmulab_cell){ 99, "it was suspended", PMULAB_NOT_COUNTED, 0 });
	add_row(report, "send", 3, 10,
		(struct pmulab_cell){ 12.5, "SMT is on", PMULAB_SHARED_CORE, 0.5F });
	pmulab_report_add_note(report, "%d calls were open.", 2);
	pmulab_report_add_note(report, "2 calls were open.");
	return report;
}

TEST(table_gives_no_number_for_what_was_not_counted)
{
	struct pmulab_report *report = with_each_status();

	EXPECT_STREQ("regions:  cpu=icelakex  host=lab1  program=router  pid=7  rank=3  mode=user\n"
		     "\n"
		     "region  items  cycles/item      retiring %\n"
		     "parse   1,000     1,234.57            41.2\n"
		     "poll        0            -           - (1)\n"
		     "send        3         3.33  12.5 +-0.5 (2)\n"
		     "\n"
		     "(1) not counted: it was suspended\n"
		     "(2) shared core: SMT is on\n"
		     "2 calls were open.\n",
		     written(report, PMULAB_FORMAT_TABLE));
	EXPECT_HAS(written(report, PMULAB_FORMAT_FULL_TABLE), "1,234,567");
	EXPECT_HAS(written(report, PMULAB_FORMAT_MARKDOWN),
		   "|---|--:|--:|--:|\n| parse  | 1,000 |");
	pmulab_report_free(report);
}

TEST(csv_names_the_cpu_the_mode_and_each_status)
{
	struct pmulab_report *report = with_each_status();

	EXPECT_STREQ("cpu,host,rank,region,mode,name,value,error,unit,status,reason\n"
		     "icelakex,lab1,3,parse,user,items,1000,,,ok,\n"
		     "icelakex,lab1,3,parse,user,cycles,1234567,,,ok,\n"
		     "icelakex,lab1,3,parse,user,cycles/item,1234.567,,,ok,\n"
		     "icelakex,lab1,3,parse,user,retiring,41.25,,%,ok,\n"
		     "icelakex,lab1,3,poll,user,items,0,,,ok,\n"
		     "icelakex,lab1,3,poll,user,cycles,90,,,ok,\n"
		     "icelakex,lab1,3,poll,user,retiring,,,%,not counted,it was suspended\n"
		     "icelakex,lab1,3,send,user,items,3,,,ok,\n"
		     "icelakex,lab1,3,send,user,cycles,10,,,ok,\n"
		     "icelakex,lab1,3,send,user,cycles/item,3.33333333333333,,,ok,\n"
		     "icelakex,lab1,3,send,user,retiring,12.5,0.5,%,shared core,SMT is on\n"
		     "icelakex,lab1,3,,,,,,,note,2 calls were open.\n",
		     written(report, PMULAB_FORMAT_CSV));
	pmulab_report_free(report);
}

TEST(json_has_a_bare_number_only_for_a_value_beyond_doubt)
{
	struct pmulab_report *report = with_each_status();
	const char *json;

	add_row(report, "long", 1, (1ULL << 62) + 1, percent(INFINITY));
	json = written(report, PMULAB_FORMAT_JSON);
	EXPECT_HAS(json, "\"version\": 1,");
	EXPECT_HAS(json, "\"retiring\": 41.25}");
	EXPECT_HAS(
		json,
		"\"cycles/item\": null, \"retiring\": {\"status\": \"not counted\", \"reason\": \"it was suspended\"}");
	EXPECT_HAS(json, "\"reason\": \"SMT is on\", \"value\": 12.5, \"error\": 0.5}");
	EXPECT_HAS(json, "\"cycles\": 4611686018427387905,");
	EXPECT_HAS(json, "\"retiring\": null");
	pmulab_report_free(report);
}

TEST(a_wide_table_repeats_its_keys)
{
	struct pmulab_report *report = pmulab_report_new("wide");
	struct pmulab_cell cells[21] = { { .text = "the-key" } };
	const char *table;
	int keys = 0;

	for (int i = 0; i < 21; i++) {
		char name[32];

		sprintf(name, "a_column_named_%02d", i);
		pmulab_report_add_column(report,
					 &(struct pmulab_heading){ .name = name,
								   .kind = i ? PMULAB_COLUMN_SUM :
									       PMULAB_COLUMN_KEY });
	}
	ASSERT_OK(pmulab_report_add_row(report, cells, 0));
	table = strstr(written(report, PMULAB_FORMAT_TABLE), "\n\n");
	EXPECT_HAS(table, "a_column_named_20");
	for (const char *line = table; *line; line = strchr(line, '\n') + 1) {
		EXPECT_GE(120U, strcspn(line, "\n"));
		keys += !strncmp(line, "the-key", 7);
	}
	EXPECT_EQ(4, keys);
	pmulab_report_free(report);
}

TEST(text_stays_text)
{
	static const struct {
		const char *raw, *table, *csv, *markdown, *json;
	} cases[] = {
		{ "a,\"b\"", "a,\"b\"", "\"a,\"\"b\"\"\"", "a,&#34;b&#34;", "a,\"b\"" },
		{ "=1+1", "=1+1", "'=1+1", "=1+1", "=1+1" },
		{ " @x", " @x", "' @x", " @x", " @x" },
		{ "\033[2J\n", "\\x1b[2J\\x0a", "\\x1b[2J\\x0a", "\\x1b&#91;2J\\x0a", "\033[2J\n" },
		{ "\xc2\x9b", "\\xc2\\x9b", "\\xc2\\x9b", "\\xc2\\x9b", "\xc2\x9b" },
		{ "\xff\xed\xa0\x80", "\\xff\\xed\\xa0\\x80", "\\xff\\xed\\xa0\\x80",
		  "\\xff\\xed\\xa0\\x80", "\\xff\\xed\\xa0\\x80" },
		{ "<b>|_l1_hit", "<b>|_l1_hit", "<b>|_l1_hit", "&#60;b&#62;&#124;&#95;l1_hit",
		  "<b>|_l1_hit" },
		{ "gr\u00f6\u00dfe", "gr\u00f6\u00dfe", "gr\u00f6\u00dfe", "gr\u00f6\u00dfe",
		  "gr\u00f6\u00dfe" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *const expected[] = { cases[i].table, cases[i].table, cases[i].markdown,
						 cases[i].csv, cases[i].json };

		for (unsigned int format = 0; format < ARRAY_SIZE(expected); format++) {
			char *escaped = pmulab_escape(cases[i].raw, format);

			EXPECT_STREQ(expected[format], escaped);
			free(escaped);
		}
	}
}

TEST(wide_characters_keep_the_columns_straight)
{
	struct pmulab_report *report = new_report("0");

	add_row(report, "\u89e3\u6790", 1, 1, percent(1));
	add_row(report, "abcd", 2, 2, percent(1));
	EXPECT_HAS(written(report, PMULAB_FORMAT_TABLE), "\u89e3\u6790        1");
	EXPECT_HAS(written(report, PMULAB_FORMAT_TABLE), "abcd        2");
	pmulab_report_free(report);
}

static size_t count_fields(const char *line)
{
	bool quoted = false;
	size_t fields = 1;

	for (; *line != '\n'; line++) {
		quoted ^= *line == '"';
		fields += *line == ',' && !quoted;
	}
	return quoted ? 0 : fields;
}

TEST(random_names_break_no_format)
{
	static const char tricky[] = "\",=\\\n\r\t\033|<%\xc2\x9b\xe2\x80\xae\xf4\x90\xff";
	unsigned int seed = 6;

	ASSERT_TRUE(enter_scratch());
	for (int round = 0; round < 300; round++) {
		struct pmulab_report *report = new_report("0"), *loaded;
		char name[12] = {}, *expected;

		for (int i = rand_r(&seed) % 11; i >= 0; i--)
			name[i] = rand_r(&seed) % 3 ? tricky[rand_r(&seed) % (sizeof(tricky) - 1)] :
						      1 + rand_r(&seed) % 255;
		add_row(report, name, 1, 2,
			(struct pmulab_cell){ 1, name, PMULAB_OUT_OF_RANGE, 0 });
		pmulab_report_set_fact(report, name, name);
		pmulab_report_add_note(report, "%s", name);

		for (unsigned int format = 0; format <= PMULAB_FORMAT_JSON; format++) {
			const char *text = written(report, format);

			ASSERT_EQ(NULL, strpbrk(text, "\033\r\t\xff"));
			ASSERT_EQ(NULL, strstr(text, "\xc2\x9b"));
		}
		for (const char *line = written(report, PMULAB_FORMAT_CSV); *line;
		     line = strchr(line, '\n') + 1) {
			ASSERT_EQ(11U, count_fields(line));
		}

		write_file("report.json", written(report, PMULAB_FORMAT_JSON));
		loaded = pmulab_report_load("report.json");
		ASSERT_OPEN(loaded);
		expected = pmulab_escape(name, PMULAB_FORMAT_JSON);
		ASSERT_STREQ(expected, pmulab_report_cell(loaded, 0, "region")->text);
		free(expected);
		pmulab_report_free(loaded);
		pmulab_report_free(report);
	}
	remove_scratch();
}

TEST(digits_are_grouped)
{
	char text[PMULAB_NUMBER_SIZE];

	EXPECT_STREQ("18,446,744,073,709,551,615", pmulab_group_digits(UINT64_MAX, 0, text));
	EXPECT_STREQ("-1,000.00", pmulab_group_digits(-999.999, 2, text));
	EXPECT_STREQ("0.0", pmulab_group_digits(-0.01, 1, text));
	EXPECT_STREQ("1e+300", pmulab_group_digits(1e300, 2, text));
}

TEST(a_failure_sticks_and_a_full_disk_is_told)
{
	struct pmulab_report *report = new_report("0");
	FILE *full = fopen("/dev/full", "w");

	EXPECT_EQ(-ENOSPC, pmulab_report_write(report, full, PMULAB_FORMAT_JSON));
	fclose(full);
	EXPECT_EQ(-EINVAL, pmulab_report_add_column(report, pmulab_report_column(report, 1)));
	EXPECT_STREQ("two columns are named 'items'", written(report, PMULAB_FORMAT_TABLE));
	pmulab_report_free(report);
}

TEST_HARNESS_MAIN
