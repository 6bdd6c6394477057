// SPDX-License-Identifier: GPL-2.0
/* Bundle files: as editors save them, with mistakes, and past the limits. */
#include <fcntl.h>

#include "rig.h"

#define SAMPLE "selftests/metrics/version-1.bundle"

static char text[1 << 18];

static size_t read_sample(char *buffer, size_t size)
{
	int fd = open(SAMPLE, O_RDONLY);
	ssize_t length = read(fd, buffer, size - 1);

	if (length <= 0)
		abort();
	close(fd);
	buffer[length] = '\0';
	return length;
}

static void check_sample(struct __test_metadata *_metadata)
{
	FEED({ INSTRUCTIONS, 400 }, { CYCLES, 1000 }, { RAW(0xc4, 0), 2000000 },
	     { RAW(0xc4, 0x20), 500000 });
	ASSERT_EQ(6U, rig.nr_columns);
	EXPECT_STREQ("A sample with every kind of line", pmulab_bundle_about(rig.bundle));
	EXPECT_VALUE("cycles", 1000);
	EXPECT_VALUE("rate", 4);
	EXPECT_STREQ("M/s", rig.values[2].unit);
	EXPECT_VALUE("taken_share", 25);
	EXPECT_STREQ("Taken # of branches", rig.columns[3].heading);
	EXPECT_VALUE("cpi", 2.5);
	EXPECT_FLAGGED("exotic", PMULAB_NOT_SUPPORTED, NAN);
	EXPECT_NE(NULL, strstr(rig.values[5].reason, "NO_SUCH.EVENT"));
}

TEST(version_1_opens_by_path_and_by_name)
{
	ASSERT_OPEN(OPEN("icelakex", .bundle = SAMPLE));
	check_sample(_metadata);

	EXPECT_FALSE(OPEN(NULL, .bundle = "version-1"));
	setenv("PMULAB_BUNDLE_PATH", "/nowhere::selftests/metrics", 1);
	ASSERT_OPEN(OPEN(NULL, .bundle = "version-1"));
	check_sample(_metadata);
	EXPECT_TRUE(OPEN(NULL, .bundle = "Inst_And_Clock"));
}

TEST(it_reads_the_same_however_it_was_saved)
{
	static const struct {
		const char *prefix;
		char from;
		const char *to;
	} edits[] = {
		{ "\ufeff", '\n', "\r\n" }, { "", '\n', "\r" },	   { "\n\n", '\n', " \t\n\n  " },
		{ "", ' ', "\u00a0" },	    { "", '"', "\u201d" }, { "", '*', "\u00d7" },
		{ "", '\t', "" },	    { "", '=', "\t=\t" },
	};
	char sample[1024];
	size_t length = read_sample(sample, sizeof(sample));

	for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
		char *out = stpcpy(text, edits[i].prefix);

		for (const char *c = sample; *c; c++)
			out = *c == edits[i].from ? stpcpy(out, edits[i].to) : mempcpy(out, c, 1);
		ASSERT_OPEN(open_bytes("icelakex", text, out - text));
		check_sample(_metadata);
	}

	ASSERT_OPEN(open_bytes(NULL, sample, length - 1));
	check_sample(_metadata);
}

TEST(a_mistake_gets_its_file_line_and_cause)
{
	static const char *const mistakes[][2] = {
		{ "metric x = cycles /\n\n instrutions", ":4: " },
		{ "let y = instrutions\nmetric x = y", ":2: " },
		{ "metric x = instrutions", "instructions" },
		{ "metric x = branch-mises", "branch-mises" },
		{ "event cycles\nevent instrutions", ":3: " },
		{ "metric x = y\nlet y = (cycles", ":3: expected an operator or \")\"" },
		{ "metric x = cycles\nor cycles +", ":3: expected a number, a name" },
		{ "event cycles\nlet unused = 1 2", ":3: expected an operator, but found \"2\"" },
		{ "metric x = cycles * 1,000", ":2: expected an operator, but found \",000\"" },
		{ "metric x = cycles * 1.2.3", ":2: expected a number" },
		{ "metric x = cycles * 1e999", ":2: expected a number" },
		{ "metric x = cycles \u00f7 2", "not ASCII" },
		{ "metric x = cycles if 1", ":2: expected an operator or \"else\"" },
		{ "metric x = sqrt(cycles)", ":2: no function \"sqrt\"" },
		{ "metric x = min(cycles)", ":2: expected \",\"" },
		{ "metric x = cycles / #packets", ":2: no literal #packets" },
		{ "metric x = ", ":2: expected a number, a name or \"(\", but the formula ends" },
		{ "metric x cycles", ":2: expected \"=\"" },
		{ "metric x \"Heading = cycles", ":2: the heading has no closing quote" },
		{ "metric 2x = cycles", ":2: expected a name" },
		{ "let x = 1\nmetric X = cycles", ":3: X is already defined on line 2" },
		{ "event cycles\nor branches", ":3: \"or\" must follow a formula" },
		{ "\nx = cycles", ":3: a line begins with" },
		{ "version 1", ":2: a bundle begins with one line" },
		{ "topdown deep", ":2: expected a level" },
		{ "topdown 7", ":2: top-down has levels 1 to 6" },
		{ "topdown\ntopdown", ":3: a bundle has one topdown line" },
		{ "metric x = x + cycles", ":2: x is defined in terms of itself" },
		{ "metric x = a\nlet a = b\nlet b = 2 * x", ":4: x is defined in terms of itself" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		sprintf(text, "version 1\n%s\n", mistakes[i][0]);
		EXPECT_FALSE(open_text("icelakex", text));
		EXPECT_MESSAGE(mistakes[i][1]);
		EXPECT_EQ(0, strncmp(pmulab_error(), "/proc/self/fd/", 14));
		EXPECT_EQ(NULL, strstr(pmulab_error() + 1, "/proc/self/fd/"));
	}
}

TEST(other_files_are_refused)
{
	EXPECT_FALSE(open_text("icelakex", "version 2\nevent cycles\n"));
	EXPECT_MESSAGE(":1: this release reads version 1");
	EXPECT_FALSE(open_text(NULL, "event cycles\n"));
	EXPECT_MESSAGE("version 1");
	EXPECT_FALSE(open_text(NULL, "# nothing\n"));
	EXPECT_MESSAGE("empty");
	EXPECT_FALSE(open_bytes(NULL, "version 1\nevent cycles\n\0\0", 25));
	EXPECT_MESSAGE("not text");
	EXPECT_FALSE(open_bytes(NULL, "\xff\xfev\0e\0", 6));
	EXPECT_MESSAGE("save it as UTF-8");
	EXPECT_FALSE(OPEN(NULL, .bundle = "selftests/"));
	EXPECT_EQ(EISDIR, errno);
	EXPECT_FALSE(OPEN(NULL, .bundle = "absent.bundle"));
	EXPECT_MESSAGE("absent.bundle: No such file");
	EXPECT_FALSE(OPEN(NULL, .bundle = "/dev/zero"));
}

/* A bundle of @head, then @n times @format with i and i + 1, then @tail */
static bool open_repeated(const char *head, const char *format, int n, const char *tail)
{
	char *out = stpcpy(stpcpy(text, "version 1\n"), head);

	for (int i = 0; i < n; i++)
		out += sprintf(out, format, i, i + 1, i + 1);
	strcpy(out, tail);
	return open_text("icelakex", text);
}

TEST(absurd_input_is_refused)
{
	EXPECT_FALSE(open_repeated("metric x = ", "(", 60000, "cycles"));
	EXPECT_MESSAGE("nested more than 100");
	EXPECT_FALSE(open_repeated("metric x = ", "1 if 0 else ", 5000, "cycles"));
	EXPECT_MESSAGE("nested more than 100");
	EXPECT_FALSE(open_repeated("", "metric a%d = a%d\n", 1000, ""));
	EXPECT_MESSAGE("nested more than 100");
	EXPECT_FALSE(open_repeated("metric x = cycles", "+1", 30000, ""));
	EXPECT_MESSAGE("more than 1000 operations");
	EXPECT_FALSE(open_repeated("metric x = ", "a", 60000, ""));
	EXPECT_MESSAGE("more than 255 characters");
	EXPECT_FALSE(open_repeated("", "let a%d = 1\n", 1024, ""));
	EXPECT_MESSAGE("at most 1024 statements");
	EXPECT_FALSE(open_repeated("", "\n", 65536, ""));
	EXPECT_MESSAGE("at most 65536 bytes");
	EXPECT_FALSE(open_repeated("metric x = 1", "+x%d", 9000, ""));
	EXPECT_EQ(E2BIG, errno);
}

TEST(doubling_definitions_do_not_blow_up)
{
	ASSERT_OPEN(open_repeated("metric x = a0\n", "let a%d = a%d + a%d\n", 60,
				  "let a60 = cycles\n"));
	FEED({ CYCLES, 3 });
	EXPECT_EQ(3ULL << 60, rig.values[0].count);
}

TEST_HARNESS_MAIN
