// SPDX-License-Identifier: GPL-2.0
/* Seeded damage to good input, for the sanitizers to judge. */
#include "targets.h"

#define MAX_SAMPLE 65536

static unsigned int below(unsigned int n)
{
	return lrand48() % n;
}

static size_t damage_text(char *text, size_t size)
{
	static const char bytes[] = "0189afxu,:=/@.{}[]()|*\"# \\\n\r\xc2\xff";
	size_t at = below(size), length = 1 + below(12);

	if (length >= size - at || below(2)) {
		text[at] = bytes[below(sizeof(bytes) - 1)];
		return size;
	}
	if (below(2)) {
		memmove(text + at, text + at + length, size - at - length);
		return size - length;
	}
	memmove(text + at + length, text + at, size - at);
	return size + length;
}

/* Most of a catalog is entries, so damage it in many places at once. */
static size_t damage_binary(char *bytes, size_t size)
{
	for (int i = 0; i < 8; i++)
		bytes[below(below(2) ? size : 600)] ^= 1 << below(8);
	return size;
}

/* Return whether the parser took some and refused others. */
static bool fuzz(bool (*feed)(const char *, size_t), size_t (*damage)(char *, size_t),
		 const char *sample, size_t sample_size, unsigned int rounds)
{
	static char bytes[MAX_SAMPLE + 64];
	unsigned int taken = 0;

	srand48(sample_size);
	for (unsigned int round = 0; round < rounds; round++) {
		size_t size = sample_size;

		memcpy(bytes, sample, size);
		for (int i = below(3); i >= 0; i--)
			size = damage(bytes, size);
		taken += feed(bytes, size);
	}
	return taken && taken < rounds;
}

static bool fuzz_file(bool (*feed)(const char *, size_t), size_t (*damage)(char *, size_t),
		      const char *path, unsigned int rounds)
{
	static char sample[MAX_SAMPLE];
	int fd = open(path, O_RDONLY);
	ssize_t size = read(fd, sample, sizeof(sample));

	close(fd);
	return size > 0 && feed(sample, size) && fuzz(feed, damage, sample, size, rounds);
}

TEST(names_and_lists)
{
	static const char *const lists[] = {
		"cpu/event=0xb7,umask=1,cmask=2,inv,offcore_rsp=0x10001/uk",
		"nhm::OFFCORE_RESPONSE_0:DMND_RFO:LOCAL_DRAM:c=1:i:u",
		"L2_LD:M:E:0x1",
		"{r1c4:e1,cpu_atom@cycles,c=1@}:k # both",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		EXPECT_TRUE(fuzz(feed_list, damage_text, lists[i], strlen(lists[i]), 250));
}

TEST(vendors_tables)
{
	EXPECT_TRUE(fuzz_file(feed_json, damage_text,
			      "selftests/events/tables/linux/newlake/pipeline.json", 1000));
	EXPECT_TRUE(fuzz_file(feed_json, damage_text,
			      "selftests/events/tables/intel/NWL/events/twolake_small_core.json",
			      1000));
}

TEST(mapfiles)
{
	EXPECT_TRUE(fuzz_file(feed_mapfile, damage_text,
			      "selftests/events/tables/linux/mapfile.csv", 200));
	EXPECT_TRUE(fuzz_file(feed_mapfile, damage_text,
			      "selftests/events/tables/intel/mapfile.csv", 200));
}

TEST(catalogs)
{
	EXPECT_TRUE(fuzz_file(feed_catalog, damage_binary, STORED_CATALOG, 500));
}

TEST_HARNESS_MAIN
