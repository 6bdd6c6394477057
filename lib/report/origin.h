/* SPDX-License-Identifier: MIT */
/* Where this process runs. */
#ifndef PMULAB_REPORT_ORIGIN_H
#define PMULAB_REPORT_ORIGIN_H

/* The digits of its MPI or Slurm rank, or NULL */
const char *pmulab_origin_rank(void);

#endif
