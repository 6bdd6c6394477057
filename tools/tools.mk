# SPDX-License-Identifier: MIT
#
# The pmulab command. Loading shared libraries would be a third of a short run,
# so it is linked statically where the system has the archives. STATIC= prevents
# that, as a distribution's package should.

ARCHIVES = $(wildcard $(foreach name,c jansson,$(shell $(CC) -print-file-name=lib$(name).a)))
STATIC	?= $(if $(findstring -fsanitize,$(CFLAGS)),,$(if $(word 2,$(ARCHIVES)),-static))

TOOL_OBJECTS := $(patsubst %.c,$(O)/%.o,$(sort $(wildcard tools/*.c)))

# Without -Ilib, only the library's public headers can be included.
$(O)/tools/%.o: tools/%.c | $(UAPI_HEADER)
	@mkdir -p $(@D)
	$(CC) $(filter-out -Ilib,$(PMULAB_CFLAGS)) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# Two mappings fewer to set up and tear down are 2% of such a run.
$(O)/pmulab: $(TOOL_OBJECTS) $(O)/libpmulab.a
	$(CC) $(CFLAGS) $(STATIC) $(STATIC:%=-Wl,-z,noseparate-code,--gc-sections) $(LDFLAGS) \
		-o $@ $^ $(PMULAB_LIBS)

user: $(O)/pmulab

.PHONY: install-tools
install: install-tools
install-tools: $(O)/pmulab
	install -D -t $(DESTDIR)$(PREFIX)/bin $<
	install -D -m 644 tools/completion.bash \
		$(DESTDIR)$(PREFIX)/share/bash-completion/completions/pmulab
	for page in docs/man/*.[1-8]; do \
		install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man$${page##*.} $$page || exit; \
	done

-include $(TOOL_OBJECTS:.o=.d)
