// SPDX-License-Identifier: MIT
/* usage: compile FILE... >catalog.bin */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "facts.h"

int main(int argc, char **argv)
{
	struct draft draft = {};
	struct image *image;

	for (int i = 1; i < argc; i++)
		read_facts(&draft, argv[i]);
	check(pmulab_pack(&draft, &image));
	if (fwrite(image, image->size, 1, stdout) != 1 || fflush(stdout))
		err(1, "cannot write the catalog");
	free(image);
	pmulab_draft_free(&draft);
	return 0;
}
