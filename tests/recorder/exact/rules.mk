# What the tests of exact mode's measuring need.

$(TEST_BUILD)/recorder: $(patsubst %,$(BUILD)/obj/preload/%.o,util/base util/settings util/shared_map cuda/code/cubin \
    $(addprefix exact/kernels/,address_flow kept_graphs module_survey page_runs repeats results selection))

$(TEST_BUILD)/special_accesses.%.cubin: tests/recorder/exact/special_accesses.cu
	$(COMPILE_SAMPLE)

$(TEST_BUILD)/address_sources.%.cubin: tests/recorder/exact/address_sources.cu
	$(COMPILE_SAMPLE)

$(PROBE_BUILD)/libsanitizer-public.so: $(call probe_library_object,sanitizer)
	mkdir -p $(@D) && $(CC) -shared $(CFLAGS) -Wl,-soname,$(@F) $^ -o $@

check-recorder: $(patsubst %,$(TEST_BUILD)/special_accesses.%.cubin,90 100 120) $(PROBE_BUILD)/libsanitizer-public.so
check-recorder: $(patsubst %,$(TEST_BUILD)/address_sources.%.cubin,75 86 90 120)
