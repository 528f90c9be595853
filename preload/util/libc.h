/* The definitions that the functions in libc.def hide. */
#ifndef PRELOAD_UTIL_LIBC_H
#define PRELOAD_UTIL_LIBC_H

enum libc_function {
#define FUNCTION(name)      LIBC_##name,
#define TRANSFER(name, ...) LIBC_##name,
#include "preload/util/libc.def"
    LIBC_FUNCTION_COUNT
};

void *libc_function(enum libc_function function);

#define REAL(name) ((__typeof__(&(name)))libc_function(LIBC_##name))

/* Exports a function under libc's name, clear of the macros and inline forms in libc's headers. */
#define INTERPOSES(name) __asm__(#name) __attribute__((visibility("default")))

#endif
