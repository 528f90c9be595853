/* Where each watched function would lead without the recorder. Callable before any constructor. */
#ifndef PRELOAD_EXACT_THREADS_REAL_H
#define PRELOAD_EXACT_THREADS_REAL_H

#include "preload/arch/x86_64/frame.h"
/* They all take integers and pointers, so one signature passes any of them on. */
#define LIBC_PARAMETERS long first, long second, long third, long fourth, long fifth, long sixth, long seventh
#define LIBC_ARGUMENTS  first, second, third, fourth, fifth, sixth, seventh

/*
 * For functions that the program calls. Only syscall() can have a seventh argument, on the stack.
 * Declared as a parameter, that word of the caller's frame would be the compiler's to overwrite.
 */
#define ENTRY_PARAMETERS long first, long second, long third, long fourth, long fifth, long sixth
#define ENTRY_ARGUMENTS  first, second, third, fourth, fifth, sixth, FIRST_STACK_ARGUMENT()

typedef long libc_function(LIBC_PARAMETERS);

#define WATCH(symbol, effect) extern libc_function *next_##symbol;
#include "preload/exact/threads/functions.def"

#endif
