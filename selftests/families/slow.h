/* SPDX-License-Identifier: GPL-2.0 */
/* Tests that a busy machine can make outlast the harness's 30 seconds */
#ifndef SELFTESTS_FAMILIES_SLOW_H
#define SELFTESTS_FAMILIES_SLOW_H

#include "testing.h"

#define SLOW_TEST(name) TEST_F_TIMEOUT(slow, name, 280)

FIXTURE(slow){};

FIXTURE_SETUP(slow)
{
}

FIXTURE_TEARDOWN(slow)
{
}

#endif
