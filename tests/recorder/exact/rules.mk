# What the tests of exact mode's measuring need.

$(TEST_BUILD)/recorder: $(patsubst %,$(BUILD)/obj/preload/%.o,util/base util/settings cuda/code/cubin \
    $(addprefix exact/kernels/,kept_graphs module_survey page_runs results selection))

$(TEST_BUILD)/special_accesses.%.cubin: tests/recorder/exact/special_accesses.cu
	$(COMPILE_SAMPLE)

$(PROBE_BUILD)/libsanitizer-public.so: $(call probe_library_object,sanitizer)
	mkdir -p $(@D) && $(CC) -shared $(CFLAGS) -Wl,-soname,$(@F) $^ -o $@

check-recorder: $(patsubst %,$(TEST_BUILD)/special_accesses.%.cubin,90 100 120) $(PROBE_BUILD)/libsanitizer-public.so
