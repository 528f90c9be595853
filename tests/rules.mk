# The Check suites: one binary for each folder. CK_RUN_SUITE=FILE or CK_RUN_CASE=TEST picks a part.

TEST_BUILD := $(BUILD)/tests
objects_in = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $(1)/*.c)))

SUPPORT_OBJECTS := $(call objects_in,tests/support)
RECORDER_TEST_OBJECTS := $(call objects_in,tests/recorder)
ANALYZER_TEST_OBJECTS := $(if $(wildcard tests/analyzer),$(call objects,tests/analyzer))
TEST_OBJECTS := $(SUPPORT_OBJECTS) $(RECORDER_TEST_OBJECTS) $(ANALYZER_TEST_OBJECTS)

include tests/recorder/probes/rules.mk
include tests/kernels/rules.mk

.PHONY: check check-recorder check-analyzer
check: check-recorder $(if $(ANALYZER_TEST_OBJECTS),check-analyzer)

check-recorder: $(TEST_BUILD)/recorder all $(PROBES) standin
	$<

check-analyzer: $(TEST_BUILD)/analyzer all standin
	$<

$(TEST_OBJECTS): PART_FLAGS := $(ANALYZER_FLAGS) $(call package_flags,check)

$(TEST_BUILD)/recorder: $(RECORDER_TEST_OBJECTS) $(call objects,analyzer/base analyzer/read) \
    $(BUILD)/obj/preload/measure/ranges.o
$(TEST_BUILD)/analyzer: $(ANALYZER_TEST_OBJECTS) $(filter-out %/cli/main.o,$(ANALYZER_OBJECTS))
$(TEST_BUILD)/recorder $(TEST_BUILD)/analyzer: $(SUPPORT_OBJECTS)
	mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) $^ $(shell pkg-config --libs check) $(ANALYZER_LIBS) -o $@

-include $(TEST_OBJECTS:.o=.d)
