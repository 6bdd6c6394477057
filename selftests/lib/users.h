/* SPDX-License-Identifier: GPL-2.0 */
/* Other users. These need root, and end the test where they fail. */
#ifndef SELFTESTS_LIB_USERS_H
#define SELFTESTS_LIB_USERS_H

#include <sys/types.h>

/* Ids that no account is likely to have */
#define FIRST_USER 60901
#define SECOND_USER 60902
#define LAB_GROUP 60900

/* Become that user for good, in LAB_GROUP and with no capability. */
void become_user(uid_t user);

/* The same, but keep one capability. */
void become_user_with(uid_t user, int capability);

/* Give this process, which must have one thread, mounts that only it and its children see. */
void unshare_mounts(void);

/* Open the device to LAB_GROUP as the udev rule does, but in such private mounts. */
void delegate_device(void);

#endif
