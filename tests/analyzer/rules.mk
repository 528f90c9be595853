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
