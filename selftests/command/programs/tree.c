// SPDX-License-Identifier: GPL-2.0
/* Four processes of two threads, each of which runs 1,000,000 instructions and a few more. */
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROUNDS 500000

void _start(void);

static char thread_stack[1 << 16] __attribute__((aligned(16)));

static int spin(void *unused)
{
	unsigned long rounds = ROUNDS;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
	return 0;
}

__attribute__((force_align_arg_pointer)) void _start(void)
{
	long first = syscall(SYS_fork), second = syscall(SYS_fork);

	clone(spin, thread_stack + sizeof(thread_stack), CLONE_VM | CLONE_SIGHAND | CLONE_THREAD,
	      NULL);
	spin(NULL);
	if (second)
		syscall(SYS_wait4, second, NULL, 0, NULL);
	if (first && second)
		syscall(SYS_wait4, first, NULL, 0, NULL);
	syscall(SYS_exit, 0);
}
