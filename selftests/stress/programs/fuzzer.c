// SPDX-License-Identifier: GPL-2.0
/*
 * usage: fuzzer SEED OPERATIONS
 *
 * Two threads work at random on the same few contexts: every ioctl, well formed
 * and not, mmap, close, fork, exec, kill, thread exit and migration. The seed
 * fixes what each thread does, though not how they interleave. It fails on an
 * answer that the ABI rules out; the kernel's own checkers watch for the rest.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpus.h"
#include "device.h"
#include "loop.h"
#include "peer.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define NR_SLOTS 6
#define MAX_EVENTS 12

/* Slots are always open, and replaced with dup3(), so a stray ioctl can reach nothing else. */
#define FIRST_SLOT 100

struct actor {
	unsigned short random[3];
	unsigned long operations;
	const struct pmulab_page *page;
	pid_t child;
};

static unsigned long nr_programmed;

static unsigned int below(struct actor *actor, unsigned int limit)
{
	return (nrand48(actor->random) >> 8) % limit;
}

static int any_slot(struct actor *actor)
{
	return FIRST_SLOT + below(actor, NR_SLOTS);
}

static void check(int result, const char *what)
{
	static const int allowed[] = { 0,     EINVAL, EBUSY,  EALREADY, ENXIO,	ESRCH,	   ENODATA,
				       E2BIG, EPERM,  EFAULT, ENODEV,	ENOTTY, EOPNOTSUPP };

	for (unsigned int i = 0; i < ARRAY_SIZE(allowed); i++)
		if (result == -allowed[i])
			return;
	errx(1, "%s: %s", what, strerror(-result));
}

static void reopen_slot(int slot)
{
	int fd = device_open();

	if (fd < 0 || dup3(fd, slot, 0) < 0)
		err(1, PMULAB_DEVICE);
	close(fd);
}

static void reopen(struct actor *actor)
{
	reopen_slot(any_slot(actor));
}

/* One time in eight, flip a bit of a structure. */
static void spoil(struct actor *actor, void *bytes, size_t size)
{
	if (!below(actor, 8))
		((uint8_t *)bytes)[below(actor, size)] ^= 1 << below(actor, 8);
}

static struct pmulab_event any_event(struct actor *actor)
{
	uint32_t modes = below(actor, 4) ? PMULAB_USER : 1 + below(actor, 3);
	struct pmulab_event event;

	switch (below(actor, 8)) {
	case 0:
		return device_event(PMULAB_FIXED(below(actor, 4)), 0, modes);
	case 1:
		return device_event(PMULAB_METRIC(below(actor, 4)), 0, PMULAB_USER);
	case 2:
		event = device_event(below(actor, 4), 0x01b7, modes);
		event.form[0].extra = 0x10000 | 1 << below(actor, 3);
		event.form[0].extra_register = PMULAB_OFFCORE(0);
		return event;
	default:
		return device_event(below(actor, 8), below(actor, 2) ? 0xc0 : 0xc5, modes);
	}
}

static void program_slot(struct actor *actor, int slot)
{
	static const unsigned int scopes[] = {
		PMULAB_SCOPE_THREAD,  PMULAB_SCOPE_THREAD,  PMULAB_SCOPE_THREAD,
		PMULAB_SCOPE_COMMAND, PMULAB_SCOPE_COMMAND, PMULAB_SCOPE_CPU,
		PMULAB_SCOPE_CPU,     PMULAB_SCOPE_CLAIM,
	};
	unsigned int scope = scopes[below(actor, ARRAY_SIZE(scopes))];
	unsigned int n = 1 + below(actor, below(actor, 8) ? 3 : MAX_EVENTS);
	struct pmulab_event events[MAX_EVENTS];
	struct pmulab_program request = device_request(scope, events, n);
	int result;

	for (unsigned int i = 0; i < n; i++) {
		events[i] = any_event(actor);
		if (i && scope != PMULAB_SCOPE_COMMAND)
			events[i].set = events[i - 1].set + below(actor, 2);
	}
	if (scope == PMULAB_SCOPE_CLAIM)
		request.nr_events = 0;
	if (scope == PMULAB_SCOPE_CPU)
		request.target = nth_cpu(below(actor, 2));
	if (!below(actor, 3))
		request.flags = below(actor, 4);
	spoil(actor, events, n * sizeof(*events));
	spoil(actor, &request.flags,
	      offsetof(struct pmulab_program, cookie) - sizeof(request.size));

	result = device_call(slot, PMULAB_PROGRAM, &request);
	check(result, "PMULAB_PROGRAM");
	__atomic_add_fetch(&nr_programmed, !result, __ATOMIC_RELAXED);
}

static void program(struct actor *actor)
{
	int slot = any_slot(actor);

	if (below(actor, 4))
		reopen_slot(slot);
	program_slot(actor, slot);
}

static void control(struct actor *actor)
{
	static const unsigned long commands[] = { PMULAB_START, PMULAB_START, PMULAB_STOP,
						  PMULAB_RESET, PMULAB_SELECT };
	unsigned long command = commands[below(actor, ARRAY_SIZE(commands))];
	unsigned long argument = command == PMULAB_SELECT ? below(actor, 3) : 0;

	check(device_ioctl(any_slot(actor), command, argument), "control");
}

static void end(struct actor *actor)
{
	check(device_ioctl(any_slot(actor), PMULAB_END, 0), "PMULAB_END");
}

/* Nothing here counts to 2^40, so such a total is a wrap or a stale offset. */
static void check_total(uint64_t total)
{
	if (total >> 40)
		errx(1, "a total of %#llx", (unsigned long long)total);
}

static void read_totals(struct actor *actor)
{
	uint64_t totals[2] = {};

	check(device_read(any_slot(actor), totals, 1 + below(actor, 2)), "PMULAB_READ");
	check_total(totals[0] | totals[1]);
}

static void read_detail(struct actor *actor)
{
	struct pmulab_detail detail;

	check(device_detail(any_slot(actor), below(actor, 2), &detail), "PMULAB_READ_DETAIL");
	check_total(detail.total[0][0]);
	if (detail.gaps & ~PMULAB_GAP_OFFLINE)
		errx(1, "gaps %#x with nothing to cause them", detail.gaps);
}

/* Any command, on a buffer that starts with a likely size */
static void garbage(struct actor *actor)
{
	static const uint32_t sizes[] = { 0, 8, 16, 88, 144, 264, 1080, 2048, 1 << 20, ~0U };
	uint32_t buffer[1024] = { sizes[below(actor, ARRAY_SIZE(sizes))] };

	for (int i = below(actor, 4); i; i--)
		buffer[1 + below(actor, 8)] = below(actor, 2) ? below(actor, 5) : ~0U;
	check(device_call(any_slot(actor), PMULAB_GET_CAPS + below(actor, 10),
			  below(actor, 8) ? buffer : NULL),
	      "garbage");
}

static void remap(struct actor *actor)
{
	if (actor->page)
		device_unmap(actor->page);
	actor->page = device_map(any_slot(actor));
}

static void touch_page(struct actor *actor)
{
	if (!actor->page)
		return;
	if (!below(actor, 4))
		madvise((void *)actor->page, getpagesize(), MADV_DONTNEED);
	if (actor->page->version != PMULAB_PAGE_VERSION)
		errx(1, "a page of version %u", actor->page->version);
}

/* The other CPU may be offline. */
static void move(struct actor *actor)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(nth_cpu(below(actor, 2)), &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static void pass_time(struct actor *actor)
{
	if (below(actor, 4))
		loop_run(1 + below(actor, 2000));
	else
		sched_yield();
}

static void act(struct actor *actor, unsigned long operations, bool may_spawn);

/* The actor is a copy, so that what it draws does not depend on timing. */
static void *visit(void *argument)
{
	struct actor *visitor = argument;

	program(visitor);
	act(visitor, 8, false);
	if (visitor->page)
		device_unmap(visitor->page);
	return NULL;
}

static struct actor offspring(struct actor *actor)
{
	return (struct actor){ .random = { below(actor, 1 << 16), below(actor, 1 << 16) } };
}

static void short_thread(struct actor *actor)
{
	struct actor visitor = offspring(actor);
	pthread_t thread;

	if (pthread_create(&thread, NULL, visit, &visitor) || pthread_join(thread, NULL))
		errx(1, "no thread");
}

static void kill_child(struct actor *actor)
{
	int status;

	if (!actor->child)
		return;
	kill(actor->child, SIGKILL);
	status = reap(actor->child);
	if (status && status != 128 + SIGKILL)
		errx(1, "a child ended with status %d", status);
	actor->child = 0;
}

/* The child exits, execs another fuzzer or goes on, until the next one replaces it. */
static void new_child(struct actor *actor)
{
	struct actor child = offspring(actor);

	kill_child(actor);
	actor->child = fork();
	if (actor->child < 0)
		err(1, "fork");
	if (actor->child)
		return;

	child.page = actor->page;
	visit(&child);
	child.page = NULL;
	switch (below(&child, 3)) {
	case 0:
		_exit(execl("/proc/self/exe", "fuzzer", "1", "40", NULL));
	case 1:
		act(&child, 200, false);
		pause();
	}
	_exit(0);
}

static const struct operation {
	void (*run)(struct actor *actor);
	unsigned int weight; /* in thousandths */
	bool spawns;
} table[] = {
	{ program, 150, false },   { reopen, 30, false },	{ end, 20, false },
	{ control, 250, false },   { read_totals, 150, false }, { read_detail, 80, false },
	{ garbage, 100, false },   { remap, 40, false },	{ touch_page, 50, false },
	{ pass_time, 100, false }, { move, 20, false },		{ short_thread, 5, true },
	{ new_child, 4, true },	   { kill_child, 1, true },
};

static void act(struct actor *actor, unsigned long operations, bool may_spawn)
{
	while (operations--) {
		const struct operation *operation = table;

		for (unsigned int draw = below(actor, 1000); draw >= operation->weight; operation++)
			draw -= operation->weight;
		if (may_spawn || !operation->spawns)
			operation->run(actor);
	}
}

static void *play(void *argument)
{
	struct actor *actor = argument;

	act(actor, actor->operations, true);
	kill_child(actor);
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned long seed, operations;
	struct actor actors[2];
	pthread_t thread;

	if (argc != 3)
		errx(2, "usage: fuzzer SEED OPERATIONS");
	seed = strtoul(argv[1], NULL, 0);
	operations = strtoul(argv[2], NULL, 0);

	for (int slot = FIRST_SLOT; slot < FIRST_SLOT + NR_SLOTS; slot++)
		if (fcntl(slot, F_GETFD) < 0)
			reopen_slot(slot);
	for (int i = 0; i < 2; i++)
		actors[i] = (struct actor){ .random = { i, seed, seed >> 16 },
					    .operations = operations / 2 };
	if (pthread_create(&thread, NULL, play, &actors[1]))
		errx(1, "no thread");
	play(&actors[0]);
	pthread_join(thread, NULL);

	if (nr_programmed < operations / 1000)
		errx(1, "only %lu contexts were programmed", nr_programmed);
	return 0;
}
