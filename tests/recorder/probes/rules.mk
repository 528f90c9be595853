# The programs and libraries that the recorder's tests trace.

PROBE_SOURCE := tests/recorder/probes
PROBE_BUILD := $(TEST_BUILD)/probes
PROBE_OBJECTS := $(call objects,$(PROBE_SOURCE))
PROBE_PROGRAMS := $(addprefix $(PROBE_BUILD)/,shared static bare)
PROBE_LIBRARIES := $(addprefix $(PROBE_BUILD)/,plugin.so older_plugin.so libcudart.so.12 interposer.so \
    early_locker.so early_user.so late_user.so full_disk.so small_disk.so nvtx_tool.so static_plugin.so \
    libnvjpeg.so.13 waiting_library.so)
SANITIZED_PROBES := $(addprefix $(PROBE_BUILD)/with_,asan asan_options static_asan tsan static_tsan)
PROBES := $(PROBE_PROGRAMS) $(PROBE_LIBRARIES) $(SANITIZED_PROBES) \
    $(addprefix $(PROBE_BUILD)/,exceptions kernel.cubin namesake1.cubin namesake2.cubin \
        $(addsuffix .fatbin,namesake_with_ptx with_ptx many_none many_speed many_size))

probe_library_object = $(BUILD)/obj/$(PROBE_SOURCE)/libraries/$(1).o

# Tail calls would hide the frames and the callers that the tests look for.
$(PROBE_OBJECTS): PART_FLAGS := -fPIC -fno-optimize-sibling-calls -isystem $(CUDA_HOME)/extras/CUPTI/include

$(PROBE_PROGRAMS): $(call objects_in,$(PROBE_SOURCE))
	mkdir -p $(@D) && $(CC) $(CFLAGS) $(filter %.o,$^) $(filter-out %.o,$^) -ldl -pthread -Wl,-z,lazy -o $@
$(PROBE_BUILD)/bare: $(call objects_in,$(PROBE_SOURCE)/bare)
$(PROBE_BUILD)/shared $(PROBE_BUILD)/static: $(call objects_in,$(PROBE_SOURCE)/linked) $(STANDIN_BUILD)/libcuda.so.1
$(PROBE_BUILD)/shared: $(STANDIN_BUILD)/libcudart.so.13 $(STANDIN_BUILD)/libcupti.so.13
$(PROBE_BUILD)/static: $(STANDIN_BUILD)/libcudart_static.a $(STANDIN_BUILD)/libcupti.so.13

# A versioned symbol would not take the place of libc's.
$(filter-out %_disk.so,$(PROBE_LIBRARIES)): private PROBE_FLAGS := -Wl,--default-symver
$(PROBE_LIBRARIES):
	mkdir -p $(@D) && $(CC) -shared $(CFLAGS) -Wl,-soname,$(@F) $(PROBE_FLAGS) $^ -ldl -o $@
$(PROBE_BUILD)/plugin.so: $(call probe_library_object,plugin) $(STANDIN_BUILD)/libcudart.so.13
$(PROBE_BUILD)/static_plugin.so $(PROBE_BUILD)/libnvjpeg.so.13: private PROBE_FLAGS := -Wl,--exclude-libs,ALL
$(PROBE_BUILD)/static_plugin.so $(PROBE_BUILD)/libnvjpeg.so.13: $(call probe_library_object,plugin) \
    $(STANDIN_BUILD)/libcudart_static.a
$(PROBE_BUILD)/older_plugin.so: $(call probe_library_object,plugin) $(PROBE_BUILD)/libcudart.so.12
$(PROBE_BUILD)/libcudart.so.12: $(call probe_library_object,older_runtime)
$(PROBE_BUILD)/interposer.so: $(call probe_library_object,interposer)
$(PROBE_BUILD)/full_disk.so: $(call probe_library_object,full_disk)
$(PROBE_BUILD)/small_disk.so: $(call probe_library_object,small_disk)
$(PROBE_BUILD)/waiting_library.so: $(call probe_library_object,waiting_library)
$(PROBE_BUILD)/nvtx_tool.so: $(call probe_library_object,nvtx_tool)
$(PROBE_BUILD)/early_locker.so: $(call probe_library_object,early_locker) $(STANDIN_BUILD)/libcuda.so.1
$(PROBE_BUILD)/early_user.so: $(call probe_library_object,early_user) $(STANDIN_BUILD)/libcudart.so.13
$(PROBE_BUILD)/late_user.so: $(call probe_library_object,late_user) $(STANDIN_BUILD)/libcudart.so.13

$(PROBE_BUILD)/exceptions: $(PROBE_SOURCE)/exceptions.cc $(STANDIN_BUILD)/libcudart.so.13
	mkdir -p $(@D) && $(CXX) $(CFLAGS) -isystem $(CUDA_HOME)/include $^ -o $@

# With a static runtime, the program is as clang would link it.
$(PROBE_BUILD)/with_asan: private BUILDER := gcc -fsanitize=address
$(PROBE_BUILD)/with_asan_options: private BUILDER := gcc -fsanitize=address -DOWN_OPTIONS='"exitcode=42"'
$(PROBE_BUILD)/with_static_asan: private BUILDER := gcc -fsanitize=address -static-libasan
$(PROBE_BUILD)/with_tsan: private BUILDER := gcc -fsanitize=thread
$(PROBE_BUILD)/with_static_tsan: private BUILDER := gcc -fsanitize=thread -static-libtsan
$(SANITIZED_PROBES): $(PROBE_SOURCE)/sanitized/main.c $(STANDIN_BUILD)/libcuda.so.1 $(PROBE_BUILD)/early_locker.so
	mkdir -p $(@D) && $(BUILDER) $(CFLAGS) -isystem $(CUDA_HOME)/include -Wl,--no-as-needed,-rpath,'$$ORIGIN' $^ -pthread -o $@

$(PROBE_BUILD)/kernel.cubin: $(PROBE_SOURCE)/kernel.cu
	mkdir -p $(@D) && $(CUDA_HOME)/bin/nvcc -cubin -arch=sm_90 $< -o $@

$(PROBE_BUILD)/namesake%.cubin: $(PROBE_SOURCE)/namesake.cu
	mkdir -p $(@D) && $(CUDA_HOME)/bin/nvcc -cubin -arch=sm_90 -DVARIANT=$* $< -o $@

# The stand-in's GPU is an sm_90, for which a real driver would compile these two from their PTX.
$(PROBE_BUILD)/namesake_with_ptx.fatbin: $(PROBE_SOURCE)/namesake.cu
$(PROBE_BUILD)/with_ptx.fatbin: $(PROBE_SOURCE)/architectures.cu
$(PROBE_BUILD)/namesake_with_ptx.fatbin $(PROBE_BUILD)/with_ptx.fatbin:
	mkdir -p $(@D) && $(CUDA_HOME)/bin/nvcc -fatbin -arch=sm_80 --no-compress -DVARIANT=1 $< -o $@

$(PROBE_BUILD)/many_%.fatbin: $(PROBE_SOURCE)/architectures.cu
	mkdir -p $(@D) && $(CUDA_HOME)/bin/nvcc -fatbin --compress-mode=$* -Xfatbin=-compress-all $< -o $@ \
	    $(foreach name,80 86 90a 90 100 100a,-gencode=arch=compute_$(name),code=sm_$(name))

-include $(PROBE_OBJECTS:.o=.d)
