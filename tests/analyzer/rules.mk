# The tests of `cudatrace run` trace the programs made for the recorder's tests.
check-analyzer: $(PROBES)

# Test programs with each runtime, for the tests that take a trace's binaries away.
APP_BUILD := $(TEST_BUILD)/apps
APP_HEADERS := $(wildcard testapps/*h kernels/*.cuh)
COMPILE_APP = mkdir -p $(@D) && $(NVCC) -std=c++17 -g -I. -arch=sm_90 --no-compress $< -o $@

$(APP_BUILD)/%.shared: testapps/%.cu $(APP_HEADERS)
	$(COMPILE_APP) -cudart shared

$(APP_BUILD)/%.static: testapps/%.cu $(APP_HEADERS) $(STANDIN_BUILD)/libcudart_static.a
	$(COMPILE_APP) -O2 -cudart static -L$(STANDIN_BUILD)

check-analyzer: $(foreach app,api_misuse mutex_handover,$(APP_BUILD)/$(app).shared $(APP_BUILD)/$(app).static)

# What `cudatrace doctor` is shown.
DOCTOR_LIBRARIES := $(TEST_BUILD)/broken/libcuda.so.1 $(TEST_BUILD)/idle/libsanitizer-public.so

$(TEST_BUILD)/broken/libcuda.so.1: tests/fixtures/broken_driver.c
$(TEST_BUILD)/idle/libsanitizer-public.so: tests/fixtures/idle_sanitizer.c
$(DOCTOR_LIBRARIES):
	mkdir -p $(@D) && $(CC) -shared -fPIC $(CFLAGS) $^ -o $@

check-analyzer: $(DOCTOR_LIBRARIES)
