# SPDX-License-Identifier: GPL-2.0

# With no loader and no start-up code, its count does not depend on its environment.
$(O)/selftests/command/programs/tree.o: override CFLAGS += -fno-stack-protector
$(O)/selftests/command/programs/tree: LDLIBS += -static -nostartfiles

# These start a thousand times, and the loader is slow under emulation.
$(O)/selftests/command/programs/nodes $(O)/selftests/command/programs/mix: LDLIBS += $(STATIC)

tests-command: $(O)/pmulab
