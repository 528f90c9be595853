// Entry points are written once, as (type, name) pairs, and these macros spell the rest.
#ifndef STANDIN_SIGNATURE_H
#define STANDIN_SIGNATURE_H

#ifdef STANDIN_STATIC
#define EXPORT __attribute__((visibility("hidden")))
#else
#define EXPORT __attribute__((visibility("default")))
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Leaves the calling function with the status of a step that failed.
#define TRY(step)                                                                                            \
    do {                                                                                                     \
        int step_status = (int)(step);                                                                       \
        if (step_status != 0)                                                                                \
            return step_status;                                                                              \
    } while (0)

#define PARAMETERS(...) EACH(PARAMETER, __VA_ARGS__)
#define ARGUMENTS(...)  EACH(ARGUMENT, __VA_ARGS__)

#define PARAMETER(type, name) type name __attribute__((unused))
#define PARAMETER_NONE        void
#define ARGUMENT(type, name)  name
#define ARGUMENT_NONE

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH(f, ...)                                                                                         \
    TWELFTH(__VA_ARGS__ __VA_OPT__(, ) EACH11, EACH10, EACH9, EACH8, EACH7, EACH6, EACH5, EACH4, EACH3,      \
            EACH2, EACH1, EACH0, )                                                                           \
    (f, __VA_ARGS__)
#define TWELFTH(a, b, c, d, e, f, g, h, i, j, k, twelfth, ...) twelfth
#define EACH0(f, ...)                                          f##_NONE
#define EACH1(f, pair)                                         f pair
#define EACH2(f, pair, ...)                                    f pair, EACH1(f, __VA_ARGS__)
#define EACH3(f, pair, ...)                                    f pair, EACH2(f, __VA_ARGS__)
#define EACH4(f, pair, ...)                                    f pair, EACH3(f, __VA_ARGS__)
#define EACH5(f, pair, ...)                                    f pair, EACH4(f, __VA_ARGS__)
#define EACH6(f, pair, ...)                                    f pair, EACH5(f, __VA_ARGS__)
#define EACH7(f, pair, ...)                                    f pair, EACH6(f, __VA_ARGS__)
#define EACH8(f, pair, ...)                                    f pair, EACH7(f, __VA_ARGS__)
#define EACH9(f, pair, ...)                                    f pair, EACH8(f, __VA_ARGS__)
#define EACH10(f, pair, ...)                                   f pair, EACH9(f, __VA_ARGS__)
#define EACH11(f, pair, ...)                                   f pair, EACH10(f, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#endif
