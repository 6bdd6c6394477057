// SPDX-License-Identifier: GPL-2.0
/* Prints the instructions of NOPs in snippets and regions. It is built in many ways. */
#include <err.h>
#include <pmulab.h>

#define NOPS(n) __asm__ __volatile__(".rept " #n "\n\tnop\n\t.endr")

static struct pmulab_region empty = PMULAB_REGION("empty");
static struct pmulab_region outer = PMULAB_REGION("outer");
static struct pmulab_region inner = PMULAB_REGION("inner");

static void print(const struct pmulab_report *report, const char *column, const char *name)
{
	if (!report)
		errx(1, "%s", pmulab_error());
	printf("%Lg ", pmulab_report_find(report, column, name, (char *)NULL)->value);
}

static void measure_snippets(void)
{
	struct pmulab_snippets *s = pmulab_snippets_open("instructions,cycles", NULL);
	struct pmulab_report *report;

	PMULAB_SNIPPET(s, "0") {
	}
	PMULAB_SNIPPET(s, "1")
		NOPS(1);
	PMULAB_SNIPPET(s, "20")
		NOPS(20);
	PMULAB_SNIPPET(s, "1000")
		NOPS(1000);

	report = pmulab_snippets_report(s);
	print(report, "instructions", "0");
	print(report, "instructions", "1");
	print(report, "instructions", "20");
	print(report, "instructions", "1000");
	pmulab_report_free(report);
	pmulab_snippets_close(s);
}

static void measure_regions(void)
{
	struct pmulab_region_options options = { NULL, "instructions", NULL, NULL, NULL };
	struct pmulab_report *report;

	if (pmulab_regions_start(&options))
		errx(1, "%s", pmulab_error());
	for (int i = 0; i < 100; i++) {
		pmulab_enter(&empty);
		pmulab_leave(&empty, 1);
		pmulab_enter(&outer);
		NOPS(20);
		pmulab_enter(&inner);
		NOPS(5);
		pmulab_leave(&inner, 1);
		pmulab_leave(&outer, 1);
	}

	report = pmulab_regions_report();
	print(report, "instructions median", "empty");
	print(report, "instructions median", "inner");
	print(report, "instructions median", "outer");
	pmulab_report_free(report);
}

int main(void)
{
	measure_snippets();
	measure_regions();
	return 0;
}
