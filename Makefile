# SPDX-License-Identifier: MIT
#
# Each folder's rules are in a .mk file of its own. Everything but pmulab.ko
# is built under $(O).

VERSION	:= 0.1.0
O	?= build
PREFIX	?= /usr/local
KDIR	?= /lib/modules/$(shell uname -r)/build

CFLAGS	?= -O2 -g
PMULAB_CFLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -MMD -MP \
	-I$(O)/include -Ilib/include -Ilib -DPMULAB_VERSION='"$(VERSION)"'

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.PHONY: all module user install clean

all: module user

# Kbuild has an O of its own.
module: MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
module:
	@test -e $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR): install them" \
		"(on Debian, linux-headers-$$(uname -r)), or set KDIR" >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	$(RM) -r $(O) *.ko *.o *.mod *.mod.c .*.cmd .*.o Module.symvers modules.order
	find module \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete

include $(sort $(wildcard lib/*.mk) $(wildcard */*.mk))
