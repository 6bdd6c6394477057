/* SPDX-License-Identifier: MIT */
/* Facts about this machine that bear on its counts. */
#ifndef TOOLS_MACHINE_H
#define TOOLS_MACHINE_H

#include <pmulab/events.h>

#include "command.h"

#define MAX_CPUS 8192

struct cpu_list {
	unsigned int *cpus;
	unsigned int n;
};

struct cpu_list online_cpus(void);
/* A list such as "0,2-5", whose CPUs must be online. A mistake is fatal. */
struct cpu_list parse_cpus(const char *list);
/* The packages that these CPUs are in; with no CPUs, all packages */
struct cpu_list packages_of(const unsigned int *cpus, unsigned int n);
void print_cpus(FILE *out, const unsigned int *cpus, unsigned int n);

/* The catalog of this machine. Failing to open it is fatal. */
const struct pmulab_cpu *this_cpu(void);

/* The first line of a file in /proc or /sys, to be freed; or NULL */
char *read_setting(const char *path);
bool setting_has(const char *path, const char *text);

/* A field of the first CPU in /proc/cpuinfo, to be freed; or NULL */
char *read_cpuinfo(const char *field);

/* An object of the strings cpu, model, microcode, smt and governor */
json_t *describe_machine(void);

#endif
