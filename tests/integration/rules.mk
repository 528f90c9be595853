# The traces that test_page.py needs.
TRACE_MAKER_OBJECTS := $(call objects_in,tests/integration)
TEST_OBJECTS += $(TRACE_MAKER_OBJECTS)
TEST_PROGRAMS += $(TEST_BUILD)/make_traces

$(TEST_BUILD)/make_traces: $(TRACE_MAKER_OBJECTS) $(filter-out %/cli/main.o,$(ANALYZER_OBJECTS)) \
    $(patsubst %,$(BUILD)/obj/tests/analyzer/%.o,builder cuda_calls)
