// SPDX-License-Identifier: GPL-2.0
/* Run the rows that the arguments name, and print the table. See docs/performance.md. */
#include <err.h>
#include <fnmatch.h>
#include <pmulab.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

#include "cpus.h"
#include "machine.h"
#include "peer.h"
#include "row.h"
#include "settings.h"
#include "vm/model.h"

#define MAX_ROWS 200
#define SKIPPED 4
#define LAYOUT "%-22s %11s %-13s %-13s %11s %-14s %8s  %s\n"

static const struct row *const sections[] = {
	read_rows, control_rows, switch_rows, open_rows,
	name_rows, region_rows,	 table_rows,  command_rows,
};

/* What a side's process hands back */
static struct outcome {
	bool measured;
	struct cost cost;
	char excuse[80];
} * shared;

static unsigned int nr_missed, nr_failed;

noreturn void skip(const char *why)
{
	snprintf(shared->excuse, sizeof(shared->excuse), "%s", why);
	_exit(SKIPPED);
}

void set_module_loaded(bool loaded)
{
	if (metering_cycles())
		return;
	if (loaded && module_load(""))
		errx(1, "the module does not load again");
	/* An earlier side's process may still be letting go of it. */
	for (int tries = 0; !loaded && module_unload(); tries++) {
		if (tries == 100)
			errx(1, "the module does not unload");
		usleep(100 * 1000);
	}
}

/* It takes a counter from perf and lengthens its switches, so most rows do without. */
static void set_watchdog(bool on)
{
	long now = setting_get(SETTING_WATCHDOG);

	if (on && now != 1 && (!model_present() || setting_set(SETTING_WATCHDOG, 1)))
		skip("the watchdog is off");
	if (!on && now == 1 && setting_set(SETTING_WATCHDOG, 0))
		errx(1, "cannot turn the NMI watchdog off: run this as root");
}

static struct outcome run_side(const struct row *row, side *measure, unsigned int n)
{
	pid_t pid;
	int status;

	*shared = (struct outcome){ .excuse = "FAILED" };
	fflush(stdout);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		signal(SIGINT, SIG_DFL);
		if (row->flags & EMULATED && metering_cycles())
			skip("needs the emulator");
		set_watchdog(row->flags & WATCHDOG);
		pin(0);
		shared->cost = measure(n);
		shared->measured = true;
		_exit(0);
	}

	status = reap(pid);
	if (status == 128 + SIGINT)
		exit(status);
	if (status && status != SKIPPED)
		nr_failed++;
	return *shared;
}

static double figure(const struct row *row, const struct outcome *outcome)
{
	return outcome->cost.of[row->flags & MEMORY ? BYTES : WORK];
}

struct cells {
	char figure[PMULAB_NUMBER_SIZE];
	char beside[64];
};

static struct cells describe(const struct row *row, const struct outcome *outcome)
{
	const double *of = outcome->cost.of;
	struct cells cells = {};

	if (!outcome->measured)
		return cells;
	pmulab_group_digits(figure(row, outcome), 0, cells.figure);
	if (row->flags & MEMORY)
		strcpy(cells.beside, "bytes");
	else if (!metering_cycles())
		snprintf(cells.beside, sizeof(cells.beside), "%.0f/%.0f/%.0f/%.0f", of[WRMSR],
			 of[RDMSR], of[RDPMC], of[SYSCALLS]);
	return cells;
}

/* Targets are in instructions and bytes, so cycles are not judged. */
static void judge(const struct row *row, const struct outcome *ours, double ratio, FILE *verdict)
{
	bool met = true;

	if (metering_cycles())
		return;
	if (row->times_cheaper && ratio) {
		fprintf(verdict, "%gx ", row->times_cheaper);
		met &= ratio >= row->times_cheaper;
	}
	if (row->at_most) {
		fprintf(verdict, "%g ", row->at_most);
		met &= figure(row, ours) <= row->at_most;
	}
	if (row->max_wrmsr) {
		fprintf(verdict, "%g wrmsr ", row->max_wrmsr);
		met &= ours->cost.of[WRMSR] <= row->max_wrmsr;
	}
	if (ftell(verdict))
		fputs(met ? "met" : "MISSED", verdict);
	nr_missed += !met;
}

static void compare(const struct row *row, const struct outcome *ours, const struct outcome *peer)
{
	struct cells left = describe(row, ours), right = describe(row, peer);
	char ratio_text[32] = "", verdict[128] = "";
	FILE *stream = fmemopen(verdict, sizeof(verdict), "w");
	double ratio = 0;

	if (!stream)
		err(1, "fmemopen");
	if (peer->measured && figure(row, ours) > 0) {
		ratio = figure(row, peer) / figure(row, ours);
		snprintf(ratio_text, sizeof(ratio_text), "%.2fx", ratio);
	}
	judge(row, ours, ratio, stream);
	if (row->peer && !peer->measured)
		fprintf(stream, " (%s)", peer->excuse);
	fclose(stream);

	printf(LAYOUT, row->name, left.figure, left.beside, row->peer_name ?: "", right.figure,
	       right.beside, ratio_text, verdict);
}

static struct outcome run_peer(const struct row *row)
{
	return run_side(row, row->peer, row->peer_n ?: row->n);
}

static void run_row(const struct row *row, struct outcome peer)
{
	struct outcome ours = run_side(row, row->ours, row->n);
	struct row memory = *row;

	if (!ours.measured) {
		printf("%-22s (%s)\n", row->name, ours.excuse);
		return;
	}
	if (row->flags & OWN_PEER)
		peer = run_peer(row);
	compare(row, &ours, &peer);

	memory.name = "";
	memory.flags |= MEMORY;
	if (row->flags & OWN_PEER)
		compare(&memory, &ours, &peer);
}

static bool is_named(const struct row *row, char **patterns)
{
	for (char **pattern = patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, row->name, FNM_LEADING_DIR))
			return true;
	return !*patterns;
}

static void print_heading(const char *build)
{
	const char *beside = metering_cycles() ? "" : "w/r/p/s";

	if (build)
		printf("\n%s:\n", build);
	else if (metering_cycles())
		puts("Cycles of the time-stamp counter.\n");
	else
		puts("Emulated instructions, user plus kernel, with wrmsr/rdmsr/rdpmc/system calls.\n");
	printf(LAYOUT, "path", "pmulab", beside, "peer", "", beside, "ratio", "target");
}

/* usage: bench [--as BUILD] [PATTERN...]; with --as, only the rows that a build can change */
int main(int argc, char **argv)
{
	const char *build = argc > 2 && !strcmp(argv[1], "--as") ? argv[2] : NULL;
	char **patterns = argv + (build ? 3 : 1);
	static struct outcome peers[MAX_ROWS];
	const struct row *rows[MAX_ROWS];
	unsigned int nr_rows = 0;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (shared == MAP_FAILED)
		err(1, "mmap");
	/* Ctrl-C ends the side's process; this one must live to restore the watchdog. */
	signal(SIGINT, SIG_IGN);
	/* Where its memory lands changes the cost of a program by more than counting does. */
	personality(ADDR_NO_RANDOMIZE);

	for (size_t i = 0; i < sizeof(sections) / sizeof(*sections); i++)
		for (const struct row *row = sections[i]; row->name; row++)
			if (is_named(row, patterns) && (!build || row->flags & COMPILED))
				rows[nr_rows++] = row;
	if (!nr_rows && !build)
		errx(2, "no such row; docs/performance.md lists them");
	if (!nr_rows)
		return 0;
	print_heading(build);

	/* The peers go first, and do not pay for the module's probes. */
	set_module_loaded(false);
	for (unsigned int i = 0; i < nr_rows; i++)
		if (rows[i]->peer && !(rows[i]->flags & OWN_PEER))
			peers[i] = run_peer(rows[i]);
	set_module_loaded(true);

	for (unsigned int i = 0; i < nr_rows; i++)
		run_row(rows[i], peers[i]);
	printf("Rows: %u. Targets missed: %u. Failures: %u.\n", nr_rows, nr_missed, nr_failed);
	return nr_failed != 0;
}
