/* Scenarios that call the stand-in for the math libraries. */
#ifndef TESTS_RECORDER_PROBES_LINKED_MATH_FIXTURE_H
#define TESTS_RECORDER_PROBES_LINKED_MATH_FIXTURE_H

#include "tests/recorder/probes/libraries/math.h"
#include "tests/recorder/probes/linked/fixture.h"

extern void *math;
extern struct standin_math *math_settings;

/* Calls set_up. Each product then launches one kernel. */
void set_up_math(void);
void launch_bare(void);

/* Through dlsym. An argument of 64 bits must have such a type. */
#define MATH(name) ((int (*)())find_symbol(math, #name))

/* The launch that a product is expected to make: the call's name and what describe.c says of its operands. */
#define LAUNCHED "cuLaunchKernel async launch bare <<<1,1,1 1,1,1 0>>> stream=stream"
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own
#define PRODUCT(name, arguments, operands)                                                                   \
    TRACED(MATH(name) arguments, LAUNCHED " flags=4 in " #name "%s", operands)
// NOLINTEND(bugprone-macro-parentheses)

#endif
