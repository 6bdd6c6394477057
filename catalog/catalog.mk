# SPDX-License-Identifier: MIT
#
# The built-in catalog is compiled from the text in this folder. "make catalog"
# writes that text anew from Debian's packages.

HOSTCC		?= cc
CATALOG_FACTS	:= catalog/supplement/designs $(sort $(wildcard catalog/models/*))
CATALOG_HEADERS	:= $(wildcard catalog/*.h) $(addprefix lib/events/,draft.h image.h name.h rules.h)
CATALOG_COMMON	:= catalog/read.c lib/core/error.c \
		   $(addprefix lib/events/,draft.c file.c image.c learn.c name.c pack.c rules.c)
CATALOG_CC	= $(HOSTCC) $(filter-out -MMD -MP,$(PMULAB_CFLAGS))

$(O)/catalog/compile: catalog/compile.c $(CATALOG_COMMON) $(CATALOG_HEADERS) | $(UAPI_HEADER)
	@mkdir -p $(@D)
	$(CATALOG_CC) -o $@ $(filter %.c,$^)

$(O)/catalog/catalog.bin: $(O)/catalog/compile $(CATALOG_FACTS) catalog/models
	@$< $(CATALOG_FACTS) >$@

$(O)/lib/events/builtin.o: $(O)/catalog/catalog.bin
$(O)/lib/events/builtin.o: private PMULAB_CFLAGS += -DCATALOG_IMAGE='"$(O)/catalog/catalog.bin"'

.PHONY: catalog
catalog: | $(UAPI_HEADER)
	@mkdir -p $(O)/catalog
	set -e; libpfm4=$$(catalog/sources libpfm4); papi=$$(catalog/sources papi); \
	linux=$$(catalog/sources linux); older=$$(catalog/sources linux-6.1); \
	$(CATALOG_CC) -O2 -isystem $$libpfm4/include -isystem $$libpfm4/lib -isystem $$papi/src \
		-o $(O)/catalog/generate $(filter-out %/compile.c %/read.c,$(wildcard catalog/*.c)) \
		$(CATALOG_COMMON) $(addprefix lib/events/,tree.c vendor.c vendor-event.c) \
		$$libpfm4/lib/libpfm.a $(PMULAB_LIBS); \
	$(O)/catalog/generate catalog $$linux $$older $$papi
