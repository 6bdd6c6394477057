// SPDX-License-Identifier: GPL-2.0
/* The numbers that programs have compiled in. They are the same for 32 and 64 bits. */
#include <linux/pmulab.h>
#include <stddef.h>

#include "kselftest_harness.h"

#define EXPECT_AT(offset, type, member) EXPECT_EQ(offset, offsetof(struct type, member))

TEST(commands)
{
	EXPECT_EQ(0xb900, PMULAB_GET_CAPS);
	EXPECT_EQ(0xb901, PMULAB_PROGRAM);
	EXPECT_EQ(0xb902, PMULAB_START);
	EXPECT_EQ(0xb903, PMULAB_STOP);
	EXPECT_EQ(0xb904, PMULAB_SELECT);
	EXPECT_EQ(0xb905, PMULAB_RESET);
	EXPECT_EQ(0x8018b906, PMULAB_READ(3));
	EXPECT_EQ(0xb907, PMULAB_READ_DETAIL);
	EXPECT_EQ(0xb908, PMULAB_END);
}

TEST(caps)
{
	EXPECT_EQ(24, sizeof(struct pmulab_core_caps));
	EXPECT_AT(8, pmulab_core_caps, config_mask);
	EXPECT_AT(16, pmulab_core_caps, general_width);
	EXPECT_EQ(144, sizeof(struct pmulab_caps));
	EXPECT_AT(16, pmulab_caps, family);
	EXPECT_AT(40, pmulab_caps, busy);
	EXPECT_AT(48, pmulab_caps, core);
}

TEST(program)
{
	EXPECT_EQ(24, sizeof(struct pmulab_event_form));
	EXPECT_AT(8, pmulab_event_form, extra);
	EXPECT_AT(16, pmulab_event_form, extra_register);
	EXPECT_EQ(104, sizeof(struct pmulab_event));
	EXPECT_AT(5, pmulab_event, counter);
	EXPECT_AT(8, pmulab_event, form);
	EXPECT_EQ(48, sizeof(struct pmulab_refusal));
	EXPECT_AT(8, pmulab_refusal, busy);
	EXPECT_AT(32, pmulab_refusal, holder_name);
	EXPECT_EQ(88, sizeof(struct pmulab_program));
	EXPECT_AT(24, pmulab_program, events);
	EXPECT_AT(32, pmulab_program, cookie);
	EXPECT_AT(40, pmulab_program, refusal);
}

TEST(reads)
{
	EXPECT_EQ(1080, sizeof(struct pmulab_detail));
	EXPECT_AT(24, pmulab_detail, time_ns);
	EXPECT_AT(56, pmulab_detail, total);
}

/* A change here needs a new PMULAB_PAGE_VERSION. */
TEST(page)
{
	EXPECT_EQ(1, PMULAB_PAGE_VERSION);
	EXPECT_EQ(16, sizeof(struct pmulab_page_event));
	EXPECT_AT(8, pmulab_page_event, index);
	EXPECT_AT(12, pmulab_page_event, bits);
	EXPECT_EQ(536, sizeof(struct pmulab_page));
	EXPECT_AT(4, pmulab_page, sequence);
	EXPECT_AT(8, pmulab_page, blocked);
	EXPECT_AT(12, pmulab_page, metrics);
	EXPECT_AT(16, pmulab_page, cookie);
	EXPECT_AT(24, pmulab_page, event);
}

TEST_HARNESS_MAIN
