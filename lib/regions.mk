# SPDX-License-Identifier: MIT
#
# A marker's caller keeps its vector registers, so this file must leave them
# alone, and must not turn a loop into a call of libc. Its counts are exact only
# with tail calls, so it is optimised whatever the rest is.

$(O)/lib/measure/region-markers.o: override CFLAGS += -O2 -mgeneral-regs-only -ffreestanding
