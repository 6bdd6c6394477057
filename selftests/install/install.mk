# SPDX-License-Identifier: GPL-2.0

tests-install: $(O)/pmulab examples
