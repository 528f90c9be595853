# make install    into $(DESTDIR)$(PREFIX)
# make uninstall  with the same two
# make dist       a wheel, a relocatable tarball and a .deb, in build/dist; needs Debian or Ubuntu

PREFIX ?= /usr/local
MAINTAINER ?= The cudatrace authors <cudatrace@example.org>

MANUAL := $(BUILD)/cudatrace.1
DIST := $(BUILD)/dist
TARBALL := $(DIST)/cudatrace-$(VERSION)-linux-x86_64.tar.gz
WHEEL := $(DIST)/cudatrace-$(VERSION)-py3-none-manylinux_2_28_x86_64.whl
DEB := $(DIST)/cudatrace_$(VERSION)_amd64.deb
SHIPPED := $(RECORDER) $(ANALYZER) $(MANUAL) LICENSE README.md CHANGELOG.md $(wildcard docs/* packaging/*)

# The analyzer without its libraries: the .deb links it to the system's, and the tarball's users to their own.
BARE_ANALYZER := $(BUILD)/obj/cudatrace.o
SHARED_ANALYZER := $(BUILD)/obj/cudatrace.shared

.PHONY: install uninstall dist
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

install: $(SHIPPED)
	packaging/files install $(BUILD)

uninstall:
	packaging/files uninstall $(BUILD)

dist: $(WHEEL) $(TARBALL) $(DEB)

$(MANUAL): $(ANALYZER) packaging/make-manual packaging/cudatrace.1.in docs/usage.md
	rm -f $@ && packaging/make-manual $(ANALYZER) >$@

$(BARE_ANALYZER): private OPTIMIZE := -O3 -flto=auto -fwhole-program -flinker-output=nolto-rel
$(BARE_ANALYZER): $(ANALYZER_OBJECTS)
	$(CC) -r $(CFLAGS) $^ -o $@

# The shared libstdc++ does not export the demangler that is used.
$(SHARED_ANALYZER): $(BARE_ANALYZER)
	$(CC) $(LDFLAGS) $< -Wl,--as-needed,-z,relro,-z,now $(shell pkg-config --libs $(PACKAGES)) \
	    -l:libstdc++.a $(LIBC_PARTS) -o $@

$(TARBALL): $(SHIPPED) $(BARE_ANALYZER)
	packaging/make-tarball $@ $(BUILD) $(BARE_ANALYZER) $(ANALYZER_LIBS)

$(WHEEL): $(TARBALL) pyproject.toml $(wildcard python/cudatrace/*.py)
	packaging/make-wheel $@ $(BUILD) $(TARBALL)

$(DEB): export MAINTAINER := $(MAINTAINER)
$(DEB): $(SHIPPED) $(SHARED_ANALYZER)
	packaging/make-deb $@ $(BUILD) $(SHARED_ANALYZER) $(VERSION)
