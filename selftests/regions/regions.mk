# SPDX-License-Identifier: GPL-2.0

REGION_PROGRAMS	:= $(O)/selftests/regions/programs
AS_A_USER	= -Wall -Wextra -Wpedantic -Werror -MMD -MP -I$(O)/include -Ilib/include \
		  -o $@ $< -L$(O) -lpmulab -Wl,-rpath,'$$ORIGIN/../../..'

# exact.c with the shared library, as COMPILER+OPTION+OPTION
EXACT_BUILDS	:= gcc+-O0 gcc+-O2 gcc+-Os+-fPIC gcc+-O3+-masm=intel \
		   $(if $(shell command -v clang),clang+-O0 clang+-O2 clang+-O3+-fPIC)
EXACT_PROGRAMS	:= $(addprefix $(REGION_PROGRAMS)/exact+,$(subst =,@,$(EXACT_BUILDS)))

$(EXACT_PROGRAMS): $(REGION_PROGRAMS)/exact+%: selftests/regions/programs/exact.c $(O)/libpmulab.so
	@mkdir -p $(@D)
	$(subst @,=,$(subst +, ,$*)) -std=c99 $(AS_A_USER)

$(REGION_PROGRAMS)/benchmarks: selftests/regions/programs/benchmarks.cc $(O)/libpmulab.so
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -pthread $(AS_A_USER) -lbenchmark

# The 32-bit build has no shared library, and with HOST=1 Benchmark may be missing.
ifeq ($(findstring cc32,$(CC)),)
tests-regions: $(EXACT_PROGRAMS) $(O)/pmulab examples \
	$(if $(wildcard /usr/include/benchmark),$(REGION_PROGRAMS)/benchmarks)
endif

-include $(EXACT_PROGRAMS:=.d) $(REGION_PROGRAMS)/benchmarks.d
