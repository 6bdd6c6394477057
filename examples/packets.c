// SPDX-License-Identifier: MIT
/*
 * A packet loop in the manner of VPP: each worker passes vectors of packets
 * through a graph of nodes, and each node is a region. Try:
 *
 *	./packets
 *	PMULAB_BUNDLE=cache-hierarchy ./packets
 *	PMULAB_BUNDLE=topdown PMULAB_OUTPUT=packets.json ./packets
 */
#include <err.h>
#include <errno.h>
#include <pmulab.h>
#include <pthread.h>
#include <stdlib.h>

#define NR_WORKERS 2
#define NR_POLLS 2000
#define VECTOR_SIZE 64
#define HEADER_WORDS 10
#define NR_ROUTES (1 << 20)

struct packet {
	uint16_t header[HEADER_WORDS];
	uint32_t destination;
	uint16_t checksum;
	uint8_t time_to_live;
	uint8_t port;
};

struct worker {
	pthread_t thread;
	uint32_t random;
	unsigned long sent[256];
	struct packet vector[VECTOR_SIZE];
};

static uint8_t routes[NR_ROUTES];

static uint32_t next_random(struct worker *worker)
{
	worker->random = worker->random * 1664525 + 1013904223;
	return worker->random >> 8;
}

/* A quarter of the polls find nothing. */
static unsigned int device_input(struct worker *worker, unsigned int room)
{
	unsigned int n = next_random(worker) % 4 ? 1 + next_random(worker) % room : 0;

	for (unsigned int i = 0; i < n; i++) {
		worker->vector[i].destination = next_random(worker);
		worker->vector[i].header[i % HEADER_WORDS] = next_random(worker);
		worker->vector[i].time_to_live = 64;
	}
	return n;
}

static unsigned int ip4_input(struct worker *worker, unsigned int n)
{
	for (struct packet *packet = worker->vector; packet < worker->vector + n; packet++) {
		uint32_t sum = 0;

		for (unsigned int word = 0; word < HEADER_WORDS; word++)
			sum += packet->header[word];
		packet->checksum = ~(sum + (sum >> 16));
	}
	return n;
}

static unsigned int ip4_lookup(struct worker *worker, unsigned int n)
{
	for (unsigned int i = 0; i < n; i++)
		worker->vector[i].port = routes[worker->vector[i].destination % NR_ROUTES];
	return n;
}

static unsigned int ip4_rewrite(struct worker *worker, unsigned int n)
{
	for (unsigned int i = 0; i < n; i++)
		if (--worker->vector[i].time_to_live)
			worker->sent[worker->vector[i].port]++;
	return n;
}

static struct node {
	struct pmulab_region region;
	unsigned int (*function)(struct worker *worker, unsigned int n);
} graph[] = {
	{ PMULAB_REGION("device-input"), device_input },
	{ PMULAB_REGION("ip4-input"), ip4_input },
	{ PMULAB_REGION("ip4-lookup"), ip4_lookup },
	{ PMULAB_REGION("ip4-rewrite"), ip4_rewrite },
};

static void *work(void *worker)
{
	const struct node *end = graph + sizeof(graph) / sizeof(*graph);

	pthread_setname_np(pthread_self(), "worker");
	for (int poll = 0; poll < NR_POLLS; poll++) {
		unsigned int n = VECTOR_SIZE;

		for (struct node *node = graph; node < end && n; node++) {
			pmulab_enter(&node->region);
			n = node->function(worker, n);
			pmulab_leave(&node->region, n);
		}
	}
	return NULL;
}

int main(void)
{
	static struct worker workers[NR_WORKERS];
	struct pmulab_region_options options = { .bundle = "inst-and-clock", .output = "-" };

	/* The markers are all that a program needs. This only gives it a default. */
	if (!getenv("PMULAB_BUNDLE") && !getenv("PMULAB_EVENTS") && pmulab_regions_start(&options))
		errx(1, "%s", pmulab_error());

	for (unsigned int i = 0; i < NR_ROUTES; i++)
		routes[i] = i % 251;
	for (unsigned int i = 0; i < NR_WORKERS; i++) {
		workers[i].random = i + 1;
		errno = pthread_create(&workers[i].thread, NULL, work, &workers[i]);
		if (errno)
			err(1, "cannot start a worker");
	}
	for (unsigned int i = 0; i < NR_WORKERS; i++)
		pthread_join(workers[i].thread, NULL);
	return 0;
}
