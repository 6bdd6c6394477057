# SPDX-License-Identifier: GPL-2.0
#
# The benchmark is built three ways: with the static library, with the shared
# one, and with the shared one by clang.

BENCH		:= $(O)/selftests/bench
BENCH_OBJECTS	:= $(patsubst %.c,$(O)/%.o,$(wildcard selftests/bench/*.c))
BENCH_CLANG	:= $(BENCH_OBJECTS:$(BENCH)/%=$(BENCH)/clang/%)
BENCH_FIRST	:= $(BENCH)/programs/first-count
BENCH_COUNTED	:= $(BENCH)/programs/counted
BENCH_METER	:= $(BENCH)/meter.o $(O)/selftests/helpers.a
BENCH_COMPILE	= $(TEST_CFLAGS) -Wno-missing-field-initializers $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
BENCH_LINK	= $(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^)
BENCH_SHARED	:= -L$(O) -lpmulab -Wl,-rpath,$(abspath $(O))

$(BENCH_OBJECTS) $(BENCH_FIRST).o $(BENCH_COUNTED).o: $(O)/%.o: %.c | $(UAPI_HEADER)
	@mkdir -p $(@D)
	$(CC) $(BENCH_COMPILE)

$(BENCH_CLANG): $(BENCH)/clang/%.o: selftests/bench/%.c | $(UAPI_HEADER)
	@mkdir -p $(@D)
	clang $(BENCH_COMPILE)

$(BENCH_FIRST)-papi.o: selftests/bench/programs/first-count.c
	@mkdir -p $(@D)
	$(CC) -DWITH_PAPI $(BENCH_COMPILE)

$(BENCH)/bench: $(BENCH_OBJECTS) $(O)/selftests/helpers.a $(O)/libpmulab.a
	$(BENCH_LINK) $(PMULAB_LIBS) -lpapi -lpfm

$(BENCH)/bench-shared: $(BENCH_OBJECTS) $(O)/selftests/helpers.a $(O)/libpmulab.so
	$(BENCH_LINK) $(BENCH_SHARED) -lpapi -lpfm

$(BENCH)/bench-clang: $(BENCH_CLANG) $(O)/selftests/helpers.a $(O)/libpmulab.so
	$(BENCH_LINK) $(BENCH_SHARED) -lpapi -lpfm

$(BENCH_FIRST): $(BENCH_FIRST).o $(BENCH_METER) $(O)/libpmulab.a
	$(BENCH_LINK) $(PMULAB_LIBS)

$(BENCH_FIRST)-shared: $(BENCH_FIRST).o $(BENCH_METER) $(O)/libpmulab.so
	$(BENCH_LINK) $(BENCH_SHARED)

$(BENCH_FIRST)-papi: $(BENCH_FIRST)-papi.o $(BENCH_METER)
	$(BENCH_LINK) -lpapi

$(BENCH_COUNTED): $(BENCH_COUNTED).o $(BENCH)/crowd.o $(BENCH)/footprint.o $(BENCH_METER)
	$(BENCH_LINK)

.PHONY: bench-programs
bench-programs: $(BENCH)/bench $(BENCH)/bench-shared $(BENCH)/bench-clang \
	$(BENCH_FIRST) $(BENCH_FIRST)-shared $(BENCH_FIRST)-papi $(BENCH_COUNTED)

-include $(wildcard $(BENCH)/*.d $(BENCH)/*/*.d)
