// SPDX-License-Identifier: MIT
/*
 * Every register is the snippet's, so the loop keeps its own state at fixed
 * addresses, low enough for an instruction to name them.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "command.h"
#include "harness.h"

#define SCRATCH_SIZE (1 << 20)
#define MAX_LOOP_SIZE (MAX_CODE_SIZE - 4096)

#ifdef __x86_64__
#define REGISTER(name) "r" name
#define WORD "qword"
#define LOW_ADDRESS MAP_32BIT
static const char *const preserved[] = { "rbx", "rbp", "r12", "r13", "r14", "r15" };
static const char *const pointers[] = { "rsp", "rbp", "rsi", "rdi", "r14" };
static const char *const cleared[] = { "rax", "rbx", "rcx", "rdx", "r8", "r9",
				       "r10", "r11", "r12", "r13", "r15" };
#else
#define REGISTER(name) "e" name
#define WORD "dword"
#define LOW_ADDRESS 0
static const char *const preserved[] = { "ebx", "ebp", "esi", "edi" };
static const char *const pointers[] = { "esp", "ebp", "esi", "edi" };
static const char *const cleared[] = { "eax", "ebx", "ecx", "edx" };
#endif
#define STACK REGISTER("sp")

static struct loop_state {
	unsigned long rounds;
	unsigned long our_stack;
	unsigned long snippet_stack;
	uint32_t sse_control;
} * state;

static char *scratch[ARRAY_SIZE(pointers)];
static void (*measured)(void), (*baseline)(void);

/* With nothing mapped on either side, so that running off an end faults. */
static void *map_guarded(size_t size)
{
	char *area = mmap(NULL, size + (size_t)2 * SCRATCH_SIZE, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS | LOW_ADDRESS, -1, 0);

	if (area == MAP_FAILED || mprotect(area + SCRATCH_SIZE, size, PROT_READ | PROT_WRITE))
		fail("cannot map memory for the snippet: %s", strerror(errno));
	return memset(area + SCRATCH_SIZE, 0, size);
}

static void emit_bytes(FILE *out, const struct code *code)
{
	for (size_t i = 0; i < code->size; i++)
		fprintf(out, i ? ",%u" : ".byte %u", code->bytes[i]);
	fputc('\n', out);
}

static void emit_entry(FILE *out, const struct loop_plan *plan)
{
	for (size_t i = 0; i < ARRAY_SIZE(preserved); i++)
		fprintf(out, "push %s\n", preserved[i]);
	fprintf(out, "mov [%p], " STACK "\n", &state->our_stack);
	if (__builtin_cpu_supports("sse"))
		fprintf(out, "stmxcsr [%p]\n", &state->sse_control);
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++)
		fprintf(out, "mov %s, %p\n", pointers[i], scratch[i] + SCRATCH_SIZE / 2);
	for (size_t i = 0; i < ARRAY_SIZE(cleared); i++)
		fprintf(out, "xor %s, %s\n", cleared[i], cleared[i]);
	emit_bytes(out, &plan->init);
	fprintf(out, "mov [%p], " STACK "\n", &state->snippet_stack);
}

/* Put back what C takes for granted. */
static void emit_exit(FILE *out)
{
	fprintf(out, "mov " STACK ", [%p]\ncld\nfninit\n", &state->our_stack);
	if (__builtin_cpu_supports("sse"))
		fprintf(out, "ldmxcsr [%p]\n", &state->sse_control);
	if (__builtin_cpu_supports("avx"))
		fputs("vzeroupper\n", out);
	for (size_t i = ARRAY_SIZE(preserved); i--;)
		fprintf(out, "pop %s\n", preserved[i]);
	fputs("ret\n", out);
}

static void *build_loop(const struct loop_plan *plan, const struct code *body, unsigned int copies)
{
	struct code code;
	char *source;
	size_t size;
	void *loop;
	FILE *out = allocated(open_memstream(&source, &size));

	emit_entry(out, plan);
	fprintf(out, ".p2align 6\n1: mov " STACK ", [%p]\n.rept %u\n", &state->snippet_stack,
		copies);
	emit_bytes(out, body);
	fprintf(out, "%s.endr\ndec " WORD " ptr [%p]\njnz 1b\n", plan->fenced ? "lfence\n" : "",
		&state->rounds);
	emit_exit(out);
	fclose(out);

	code = assemble(source, "the snippet's loop", INTEL_SYNTAX);
	loop = memcpy(map_guarded(code.size), code.bytes, code.size);
	if (mprotect(loop, code.size, PROT_READ | PROT_EXEC))
		fail("cannot make the snippet executable: %s", strerror(errno));
	free(code.bytes);
	free(source);
	return loop;
}

/*
 * Twice the copies against once: a chain of results then runs through both
 * loops, and hides the loop's own instructions in both.
 */
void build_loops(const struct loop_plan *plan)
{
	if (plan->init.size + (uint64_t)2 * plan->copies * (plan->body.size + 3) > MAX_LOOP_SIZE)
		fail("%u copies of %zu bytes are too much code: lower --unroll", plan->copies,
		     plan->body.size);
	if (!state) {
		state = map_guarded(sizeof(*state));
		for (size_t i = 0; i < ARRAY_SIZE(scratch); i++)
			scratch[i] = map_guarded(SCRATCH_SIZE);
	}
	if (plan->fenced) {
		measured = build_loop(plan, &plan->body, plan->copies);
		baseline = build_loop(plan, &(struct code){ 0 }, plan->copies);
	} else {
		measured = build_loop(plan, &plan->body, 2 * plan->copies);
		baseline = build_loop(plan, &plan->body, plan->copies);
	}
}

void run_measured_loop(unsigned long rounds)
{
	state->rounds = rounds;
	measured();
}

void run_baseline_loop(unsigned long rounds)
{
	state->rounds = rounds;
	baseline();
}
