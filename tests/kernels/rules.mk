# Sample kernels, compiled for each architecture that the analyzer reads and for the host.

SAMPLE_BUILD := $(TEST_BUILD)/kernels
SAMPLE_HEADERS := tests/kernels/kernels.h tests/kernels/portable.cuh
SAMPLE_CUBINS := $(patsubst %,$(SAMPLE_BUILD)/samples.%.cubin,75 80 86 89 90 100 120) \
                 $(patsubst %,$(SAMPLE_BUILD)/tensor_maps.%.cubin,90 100 120)
COMPILE_SAMPLE = mkdir -p $(@D) && $(CUDA_HOME)/bin/nvcc -cubin -arch=sm_$* -I. $< -o $@

$(SAMPLE_BUILD)/samples.%.cubin: tests/kernels/samples.cu $(SAMPLE_HEADERS)
	$(COMPILE_SAMPLE)

$(SAMPLE_BUILD)/tensor_maps.%.cubin: tests/kernels/tensor_maps.cu
	$(COMPILE_SAMPLE)

$(SAMPLE_BUILD)/samples.o: tests/kernels/samples.cu $(SAMPLE_HEADERS)
	mkdir -p $(@D) && $(CXX) -x c++ -O1 -fno-exceptions -I. -c $< -o $@

$(TEST_BUILD)/analyzer: $(SAMPLE_BUILD)/samples.o
check-analyzer: $(SAMPLE_CUBINS)
