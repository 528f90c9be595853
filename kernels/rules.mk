# What exact mode embeds in the recorder.

NVCC := $(CUDA_HOME)/bin/nvcc
DEVICE_BUILD := $(BUILD)/obj/kernels

# Its device code, for every GPU from sm_75 on that this toolkit knows.
GPU_CODES = $(filter-out sm_5% sm_6% sm_70 sm_72,$(shell $(NVCC) --list-gpu-code))
FATBINS := $(DEVICE_BUILD)/footprint_patches.fatbin $(DEVICE_BUILD)/footprint_collect.fatbin

$(DEVICE_BUILD)/footprint_patches.fatbin: NVCC_FLAGS := --compile-as-tools-patch

$(DEVICE_BUILD)/%.fatbin: kernels/%.cu kernels/footprint.h trace/exact.h | prerequisites
	mkdir -p $(@D) && $(NVCC) --fatbin --threads 0 -I. $(NVCC_FLAGS) \
	    $(foreach code,$(GPU_CODES),-gencode arch=$(code:sm_%=compute_%),code=$(code)) $< -o $@

$(BUILD)/obj/preload/exact/kernels/device_code.o: $(FATBINS)
$(BUILD)/obj/preload/exact/kernels/device_code.o: PART_FLAGS += -Wa,-I$(DEVICE_BUILD)

# The names of the runtime's calls by callback id, as the initializer of an array.
RUNTIME_NAMES := $(DEVICE_BUILD)/runtime_names.inc

$(RUNTIME_NAMES): | prerequisites
	mkdir -p $(@D) && echo '#include <cupti_runtime_cbid.h>' | \
	    $(CC) -E $(SOURCE_FLAGS) -isystem $(CUDA_HOME)/extras/CUPTI/include - | \
	    sed -nE 's/^ *CUPTI_RUNTIME_TRACE_CBID_(cuda\w+) *= *([0-9]+).*/[\2] = "\1",/p' > $@ && test -s $@

$(BUILD)/obj/preload/exact/kernels/sanitizer.o: $(RUNTIME_NAMES)
$(BUILD)/obj/preload/exact/kernels/sanitizer.o: PART_FLAGS += -I$(DEVICE_BUILD)
