# libFuzzer targets. They need clang and its flags, which scripts/fuzz supplies.

FUZZ_OBJECTS := $(call objects_in,tests/fuzz)
FUZZERS := $(addprefix $(BUILD)/bin/,raw_trace packed_trace disassembly suppressions)

$(FUZZ_OBJECTS): PART_FLAGS := $(ANALYZER_FLAGS)

$(FUZZERS): $(BUILD)/bin/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/analyze_file.o \
    $(filter-out $(BUILD)/obj/analyzer/cli/%,$(ANALYZER_OBJECTS))
	mkdir -p $(@D) && $(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(shell pkg-config --libs $(PACKAGES)) -l:libstdc++.a -o $@

-include $(FUZZ_OBJECTS:.o=.d)
