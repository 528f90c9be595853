/*
 * A probe runs the scenario that its argument names, and prints what the trace should then hold:
 *
 *   name NAME START SIZE   lets expected lines say NAME or NAME+OFFSET for a handle or an address
 *   expect LINE            the next call, as tests/recorder/describe.h spells it
 *   frame MODULE ADDRESS   the next frame of a stack
 */
#ifndef TESTS_RECORDER_PROBES_PROBE_H
#define TESTS_RECORDER_PROBES_PROBE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct scenario {
    const char *name;
    void (*run)(void);
    struct scenario *next;
};

extern struct scenario *scenarios;

#define SCENARIO(name)                                                                                       \
    static void name(void);                                                                                  \
    __attribute__((constructor)) static void register_##name(void)                                           \
    {                                                                                                        \
        static struct scenario scenario = {#name, name, NULL};                                               \
        scenario.next = scenarios;                                                                           \
        scenarios = &scenario;                                                                               \
    }                                                                                                        \
    static void name(void)

_Noreturn void give_up(const char *file, int line, const char *condition);

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
#define OK(call)           REQUIRE((call) == 0)

#define NAME_RANGE(variable, size)                                                                           \
    printf("name " #variable " %ju %ju\n", (uintmax_t)(variable), (uintmax_t)(size))
#define NAME(variable) NAME_RANGE(variable, 1)

void expect(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define TRACED(call, ...)          (OK(call), expect(__VA_ARGS__))
#define REFUSED(call, error, line) (REQUIRE((call) == (error)), expect(line " = %d", error))

void *open_library(const char *name, int scope);

/* The library's function, with the type that its header gives it. */
#define FIND(library, function) ((__typeof__(&(function)))find_symbol(library, #function))
void *find_symbol(void *library, const char *name);

#endif
