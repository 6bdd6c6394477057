/* SPDX-License-Identifier: GPL-2.0 */
/* A row of the benchmark: one path, as pmulab and as a peer take it. */
#ifndef SELFTESTS_BENCH_ROW_H
#define SELFTESTS_BENCH_ROW_H

#include <stdnoreturn.h>

#include "meter.h"

/* The events of a row that names no number */
#define USUAL_EVENTS 4

/* Each call has a process to itself, pinned to one CPU, so it need not tidy up. */
typedef struct cost side(unsigned int n);

#define COMPILED 0x1 /* it depends on the caller's compiler, and on how that links */
#define EMULATED 0x2 /* only the emulator can resolve it */
#define MEMORY 0x4 /* compare bytes */
#define WATCHDOG 0x8 /* with the NMI watchdog on; keep it short, as --icount cannot take its NMI */
#define OWN_PEER 0x10 /* the peer is pmulab too; a second line compares bytes */

struct row {
	const char *name;
	side *ours;
	unsigned int n;
	const char *peer_name;
	side *peer;
	unsigned int peer_n; /* if not @n */
	unsigned int flags;

	/* Targets, each 0 for none */
	double times_cheaper;
	double at_most;
	double max_wrmsr;
};

/* A row whose peer is itself at a tenth of the size. Its costs are per item, in work and bytes. */
#define TENFOLD(name, function, n)                                                     \
	{                                                                              \
		"tenfold/" name, function, n, "a tenth", function, (n) / 10, OWN_PEER, \
			.times_cheaper = 0.9                                           \
	}

/* Each ends with an empty row. */
extern const struct row read_rows[], control_rows[], switch_rows[], open_rows[], name_rows[];
extern const struct row region_rows[], command_rows[], table_rows[];

/* End a side that this machine cannot run. That is no failure. */
noreturn void skip(const char *why);

/* Only in a guest: a real machine's module may have been given parameters. */
void set_module_loaded(bool loaded);

#endif
