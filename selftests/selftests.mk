# SPDX-License-Identifier: GPL-2.0
#
# Each selftests/AREA/*.c is a test, and each selftests/AREA/programs/*.c a
# program that tests start. An area's own .mk file can add flags and rules.

TEST_AREAS	:= $(filter-out $(addprefix selftests/,vm lib bench), \
			$(patsubst %/,%,$(wildcard selftests/*/)))
TEST_PROGRAMS	:= $(patsubst %.c,$(O)/%,$(wildcard $(TEST_AREAS:=/*.c) \
			$(TEST_AREAS:=/programs/*.c)))
TEST_HELPERS	:= $(patsubst %.c,$(O)/%.o,$(wildcard selftests/lib/*.c))
TEST_HEADERS	:= $(O)/kselftest/kselftest_harness.h $(O)/include/linux/pmulab.h
TEST_CFLAGS	= $(PMULAB_CFLAGS) -isystem $(O)/kselftest -Iselftests -Iselftests/lib \
		  -pthread -Wno-unused-parameter

$(O)/kselftest/kselftest_harness.h:
	@HOST='$(HOST)' KSELFTEST='$(KSELFTEST)' KDIR='$(KDIR)' scripts/kselftest-headers $(@D)

$(TEST_HELPERS) $(TEST_PROGRAMS:=.o): $(O)/%.o: %.c | $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(TEST_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/selftests/helpers.a: $(TEST_HELPERS)
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcs $@ $^

$(TEST_PROGRAMS): %: %.o $(O)/selftests/helpers.a $(O)/libpmulab.a
	$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
		$(PMULAB_LIBS) $(LDLIBS) -lm

# tests-AREA builds what that area's tests start; its .mk file may add more.
$(foreach area,$(TEST_AREAS),$(eval tests-$(notdir $(area)): \
	$(filter $(O)/$(area)/programs/%,$(TEST_PROGRAMS))))

.PHONY: tests check soak demo bench $(TEST_AREAS:selftests/%=tests-%)

tests: $(TEST_PROGRAMS) $(TEST_AREAS:selftests/%=tests-%)

check:
	@O='$(O)' selftests/check

soak:
	@O='$(O)' SOAK=1 selftests/check

demo bench:
	@O='$(O)' selftests/show $@

-include $(TEST_HELPERS:.o=.d) $(TEST_PROGRAMS:=.d)
include $(wildcard selftests/*/*.mk)
