# SPDX-License-Identifier: GPL-2.0

tests-report: $(O)/pmulab
