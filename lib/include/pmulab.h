/* SPDX-License-Identifier: MIT */
/* All of libpmulab, for C99 and C++. */
#ifndef PMULAB_H
#define PMULAB_H

#include <pmulab/core.h>
#include <pmulab/plan.h>
#include <pmulab/events.h>

#endif /* PMULAB_H */
