/* SPDX-License-Identifier: MIT */
/* Assembly to machine code, through the system's assembler. */
#ifndef TOOLS_ASSEMBLE_H
#define TOOLS_ASSEMBLE_H

#include <stddef.h>

#define MAX_CODE_SIZE (1 << 20)

enum syntax {
	GUESS_SYNTAX,
	INTEL_SYNTAX,
	ATT_SYNTAX
};

struct code {
	unsigned char *bytes;
	size_t size;
};

/* The code runs at any address. @origin names the source in messages. A mistake is fatal. */
struct code assemble(const char *source, const char *origin, enum syntax syntax);

#endif
