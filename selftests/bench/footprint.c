// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "footprint.h"
#include "settings.h"

#define STEADY_BYTES 16384

/* Add up the numbers that follow a word in /proc/zoneinfo. */
static double pages_called(const char *wanted)
{
	FILE *file = fopen("/proc/zoneinfo", "re");
	char line[256], word[64];
	double sum = 0, pages;

	if (!file)
		err(1, "/proc/zoneinfo");
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%63s %lf", word, &pages) == 2 && !strcmp(word, wanted))
			sum += pages;
	fclose(file);
	return sum;
}

static double slab_objects(void)
{
	FILE *file = fopen("/proc/slabinfo", "re");
	double sum = 0, objects, size;
	char line[256];

	if (!file)
		err(1, "/proc/slabinfo");
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%*s %lf %*f %lf", &objects, &size) == 2)
			sum += objects * size;
	fclose(file);
	return sum;
}

/* Less a constant: all pages that are neither free nor a process's, with slabs by the object */
static double kernel_bytes(void)
{
	static const char *const others[] = {
		"nr_free_pages",       "count:",
		"nr_anon_pages",       "nr_file_pages",
		"nr_slab_reclaimable", "nr_slab_unreclaimable",
	};
	double pages = 0;

	if (write_text("/proc/sys/vm/stat_refresh", "1"))
		errx(1, "cannot refresh the kernel's statistics");
	for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
		pages -= pages_called(others[i]);
	return pages * getpagesize() + slab_objects();
}

static double steady_kernel_bytes(void)
{
	double before, now = kernel_bytes();

	do {
		before = now;
		usleep(500 * 1000);
		now = kernel_bytes();
	} while (fabs(now - before) > STEADY_BYTES);
	return now;
}

struct cost kernel_growth(operation *run, void *argument)
{
	double before = steady_kernel_bytes();

	if (run(argument))
		errx(1, "the weighed call failed");
	return (struct cost){ .of[BYTES] = steady_kernel_bytes() - before };
}
