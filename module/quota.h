/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMULAB_QUOTA_H
#define PMULAB_QUOTA_H

#include <linux/uidgid.h>

int pmulab_quota_charge(kuid_t uid);
void pmulab_quota_refund(kuid_t uid);

#endif
