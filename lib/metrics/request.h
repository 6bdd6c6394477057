/* SPDX-License-Identifier: MIT */
#ifndef PMULAB_METRICS_REQUEST_H
#define PMULAB_METRICS_REQUEST_H

#include "tree.h"

/* pmulab_bundle_open() for a part of the top-down tree alone */
struct pmulab_bundle *pmulab_bundle_open_tree(const struct pmulab_request *request,
					      const struct tree_choice *choice);

#endif
