# The stand-ins for the libraries that the recorder wraps.

WRAPPED_SOURCE := tests/recorder/probes/libraries
WRAPPED_BUILD := $(TEST_BUILD)/probes
WRAPPED_LINK = mkdir -p $(@D) && $(CC) -shared -fPIC $(SOURCE_FLAGS) $(CFLAGS) -Wl,-soname,$(@F) $(filter-out %.h,$^) -o $@

check-recorder: $(addprefix $(WRAPPED_BUILD)/,libcublas.so.12 libcublas.so.13 math_user12.so math_user13.so \
    copy_user.so allocator.so)
$(TEST_BUILD)/recorder: $(patsubst %,$(BUILD)/obj/preload/%.o,library/captured library/operands util/base util/shared_map)

$(WRAPPED_BUILD)/libcublas.so.%: $(WRAPPED_SOURCE)/math.c $(WRAPPED_SOURCE)/math.h
	$(WRAPPED_LINK) -DMAJOR=$* -Wl,--default-symver,-Bsymbolic-functions

$(WRAPPED_BUILD)/math_user%.so: $(WRAPPED_SOURCE)/math_user.c $(WRAPPED_BUILD)/libcublas.so.%
	$(WRAPPED_LINK) -fno-optimize-sibling-calls

# A wheel's renamed copy of version 13. It answers as 11, so that a test can tell the two apart.
$(WRAPPED_BUILD)/libcublas-1a2b.so.13.0.2: $(WRAPPED_SOURCE)/math.c $(WRAPPED_SOURCE)/math.h
	mkdir -p $(@D) && echo 'libcublas.so.13 { global: *; };' >$@.map
	$(WRAPPED_LINK) -DMAJOR=11 -Wl,--version-script,$@.map,-Bsymbolic-functions

$(WRAPPED_BUILD)/copy_user.so: $(WRAPPED_SOURCE)/math_user.c $(WRAPPED_BUILD)/libcublas-1a2b.so.13.0.2
	$(WRAPPED_LINK) -fno-optimize-sibling-calls

$(WRAPPED_BUILD)/allocator.so: $(WRAPPED_SOURCE)/allocator.c
	$(WRAPPED_LINK)
