// SPDX-License-Identifier: GPL-2.0
/* Seeded: random formulas against plain C, and damaged bundles against the sanitizers. */
#include "rig.h"

#define ROUNDS 3000

static unsigned int below(unsigned int n)
{
	return lrand48() % n;
}

/* Write a formula and return its value. Small whole numbers keep both sides exact. */
static double random_formula(FILE *out, int depth)
{
	static const char *const infixes[] = { "+", "-", "*", "<", ">", "&", "|" };
	unsigned int kind = depth ? below(11) : 10 + below(3);
	double a, b, c;

	if (kind >= 10) {
		a = kind == 10 ? below(4) : kind == 11 ? 5 : 7;
		fprintf(out, kind == 10 ? "%g" : kind == 11 ? "cycles" : "branch-misses", a);
		return a;
	}

	fputs(kind == 7 ? "min(" : kind == 8 ? "max(" : "(", out);
	a = random_formula(out, depth - 1);
	fputs(kind < 7 ? infixes[kind] : kind < 9 ? "," : " if ", out);
	b = random_formula(out, depth - 1);
	c = 0;
	if (kind == 9) {
		fputs(" else ", out);
		c = random_formula(out, depth - 1);
	}
	fputc(')', out);

	return (double[]){ a + b,  a - b,      a * b,	   a<b, a> b, a && b,
			   a || b, fmin(a, b), fmax(a, b), b ? a : c }[kind];
}

TEST(random_formulas_agree_with_c)
{
	srand48(1);
	for (int round = 0; round < ROUNDS; round++) {
		char text[4096];
		FILE *out = fmemopen(text, sizeof(text), "w");
		double expected;

		fputs("version 1\nevent cycles,branch-misses\nmetric x = ", out);
		expected = random_formula(out, 4);
		fclose(out);

		ASSERT_OPEN(open_text(round ? NULL : "icelakex", text));
		FEED({ CYCLES, 5 }, { RAW(0xc5, 0), 7 });
		ASSERT_TRUE(value_is(column("x"), PMULAB_OK, expected))
		TH_LOG("%s", text);
	}
}

static size_t damage(char *text, size_t size)
{
	static const char bytes[] = "()\"=#@\\/-,.\n\r \te0\x80\xff";
	size_t at = below(size), length = 1 + below(20);

	if (length > size - at)
		length = size - at;
	switch (below(3)) {
	case 0:
		text[at] = bytes[below(sizeof(bytes))];
		return size;
	case 1:
		memmove(text + at, text + at + length, size - at - length);
		return size - length;
	default:
		memmove(text + at + length, text + at, size - at);
		return size + length;
	}
}

TEST(damaged_bundles_open_or_say_why)
{
	unsigned int nr_shipped = 0, opened = 0;

	while (pmulab_shipped_bundle(nr_shipped, NULL, NULL))
		nr_shipped++;
	srand48(2);
	for (int round = 0; round < ROUNDS / 3; round++) {
		const char *original;
		char text[8192];
		size_t size;

		pmulab_shipped_bundle(below(nr_shipped), NULL, &original);
		size = stpcpy(text, original) - text;
		for (int i = below(3); i >= 0; i--)
			size = damage(text, size);

		if (!open_bytes(round ? NULL : "alderlake", text, size)) {
			ASSERT_TRUE(errno && *pmulab_error());
			continue;
		}
		opened++;
		for (unsigned int i = 0; i < rig.nr_events; i++)
			rig.totals[i] = (uint64_t)below(3) << below(64);
		ASSERT_OK(pmulab_bundle_evaluate(rig.bundle, &rig.sample, rig.values));
		for (unsigned int i = 0; i < rig.nr_columns; i++)
			ASSERT_EQ(pmulab_has_number(&rig.values[i]),
				  !!isfinite(rig.values[i].number));
	}
	EXPECT_GT(opened, 50U);
}

TEST_HARNESS_MAIN
