# The Check suites: one binary for each folder. CK_RUN_SUITE=FILE or CK_RUN_CASE=TEST picks a part.

TEST_BUILD := $(BUILD)/tests
objects_in = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $(1)/*.c)))

SUPPORT_OBJECTS := $(call objects_in,tests/support)
RECORDER_TEST_OBJECTS := $(filter-out $(BUILD)/obj/tests/recorder/probes/% %/embedder.o %/caller.o,$(call objects,tests/recorder))
ANALYZER_TEST_OBJECTS := $(call objects,tests/analyzer)
RING_TEST_OBJECTS := $(call objects_in,tests/ring)
RERECORD_OBJECTS := $(call objects_in,tests/ring/rerecord)
TEST_OBJECTS := $(RERECORD_OBJECTS) $(SUPPORT_OBJECTS) $(RECORDER_TEST_OBJECTS) $(ANALYZER_TEST_OBJECTS) $(RING_TEST_OBJECTS)
TEST_PROGRAMS := $(addprefix $(TEST_BUILD)/,recorder analyzer ring)
RING_OBJECTS := $(patsubst %,$(BUILD)/obj/preload/%.o,util/base util/descriptors util/routine ring/disk \
    ring/file ring/recycle ring/ring ring/roll_call state/compact state/define state/liveness)

include tests/recorder/probes/rules.mk
include tests/recorder/library/rules.mk
include tests/kernels/rules.mk
include tests/recorder/exact/rules.mk
include tests/fuzz/rules.mk
include tests/integration/rules.mk

.PHONY: check check-recorder check-analyzer check-ring
check: check-recorder check-analyzer check-ring

check-recorder: $(TEST_BUILD)/recorder all $(PROBES) standin
	$<

check-analyzer: $(TEST_BUILD)/analyzer $(TEST_BUILD)/rerecord all standin
	$<

check-ring: $(TEST_BUILD)/ring
	$<

$(TEST_OBJECTS): PART_FLAGS := $(ANALYZER_FLAGS) $(call package_flags,check)

# For scripts/sanitize. A sanitized recorder could not be preloaded, so only its ring ever is.
ifdef SANITIZERS
SANITIZE := -fsanitize=$(SANITIZERS) -fno-sanitize-recover=all
$(ANALYZER_OBJECTS) $(TEST_OBJECTS) $(if $(filter thread,$(SANITIZERS)),$(RING_OBJECTS)): PART_FLAGS += $(SANITIZE)
$(ANALYZER) $(TEST_PROGRAMS) $(TEST_BUILD)/rerecord: private override LDFLAGS += $(SANITIZE)
endif

$(TEST_BUILD)/recorder: $(RECORDER_TEST_OBJECTS) $(call objects,analyzer/base analyzer/read preload/compression) \
    $(patsubst %,$(BUILD)/obj/preload/%.o,cuda/code/cubin cuda/code/fatbin util/safe_read)
$(TEST_BUILD)/analyzer: $(ANALYZER_TEST_OBJECTS) $(filter-out %/cli/main.o,$(ANALYZER_OBJECTS))
$(TEST_BUILD)/ring: $(RING_TEST_OBJECTS) $(RING_OBJECTS) $(call objects,analyzer/base analyzer/read)
$(TEST_PROGRAMS): $(SUPPORT_OBJECTS)
	mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) $^ $(shell pkg-config --libs check) $(ANALYZER_LIBS) -o $@

$(TEST_BUILD)/rerecord: $(RERECORD_OBJECTS) $(BUILD)/obj/tests/ring/writer.o $(RING_OBJECTS) \
    $(call objects,analyzer/base analyzer/read)
	mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZER_LIBS) -o $@

-include $(TEST_OBJECTS:.o=.d)
