# What is shipped is linked against stubs of an old glibc, so a symbol that is too new fails the link.
# `make GLIBC_FLOOR=` links against this machine's glibc instead, as a sanitizer's runtime needs.

GLIBC_FLOOR ?= $(if $(SANITIZERS),,2.28)

ifneq ($(GLIBC_FLOOR),)
STUBS := $(BUILD)/glibc-$(GLIBC_FLOOR)
FLOOR_PARTS := $(STUBS)/libc.so $(STUBS)/libnewer.a
# After the objects and their libraries. The stub of libc replaces a linker script that names the last two.
FLOOR_LIBS := -L$(STUBS) -lnewer -Wl,--as-needed -lm -ldl -lpthread -lrt -lc \
    -l:libc_nonshared.a -l:ld-linux-x86-64.so.2

$(STUBS)/libc.so: packaging/glibc/make-stubs
	$< $(GLIBC_FLOOR) $(STUBS) $(CC)

$(STUBS)/%.o: packaging/glibc/%.c
	mkdir -p $(@D) && $(CC) -std=gnu11 $(CFLAGS) -fno-lto -fPIC -fvisibility=hidden -c $< -o $@

$(STUBS)/libnewer.a: $(STUBS)/newer.o $(STUBS)/start.o
	$(AR) rcs $@ $^
endif
