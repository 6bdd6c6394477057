# SPDX-License-Identifier: MIT
#
# Each examples/*.c is a program, on the public headers alone.

EXAMPLES := $(patsubst %.c,$(O)/%,$(wildcard examples/*.c))

$(EXAMPLES): $(O)/%: %.c $(O)/libpmulab.a
	@mkdir -p $(@D)
	$(CC) $(filter-out -Ilib,$(PMULAB_CFLAGS)) -pthread $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ $< $(O)/libpmulab.a $(PMULAB_LIBS)

.PHONY: examples
examples: $(EXAMPLES)

-include $(EXAMPLES:=.d)
