# SPDX-License-Identifier: GPL-2.0

MODEL_PROOF := $(O)/selftests/model/proof/proof.o

$(MODEL_PROOF): $(O)/%.o: %.c | $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(TEST_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(filter $(O)/selftests/model/%,$(TEST_PROGRAMS)): $(MODEL_PROOF)

-include $(MODEL_PROOF:.o=.d)
