/* SPDX-License-Identifier: GPL-2.0 */
/* What the module must hand back: the NMI watchdog, the registers, and itself. */
#ifndef SELFTESTS_LIB_MACHINE_H
#define SELFTESTS_LIB_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/* The sysctl is 1 and, as far as the model can show, each CPU counts cycles for it. */
bool watchdog_runs(void);

/*
 * Whether an NMI comes once a period of cycles has passed: on silicon, after up
 * to 20 s of spinning. The kernel takes ten calls in four seconds for a lockup,
 * so check with watchdog_runs() as a rule.
 */
bool watchdog_fires(void);

#define NR_CONTROL_REGISTERS 16

/* The control registers of the first two CPUs, as the model shows them; zero elsewhere */
struct registers {
	uint64_t value[2][NR_CONTROL_REGISTERS];
};

struct registers registers_now(void);

/* It prints those that differ. */
bool registers_are(const struct registers *expected);

/* Load the file that PMULAB_MODULE names, or unload it; 0 or -errno. */
int module_load(const char *parameters);
int module_unload(void);
bool module_is_loaded(void);

/* Whether it unloads, leaves nothing for kmemleak if the kernel has that, and loads again */
bool module_leaks_nothing(void);

/* Under "make soak" */
bool soaking(void);

#endif
