// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>

#include "bounds.h"
#include "device.h"
#include "loop.h"

#define BASELINE_RUNS 3

/* One copy of the code serves every length, so only the loop differs between runs. */
static __attribute__((noinline, noclone)) int bracket(loop_reader *reader, void *source,
						      unsigned long iterations, uint64_t *counts,
						      unsigned int n)
{
	uint64_t before[PMULAB_MAX_EVENTS];
	int err;

	do {
		err = reader(source, before, n);
		if (!err) {
			loop_run(iterations);
			err = reader(source, counts, n);
		}
	} while (err == -EAGAIN);

	for (unsigned int i = 0; !err && i < n; i++)
		counts[i] -= before[i];
	return err;
}

int loop_measure_with(loop_reader *reader, void *source, unsigned long iterations, uint64_t *counts,
		      unsigned int n)
{
	uint64_t least[PMULAB_MAX_EVENTS];
	int err;

	for (int run = 0; run < BASELINE_RUNS; run++) {
		err = bracket(reader, source, 1, counts, n);
		if (err)
			return err;
		for (unsigned int i = 0; i < n; i++)
			if (!run || counts[i] < least[i])
				least[i] = counts[i];
	}

	err = bracket(reader, source, iterations + 1, counts, n);
	for (unsigned int i = 0; !err && i < n; i++)
		counts[i] -= least[i];
	return err;
}

/* A read with rdpmc that a switch interrupts starts again, and so runs more instructions. */
static int read_undisturbed(void *source, uint64_t *totals, unsigned int n)
{
	const struct pmulab_page *page = pmulab_page_of(source);
	uint32_t sequence = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
	int err = pmulab_read(source, totals, n);

	if (!err && __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE) != sequence)
		return -EAGAIN;
	return err;
}

static int read_handle(void *source, uint64_t *totals, unsigned int n)
{
	return pmulab_read(source, totals, n);
}

static int read_fd(void *source, uint64_t *totals, unsigned int n)
{
	return device_read(*(int *)source, totals, n);
}

int loop_measure(struct pmulab *p, unsigned long iterations, uint64_t *counts, unsigned int n)
{
	return loop_measure_with(pmulab_direct(p) ? read_undisturbed : read_handle, p, iterations,
				 counts, n);
}

int loop_measure_fd(int fd, unsigned long iterations, uint64_t *counts, unsigned int n)
{
	return loop_measure_with(read_fd, &fd, iterations, counts, n);
}

void loop_events(struct pmulab_encoding events[2], uint32_t modes)
{
	events[0] = raw_encoding("instructions", CONFIG_INSTRUCTIONS, PMULAB_GENERAL_MASK, modes);
	events[1] = raw_encoding("branches", config_branches(), PMULAB_GENERAL_MASK, modes);
}

struct pmulab *loop_open(const struct pmulab_options *options)
{
	struct pmulab_encoding events[2];

	loop_events(events, PMULAB_USER);
	return pmulab_open_raw(events, 2, options);
}

bool loop_is_exact(struct pmulab *p, unsigned long iterations)
{
	uint64_t counts[2];

	if (loop_measure(p, iterations, counts, 2)) {
		fprintf(stderr, "# %s\n", pmulab_error());
		return false;
	}
	return count_matches(2ULL * iterations, counts[0]) && count_matches(iterations, counts[1]);
}
