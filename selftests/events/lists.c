// SPDX-License-Identifier: GPL-2.0
/* Lists of events, typed or saved in a file. */
#include "rig.h"

/* Whether the list splits into these names, with | between them and any group's number before. */
static bool splits(const char *list, const char *expected)
{
	struct pmulab_names *names = pmulab_split_events(list);
	char text[512], *end = text;

	if (!library_agreed(names))
		return false;
	for (unsigned int i = 0; i < names->n; i++)
		end += sprintf(end, "%s%.u%s", i ? "|" : "", names->group[i], names->name[i]);
	free(names);
	if (strcmp(text, expected))
		fprintf(stderr, "# split into %s\n", text);
	return !strcmp(text, expected);
}

static bool list_refused(const char *list, const char *words)
{
	struct pmulab_names *names = pmulab_split_events(list);
	bool failed = !names;

	free(names);
	return failed && message_has(words);
}

static const char *at_file(const void *bytes, size_t size)
{
	static char list[64];

	snprintf(list, sizeof(list), "@%s", file_of(bytes, size));
	return list;
}

#define AT_FILE(text) at_file(text, sizeof(text) - 1)

TEST(typed)
{
	EXPECT_TRUE(splits(" a , b:u,,c,", "a|b:u|c"));
	EXPECT_TRUE(splits("cpu/event=1,umask=2/k,cpu@a,cmask=1@,b",
			   "cpu/event=1,umask=2/k|cpu@a,cmask=1@|b"));
	EXPECT_TRUE(splits("{a,cpu/b,inv/}:k,c,{d}", "1a:k|1cpu/b,inv/:k|c|2d"));
	EXPECT_TRUE(
		splits("a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q", "a|b|c|d|e|f|g|h|i|j|k|l|m|n|o|p|q"));

	EXPECT_TRUE(list_refused(" , ", "empty"));
	EXPECT_TRUE(list_refused(NULL, "empty"));
	EXPECT_TRUE(list_refused("{a,{b}}", "nest"));
	EXPECT_TRUE(list_refused("{a,b", "no }"));
	EXPECT_TRUE(list_refused("a}", "no {"));
	EXPECT_TRUE(list_refused("{a}b", "must follow"));
}

TEST(files_as_people_save_them)
{
	static const char *const files[] = {
		"a\nb:u\ncpu/c,inv/\n",
		"a\r\nb:u\r\ncpu/c,inv/",
		"a\rb:u\rcpu/c,inv/\r",
		"\357\273\277a\nb:u\ncpu/c,inv/\n",
		"\n\n  a \t\n\xc2\xa0\n\tb:u\xc2\xa0\n\n cpu/c,inv/\n\n",
		"# mine, {all}\na # first\nb:u#second\n#x\ncpu/c,inv/ # \"third\"",
		"a,\nb:u, cpu/c,inv/,,\n",
		"\"a\"\n\"b:u\",\"cpu/c,inv/\"\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		EXPECT_TRUE(splits(at_file(files[i], strlen(files[i])), "a|b:u|cpu/c,inv/"));
}

TEST(a_file_stands_for_its_names)
{
	char list[128];

	snprintf(list, sizeof(list), "a,{%s}:k,d", AT_FILE("b\nc\n"));
	EXPECT_TRUE(splits(list, "a|1b:k|1c:k|d"));
}

TEST(bad_files_are_named)
{
	EXPECT_TRUE(list_refused("@/no/such/list", "/no/such/list: No such file"));
	EXPECT_TRUE(list_refused("@/", "directory"));
	EXPECT_TRUE(list_refused("@/dev/zero", "not text"));
	EXPECT_TRUE(list_refused(AT_FILE("\377\376a\0\n\0"), "UTF-16"));
	EXPECT_TRUE(list_refused(AT_FILE("# nothing\n"), "lists no events"));
	EXPECT_TRUE(list_refused(AT_FILE("a\n@other\n"), "cannot name another"));
}

TEST(limits)
{
	static char text[2 * PMULAB_MAX_NAMES + 2];
	struct pmulab_names *names;

	for (size_t i = 0; i < sizeof(text); i += 2)
		memcpy(text + i, "a\n", 2);
	EXPECT_TRUE(list_refused(at_file(text, sizeof(text)), "at most 65536"));
	names = pmulab_split_events(at_file(text, sizeof(text) - 2));
	ASSERT_OPEN(names);
	EXPECT_EQ((unsigned int)PMULAB_MAX_NAMES, names->n);
	free(names);

	memset(text, 'a', PMULAB_MAX_NAME + 1);
	EXPECT_TRUE(list_refused(at_file(text, PMULAB_MAX_NAME + 1), "longer than 255"));
}

TEST_HARNESS_MAIN
