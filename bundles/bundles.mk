# SPDX-License-Identifier: MIT
#
# The shipped bundles are compiled in, as rows of { name, about, text }.

BUNDLES := $(addsuffix .bundle,$(sort $(basename $(wildcard bundles/*.bundle))))

$(O)/include/shipped-bundles.h: $(BUNDLES) bundles
	@mkdir -p $(@D)
	@for file in $(BUNDLES); do \
		echo "{ \"$$(basename $$file .bundle)\","; \
		sed -n 's/["\\]/\\&/g; s/^about \(.*\)/"\1",/p' $$file; \
		sed 's/["\\]/\\&/g; s/.*/"&\\n"/' $$file; \
		echo '},'; \
	done > $@

$(O)/lib/metrics/load.o: $(O)/include/shipped-bundles.h

# clang-tidy reads it too.
lint: $(O)/include/shipped-bundles.h
