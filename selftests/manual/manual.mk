# SPDX-License-Identifier: GPL-2.0

MANUAL		:= README.md $(wildcard docs/*.md docs/man/*.3)
MANUAL_EXAMPLES	:= $(O)/selftests/manual/examples
EXAMPLE_FLAGS	= $(CFLAGS) -Wall -Werror -I$(O)/include -Ilib/include \
		  $(O)/libpmulab.a $(PMULAB_LIBS)

$(MANUAL_EXAMPLES).built: $(MANUAL) selftests/manual/extract.awk $(O)/libpmulab.a
	$(RM) -r $(MANUAL_EXAMPLES)
	mkdir -p $(MANUAL_EXAMPLES)
	awk -v to=$(MANUAL_EXAMPLES) -f selftests/manual/extract.awk $(MANUAL)
	for c in $(MANUAL_EXAMPLES)/*.c; do $(CC) -o $$c.run $$c $(EXAMPLE_FLAGS) || exit; done
	for c in $(MANUAL_EXAMPLES)/*.cc; do \
		$(CXX) -o $$c.run $$c $(EXAMPLE_FLAGS) -lbenchmark || exit; done
	touch $@

tests-manual: $(MANUAL_EXAMPLES).built
