# SPDX-License-Identifier: GPL-2.0

.PHONY: lint format

lint format:
	@O='$(O)' FILES='$(FILES)' TIDY_FLAGS='$(subst ',,$(filter-out -M%,$(PMULAB_CFLAGS)))' \
		scripts/lint $@
