/* SPDX-License-Identifier: MIT */
/* All of libpmulab, for C99 and C++. */
#ifndef PMULAB_H
#define PMULAB_H

#include <pmulab/bundle.h>
#include <pmulab/core.h>
#include <pmulab/events.h>
#include <pmulab/open.h>
#include <pmulab/passes.h>
#include <pmulab/plan.h>
#include <pmulab/region.h>
#include <pmulab/report.h>
#include <pmulab/snippet.h>
#include <pmulab/topdown.h>
#include <pmulab/value.h>

#endif /* PMULAB_H */
