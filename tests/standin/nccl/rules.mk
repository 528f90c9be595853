# The stand-in NCCL. It has a folder of its own, so that it never takes the place of PyTorch's.

STANDIN_NCCL := $(STANDIN_BUILD)/nccl/libnccl.so.2
STANDIN_NCCL_KERNEL := $(STANDIN_BUILD)/nccl/kernel.fatbin

standin: $(STANDIN_NCCL)

# Not -Bsymbolic: NCCL calls some of its own entry points through the dynamic linker.
$(STANDIN_NCCL): $(call standin_objects,nccl,shared) $(STANDIN_BUILD)/libcuda.so.1
	$(CC) $(CFLAGS) -shared -pthread -Wl,-soname,$(@F),-z,defs,-z,nodelete $^ -o $@

$(STANDIN_NCCL_KERNEL): $(STANDIN_SOURCE)/nccl/kernel.cu
	mkdir -p $(@D) && $(NVCC) -fatbin -arch=sm_90 --no-compress $< -o $@

$(STANDIN_BUILD)/shared/nccl/comm.o: $(STANDIN_NCCL_KERNEL)
$(STANDIN_BUILD)/shared/nccl/comm.o: override CFLAGS += -D_GNU_SOURCE -Wa,-I$(dir $(STANDIN_NCCL_KERNEL))

# A rank that runs a script, for the tests and the benchmark of whole jobs.
standin: $(STANDIN_BUILD)/nccl/rank

$(STANDIN_BUILD)/nccl/rank: tests/fixtures/rank.c $(STANDIN_NCCL) $(STANDIN_BUILD)/libcuda.so.1
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) -O0 $^ -Wl,-rpath,'$$ORIGIN:$$ORIGIN/..' -ldl -o $@
