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

.DELETE_ON_ERROR:
.PHONY: all module user install clean

all: module user

module:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	$(RM) -r $(O) *.ko *.o *.mod *.mod.c .*.cmd .*.o Module.symvers modules.order
	find module \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete

include $(sort $(wildcard lib/*.mk) $(wildcard */*.mk))
