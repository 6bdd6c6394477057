// SPDX-License-Identifier: GPL-2.0
/*
 * For a guest booted with CPU 1 isolated and tickless, where a SCHED_FIFO
 * thread spins without end, as a data plane does.
 */
#include <err.h>
#include <sched.h>

#include "testing.h"

#define ISOLATED_CPU 1

/* Without throttling, anything that waits for a turn on that CPU waits for ever. */
#define RT_RUNTIME "/proc/sys/kernel/sched_rt_runtime_us"

/* Far above what an open takes on a busy host, and below the fair server's rescue after 950 ms */
#define PROMPTLY_MS 700

FIXTURE(spinner)
{
	pthread_t thread;
	struct pmulab *claim, *own;
	bool counts, spinning, stop, wrong;
};

static void *spin(void *argument)
{
	FIXTURE_DATA(spinner) *self = argument;
	struct sched_param priority = { .sched_priority = 50 };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(ISOLATED_CPU, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) ||
	    sched_setscheduler(0, SCHED_FIFO, &priority))
		abort();
	if (self->counts)
		self->own = loop_open(NULL);
	while (!__atomic_load_n(&self->stop, __ATOMIC_RELAXED)) {
		if (self->own)
			self->wrong |= !loop_is_exact(self->own, LOOP_ITERATIONS);
		else
			loop_run(LOOP_ITERATIONS);
		__atomic_store_n(&self->spinning, true, __ATOMIC_RELEASE);
	}
	return NULL;
}

static bool start(FIXTURE_DATA(spinner) * self, bool counts)
{
	self->counts = counts;
	return !pthread_create(&self->thread, NULL, spin, self) &&
	       eventually(__atomic_load_n(&self->spinning, __ATOMIC_ACQUIRE));
}

FIXTURE_SETUP(spinner)
{
	struct pmulab_options options = { .scope = PMULAB_SCOPE_CLAIM };

	ASSERT_EQ(ISOLATED_CPU, setting_get("/sys/devices/system/cpu/nohz_full"));
	ASSERT_EQ(0, setting_set(RT_RUNTIME, -1));
	self->claim = pmulab_open_raw(NULL, 0, &options);
	ASSERT_OPEN(self->claim);
}

FIXTURE_TEARDOWN(spinner)
{
	__atomic_store_n(&self->stop, true, __ATOMIC_RELAXED);
	if (self->spinning)
		pthread_join(self->thread, NULL);
	EXPECT_FALSE(self->wrong);
	pmulab_close(self->own);
	pmulab_close(self->claim);
}

TEST_F(spinner, measures_itself)
{
	uint64_t before, after;

	ASSERT_TRUE(start(self, true));
	ASSERT_NE(NULL, self->own);
	ASSERT_OK(pmulab_read(self->own, &before, 1));
	EXPECT_TRUE(eventually(!pmulab_read(self->own, &after, 1) && after > before + 10000000));
}

TEST_F(spinner, is_measured_from_outside)
{
	struct pmulab_options options = { .scope = PMULAB_SCOPE_CPU, .target = ISOLATED_CPU };
	uint64_t totals[2];
	struct pmulab *p;

	ASSERT_TRUE(start(self, false));
	p = loop_open(&options);
	ASSERT_OPEN(p);
	EXPECT_TRUE(eventually(!pmulab_read(p, totals, 2) && totals[0] > 10000000));
	EXPECT_NEAR(2 * totals[1], totals[0], totals[0] / 1000);
	pmulab_close(p);
}

/* The spinner shares this address space, so the grant must reach its CPU too. */
TEST_F(spinner, delays_no_open_or_close)
{
	ASSERT_TRUE(start(self, false));
	for (int i = 0; i < 30; i++) {
		struct pmulab_options options = { .scope = i % 3 };
		uint64_t began = now_ms(), total;
		struct pmulab *p;

		options.target = options.scope == PMULAB_SCOPE_CPU ? ISOLATED_CPU : 0;
		p = loop_open(&options);
		ASSERT_OPEN(p);
		ASSERT_OK(pmulab_read(p, &total, 1));
		pmulab_close(p);
		ASSERT_GT(PROMPTLY_MS, now_ms() - began);
	}
}

/* nohz_full keeps the watchdog off that CPU, so Linux needs no turn there either. */
TEST_F(spinner, delays_no_first_claim_or_last_release)
{
	uint64_t fastest = UINT64_MAX;

	ASSERT_TRUE(start(self, false));
	pmulab_close(self->claim);
	self->claim = NULL;
	for (int i = 0; i < 5; i++) {
		uint64_t began = now_ms(), took;
		struct pmulab *p = loop_open(NULL);

		ASSERT_OPEN(p);
		pmulab_close(p);
		took = now_ms() - began;
		if (i && took < fastest)
			fastest = took;
	}
	EXPECT_GT(PROMPTLY_MS, fastest);
}

/* What a file holds from a heading on, valid until the next call */
static const char *text_from(const char *path, const char *heading)
{
	static char *text;
	static size_t size;
	FILE *file = fopen(path, "re");

	if (!file || getdelim(&text, &size, 0, file) < 0 || fclose(file) || !strstr(text, heading))
		errx(1, "no %s in %s", heading, path);
	return strstr(text, heading);
}

static bool isolated_cpu_ticks(void)
{
	return strstr(text_from("/proc/timer_list", "cpu: 1"), "[pmulab]");
}

static long calls_to_isolated_cpu(void)
{
	long calls;

	if (sscanf(text_from("/proc/interrupts", "CAL:"), "CAL: %*d %ld", &calls) != 1)
		errx(1, "no count of function-call interrupts");
	return calls;
}

/*
 * Longer than the module's tick. The kernel has errands of its own, so one
 * silent window in a few is the proof: an interrupt of ours would spoil them all.
 */
#define WINDOW_MS 1200

TEST_F(spinner, is_not_interrupted_once_it_is_not_measured)
{
	struct pmulab_options isolated = { .scope = PMULAB_SCOPE_CPU, .target = ISOLATED_CPU };
	struct pmulab_options housekeeping = { .scope = PMULAB_SCOPE_CPU };
	struct pmulab *thread = loop_open(NULL), *cpu = loop_open(&housekeeping), *measured;
	struct peer peer;
	long calls = 1;
	uint64_t total;

	ASSERT_OPEN(thread);
	ASSERT_OPEN(cpu);
	/* In a process of its own, as an unmapping here would have to flush the spinner's TLB. */
	if (peer_fork(&peer)) {
		ASSERT_TRUE(start(self, false));
		peer_send(&peer, 0);
		pause();
	}
	peer_receive(&peer);

	measured = loop_open(&isolated);
	ASSERT_OPEN(measured);
	EXPECT_TRUE(eventually(isolated_cpu_ticks()));
	pmulab_close(measured);
	EXPECT_TRUE(eventually(!isolated_cpu_ticks()));

	for (int window = 0; window < 8 && calls; window++) {
		long before = calls_to_isolated_cpu();

		for (uint64_t end = now_ms() + WINDOW_MS; now_ms() < end; usleep(10000)) {
			ASSERT_OK(pmulab_stop(thread) ?: pmulab_start(thread));
			ASSERT_OK(pmulab_read_kernel(thread, &total, 1));
			ASSERT_OK(pmulab_read_kernel(cpu, &total, 1));
			pmulab_close(loop_open(NULL));
		}
		calls = calls_to_isolated_cpu() - before;
	}
	EXPECT_EQ(0, calls);
	EXPECT_FALSE(isolated_cpu_ticks());
	peer_kill(&peer);
	pmulab_close(thread);
	pmulab_close(cpu);
}

TEST_HARNESS_MAIN
