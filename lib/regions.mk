# SPDX-License-Identifier: MIT
#
# A marker's caller keeps its vector registers, so this file must leave them
# alone, and must not turn a loop into a call of libc.

$(O)/lib/measure/region-markers.o: PMULAB_CFLAGS += -mgeneral-regs-only -ffreestanding
