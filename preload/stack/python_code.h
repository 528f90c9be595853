/* Reads names and lines from a CPython code object. */
#ifndef PRELOAD_STACK_PYTHON_CODE_H
#define PRELOAD_STACK_PYTHON_CODE_H

#include "preload/stack/interpreter.h"

/* Tells a code object from an earlier one at its address, in constant time. */
uint64_t code_fingerprint(const struct interpreter *python, const void *code);

/* The line of an instruction, counted in two-byte units; 0 if it has none. */
uint32_t code_line(const struct interpreter *python, const void *code, int64_t instruction);

/* Writes the string at `field` as UTF-8, cut to fit, and returns its size with the NUL. */
size_t code_string(const struct interpreter *python, const void *code, size_t field, char *out,
                   size_t capacity);

#endif
