# The traces that test_page.py needs.
TRACE_MAKER_OBJECTS := $(call objects_in,tests/integration)
TEST_OBJECTS += $(TRACE_MAKER_OBJECTS)

$(TEST_BUILD)/make_traces: $(TRACE_MAKER_OBJECTS) $(call objects,analyzer/base analyzer/read) \
    $(patsubst %,$(BUILD)/obj/tests/%.o,analyzer/builder analyzer/cuda_calls support/files)
	mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) $^ $(shell pkg-config --libs check) $(ANALYZER_LIBS) -o $@
