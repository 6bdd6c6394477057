# SPDX-License-Identifier: MIT
#
# The CMake package, what the module needs from a system, and Debian packages.

DKMS_DIR	= $(DESTDIR)/usr/src/pmulab-$(VERSION)
CMAKE_DIR	= $(DESTDIR)$(LIBDIR)/cmake/pmulab
CMAKE_FILL	= s|@VERSION@|$(VERSION)|; s|@SONAME@|$(SONAME)|; \
	s|@INCLUDE@|$(shell realpath -ms --relative-to='$(LIBDIR)' '$(PREFIX)/include')|

.PHONY: install-cmake install-dkms deb check-packages

install: install-cmake
install-cmake:
	for file in pmulab-config.cmake pmulab-config-version.cmake; do \
		sed '$(CMAKE_FILL)' packaging/$$file.in | \
			install -D -m 644 /dev/stdin $(CMAKE_DIR)/$$file || exit; \
	done

# DKMS and udev look in fixed places, so PREFIX does not apply.
install-dkms:
	for file in dkms.conf Kbuild uapi/pmulab.h $$(find module -name '*.[ch]'); do \
		install -D -m 644 $$file $(DKMS_DIR)/$$file || exit; \
	done
	install -D -m 644 -t $(DESTDIR)/lib/udev/rules.d packaging/60-pmulab.rules
	install -D -m 644 packaging/modules-load.conf $(DESTDIR)/usr/lib/modules-load.d/pmulab.conf

deb:
	@O='$(O)' packaging/build-debs

check-packages: deb
	@O='$(O)' selftests/install/packages
