// SPDX-License-Identifier: MIT
/* What a few lines of C cost: two ways to count the bits of a word. */
#include <err.h>
#include <pmulab.h>

int main(void)
{
	struct pmulab_snippets *s = pmulab_snippets_open("instructions,branches,cycles", NULL);
	struct pmulab_report *report;
	uint32_t word = 0x0f0f1234;

	if (!s)
		errx(1, "%s", pmulab_error());

	PMULAB_SNIPPET(s, "clear the lowest bit") {
		unsigned int bits = 0;

		pmulab_keep(word);
		for (uint32_t rest = word; rest; rest &= rest - 1)
			bits++;
		pmulab_keep(bits);
	}

	PMULAB_SNIPPET(s, "add in parallel") {
		uint32_t bits;

		pmulab_keep(word);
		bits = word - (word >> 1 & 0x55555555);
		bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
		bits = ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
		pmulab_keep(bits);
	}

	report = pmulab_snippets_report(s);
	if (!report || pmulab_report_write(report, stdout, PMULAB_FORMAT_TABLE))
		errx(1, "%s", pmulab_error());
	pmulab_report_free(report);
	pmulab_snippets_close(s);
	return 0;
}
