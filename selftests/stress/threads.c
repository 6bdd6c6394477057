// SPDX-License-Identifier: GPL-2.0
/* A crowd of threads, each with a context of its own. */
#include <sys/resource.h>

#include "aftermath.h"

#define CROWD 100
#define SOAK_CROWD 1000

static pthread_barrier_t all_open, all_counted;

static void *count_in_a_crowd(void *number)
{
	struct pmulab *p = loop_open(NULL);
	bool exact = library_agreed(p);
	uint64_t before, after;

	/* Every other thread counts while this one waits, and must add nothing to its total. */
	pthread_barrier_wait(&all_open);
	exact = exact && loop_is_exact(p, 20000 + (unsigned long)number) &&
		!pmulab_read(p, &before, 1);
	pthread_barrier_wait(&all_counted);
	exact = exact && !pmulab_read(p, &after, 1) && is_near(before, after, 5000);
	pmulab_close(p);
	return exact ? &all_open : NULL;
}

TEST_F_TIMEOUT(stress, threads, STRESS_TIMEOUT)
{
	unsigned long n = soaking() ? SOAK_CROWD : CROWD, exact = 0;
	pthread_t threads[SOAK_CROWD];
	pthread_attr_t attributes;
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 18);
	pthread_barrier_init(&all_open, NULL, n);
	pthread_barrier_init(&all_counted, NULL, n);
	for (unsigned long i = 0; i < n; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], &attributes, count_in_a_crowd, (void *)i));
	for (unsigned long i = 0; i < n; i++) {
		void *result;

		pthread_join(threads[i], &result);
		exact += !!result;
	}
	EXPECT_EQ(n, exact);
}

TEST_HARNESS_MAIN
