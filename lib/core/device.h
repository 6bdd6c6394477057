/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_CORE_DEVICE_H
#define PMULAB_CORE_DEVICE_H

#include <pmulab/core.h>

/* Returns a descriptor or -errno. */
int pmulab_open_device(void);

int pmulab_query_device(int fd, const struct pmulab_options *options, struct pmulab_caps *caps,
			struct pmulab_pool *pool);

/* Explain why PMULAB_PROGRAM failed with @code, and return its negative. */
int pmulab_fail_refused(int code, const struct pmulab_program *program, const char *event);

#endif
