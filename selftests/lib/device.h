/* SPDX-License-Identifier: GPL-2.0 */
/* Raw events, and the device through plain ioctl. Calls return -errno on failure. */
#ifndef SELFTESTS_LIB_DEVICE_H
#define SELFTESTS_LIB_DEVICE_H

#include <pmulab/core.h>
#include <stdbool.h>

#define CONFIG_INSTRUCTIONS 0xc0

bool cpu_is_amd(void);
uint64_t config_branches(void);

/* An event for pmulab_open_raw() that is the same on every core type */
struct pmulab_encoding raw_encoding(const char *name, uint64_t config, uint64_t counters,
				    uint32_t flags);

/* The same for PMULAB_PROGRAM, in set 0 */
struct pmulab_event device_event(unsigned int counter, uint64_t config, uint32_t flags);

int device_open(void);
int device_ioctl(int fd, unsigned long command, unsigned long argument);
int device_call(int fd, unsigned long command, void *argument);

/* What a thread scope is offered; the test ends if the module does not say. */
struct pmulab_caps device_caps(void);

/* The counters that every core type has and that a thread scope could take now */
uint64_t device_free_counters(void);

/* The argument of PMULAB_PROGRAM, with no target and no flags */
struct pmulab_program device_request(unsigned int scope, const struct pmulab_event *events,
				     unsigned int n);

/* Open and program a context. Returns its descriptor. */
int device_start(struct pmulab_program *request);

/* Instructions and branches in user mode, on the two highest free general counters */
void device_loop_events(struct pmulab_event events[2]);

/* A context with those two events. Returns its descriptor. */
int device_start_loop(unsigned int scope, unsigned int target);

int device_read(int fd, uint64_t *totals, unsigned int n);
int device_detail(int fd, unsigned int set, struct pmulab_detail *detail);

/* The page, or NULL */
const struct pmulab_page *device_map(int fd);
void device_unmap(const struct pmulab_page *page);

/* Run rdpmc, and return false if it raises a signal. One thread at a time. */
bool try_rdpmc(uint32_t index, uint64_t *value);
bool may_rdpmc(void);

#endif
