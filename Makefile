# make        the recorder and the analyzer
# make install, uninstall, dist  see packaging/rules.mk
# make check  the Check suites (scripts/test runs these and the test programs)

VERSION := 0.1.0
BUILD ?= build
# Relative if it is in the checkout, whose own path may have a space.
CUDA_HOME := $(subst $(CURDIR)/.toolkit,.toolkit,$(shell CUDA_HOME='$(CUDA_HOME)' scripts/cuda-home))

OPTIMIZE := -O2
CFLAGS ?= $(OPTIMIZE) -g
override CFLAGS += -Wall -Wextra $(if $(CI),-Werror)
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -isystem $(CUDA_HOME)/include

PACKAGES := glib-2.0 jansson libdw libelf libzstd zlib
package_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(1)))
ANALYZER_FLAGS := $(call package_flags,$(PACKAGES)) -DCUDATRACE_VERSION='"$(VERSION)"'
# Static, so that the binary runs on GPU machines without them. libstdc++ gives the demangler.
LIBC_PARTS := -lm -ldl -lpthread -pthread
STATIC_LIBS := $(filter-out $(LIBC_PARTS),$(shell pkg-config --silence-errors --static --libs $(PACKAGES)))
ANALYZER_LIBS := -Wl,-Bstatic $(STATIC_LIBS) -llzma -lbz2 -lstdc++ -Wl,-Bdynamic $(LIBC_PARTS) -Wl,--gc-sections

# Every CUDA call passes through a dozen small functions in as many files.
# Sorted by alignment, their variables share a page, apart from the large tables.
RECORDER_FLAGS := -fPIC -fvisibility=hidden -fno-plt -flto=auto -fdata-sections -Wl,--sort-section=alignment

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(sort $(shell find $(1) -name '*.[cS]'))))
RECORDER_OBJECTS := $(call objects,preload)
ANALYZER_OBJECTS := $(call objects,analyzer)

RECORDER := $(BUILD)/lib/libcudatrace.so
ANALYZER := $(BUILD)/bin/cudatrace

.PHONY: all check-sanitizer-abi clean prerequisites print-tidy-flags
.DELETE_ON_ERROR:

all: $(RECORDER) $(ANALYZER)

include packaging/glibc/rules.mk

prerequisites:
	@test -f '$(CUDA_HOME)/include/cuda.h' && pkg-config --print-errors --exists $(PACKAGES) || \
	    { echo 'Something that the build needs is missing: scripts/setup installs it.' >&2; exit 1; }

$(RECORDER_OBJECTS): PART_FLAGS := $(RECORDER_FLAGS) -isystem $(CUDA_HOME)/extras/CUPTI/include
# Link-time optimization would part its .symver directives from their uses.
$(BUILD)/obj/preload/exact/threads/real.o: PART_FLAGS += -fno-lto
$(ANALYZER_OBJECTS): PART_FLAGS := $(ANALYZER_FLAGS)
$(BUILD)/obj/analyzer/report/html/assets.o: $(wildcard $(addprefix analyzer/report/html/*.,html css js))
# Every event passes through dozens of small functions.
$(ANALYZER_OBJECTS) $(ANALYZER): OPTIMIZE := -O3 -flto=auto

COMPILE = mkdir -p $(@D) && $(CC) $(SOURCE_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.c Makefile | prerequisites
	$(COMPILE)

$(BUILD)/obj/%.o: %.S Makefile | prerequisites
	$(COMPILE)

include kernels/rules.mk

$(BUILD)/obj/analyzer/findings/rules_page.o: docs/rules.md

# The recorder's own calls of the libc functions that it watches go straight to libc. Its locks do
# not: a ThreadSanitizer inside the program sees the recorder's memcpy, so it must see them too.
WATCHED := $(shell sed -n 's/^WATCH.\([a-z_]*\),.*/\1/p' preload/exact/threads/functions.def)
WRAPPED := $(filter-out pthread_mutex_lock pthread_mutex_unlock,$(WATCHED))
$(RECORDER): override LDFLAGS += $(WRAPPED:%=-Wl,--wrap=%) -Wl,--version-script=preload/exact/threads/versions.map

# Never unloaded, since exit handlers point into it; bound at once, so no hook enters the loader.
$(RECORDER): $(RECORDER_OBJECTS) $(FLOOR_PARTS)
	mkdir -p $(@D) && $(CC) -shared $(RECORDER_FLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--no-undefined,-z,nodelete,-z,now \
	    $(filter %.o,$^) $(FLOOR_LIBS) -ldl -pthread -o $@

$(ANALYZER): $(ANALYZER_OBJECTS) $(FLOOR_PARTS)
	mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(ANALYZER_LIBS) $(FLOOR_LIBS) -o $@

SANITIZER_FLAGS = -isystem $(shell scripts/find-sanitizer) -isystem $(CUDA_HOME)/extras/CUPTI/include

check-sanitizer-abi:
	$(CC) $(SOURCE_FLAGS) $(SANITIZER_FLAGS) $(CFLAGS) -fsyntax-only tests/sanitizer_abi.c

print-tidy-flags: $(RUNTIME_NAMES)
	@echo $(SOURCE_FLAGS) $(ANALYZER_FLAGS) $(SANITIZER_FLAGS) -I$(DEVICE_BUILD)

clean:
	rm -rf $(BUILD)

-include packaging/rules.mk
-include tests/standin/rules.mk
-include tests/rules.mk
-include tests/analyzer/rules.mk
-include $(RECORDER_OBJECTS:.o=.d) $(ANALYZER_OBJECTS:.o=.d)
