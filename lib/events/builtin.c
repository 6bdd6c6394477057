// SPDX-License-Identifier: MIT
/* The built-in catalog, which catalog/catalog.mk compiles. */
#include "events/image.h"

#ifndef CATALOG_IMAGE
#define CATALOG_IMAGE "build/catalog/catalog.bin"
#endif

/* Outside .rodata, so that the library's other constants stay within a few pages */
__asm__(".pushsection .pmulab.catalog, \"a\"\n"
	".balign 8\n"
	".globl pmulab_builtin_image\n"
	".hidden pmulab_builtin_image\n"
	"pmulab_builtin_image:\n"
	".incbin \"" CATALOG_IMAGE "\"\n"
	".size pmulab_builtin_image, . - pmulab_builtin_image\n"
	".popsection");
