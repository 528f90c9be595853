# The stand-in CUDA: driver, runtime and CUPTI for testing without a GPU. Never shipped.

STANDIN_SOURCE := tests/standin
STANDIN_BUILD := $(BUILD)/standin
STANDIN_COMPILE = $(CC) $(CFLAGS) -std=gnu11 -fPIC -fvisibility=hidden -pthread \
	-isystem $(CUDA_HOME)/include -MMD -MP -c $< -o $@
STANDIN_LINK = $(CC) $(CFLAGS) -shared -pthread -Wl,-soname,$(@F),-Bsymbolic,-z,defs,-z,nodelete $^ -o $@ -ldl

# $(call standin_objects,source folder,object folder)
standin_objects = $(patsubst $(STANDIN_SOURCE)/%.c,$(STANDIN_BUILD)/$(2)/%.o,$(wildcard $(STANDIN_SOURCE)/$(1)/*.c))

.PHONY: standin
standin: $(addprefix $(STANDIN_BUILD)/,libcuda.so.1 libcuda.so libcudart.so.13 libcudart_static.a libcupti.so.13)

# It also loads under the oldest glibc.
$(STANDIN_BUILD)/libcuda.so.1: $(call standin_objects,driver,shared) | $(FLOOR_PARTS)
	$(STANDIN_LINK) $(FLOOR_LIBS)

$(STANDIN_BUILD)/libcuda.so: $(STANDIN_BUILD)/libcuda.so.1
	ln -sf $(<F) $@

# Like NVIDIA's, these two version their symbols with their soname.
$(STANDIN_BUILD)/libcudart.so.13: $(call standin_objects,runtime,shared)
	$(STANDIN_LINK) -Wl,--default-symver

$(STANDIN_BUILD)/libcupti.so.13: $(call standin_objects,cupti,shared) $(STANDIN_BUILD)/callback_names.o
	$(STANDIN_LINK) -Wl,--default-symver

$(STANDIN_BUILD)/libcudart_static.a: $(call standin_objects,runtime,static)
	rm -f $@
	$(AR) rcs $@ $^

$(STANDIN_BUILD)/shared/%.o: $(STANDIN_SOURCE)/%.c
	@mkdir -p $(@D)
	$(STANDIN_COMPILE)

$(STANDIN_BUILD)/static/%.o: $(STANDIN_SOURCE)/%.c
	@mkdir -p $(@D)
	$(STANDIN_COMPILE) -DSTANDIN_STATIC -g0

$(STANDIN_BUILD)/callback_names.o: $(STANDIN_BUILD)/callback_names.c
	$(STANDIN_COMPILE) -I$(STANDIN_SOURCE)/cupti

# The names come from the installed toolkit, so that none of its text is committed.
$(STANDIN_BUILD)/callback_names.c:
	@mkdir -p $(@D)
	{ echo '#include "callback_names.h"'; \
	  echo 'const char *const callback_names[CUPTI_CB_DOMAIN_SIZE][TOOLS_CALLBACK_IDS] = {'; \
	  echo '#include <cupti.h>' | $(CC) -E -isystem $(CUDA_HOME)/include - | sed -nE \
	    's/^ *(CUPTI_(DRIVER|RUNTIME)_TRACE_CBID_(_*cu\w+)).*/[CUPTI_CB_DOMAIN_\2_API][\1] = "\3",/p'; \
	  echo '};'; } > $@

-include $(wildcard $(STANDIN_BUILD)/*.d $(STANDIN_BUILD)/*/*/*.d)
include $(STANDIN_SOURCE)/nccl/rules.mk
