// What every test program needs, whichever CUDA API it uses: checks and the choice of variant.
#ifndef TESTAPPS_HARNESS_H
#define TESTAPPS_HARNESS_H

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <unistd.h>

constexpr int COUNT = 256;
constexpr size_t BYTES = COUNT * sizeof(int);
constexpr int VALUE = 42;

inline std::atomic<bool> any_check_failed{false};

// Carries on after a failure, as the buggy programs that these imitate do.
inline bool check_status(int status, const char *call, int line)
{
    if (status != 0) {
        std::fprintf(stderr, "line %d: %s returned %d\n", line, call, status);
        any_check_failed = true;
    }
    return status == 0;
}

#define CHECK(call) check_status((call), #call, __LINE__)

inline bool all_equal(const int *host, int value)
{
    return std::count(host, host + COUNT, value) == COUNT;
}

[[noreturn]] inline void skip(const char *reason)
{
    std::printf("skipped: %s\n", reason);
    std::exit(77);
}

// Bounds the waits that have no timeout of their own.
inline void die_if_stuck()
{
    const unsigned most_seconds = 45;
    alarm(most_seconds);
}

struct Variant {
    const char *name;
    bool (*computes_right_result)();
};

inline int run_variant(int argc, char **argv, std::initializer_list<Variant> variants)
{
    for (const Variant &variant : variants) {
        if (argc == 2 && std::strcmp(argv[1], variant.name) == 0) {
            const bool correct = variant.computes_right_result() && !any_check_failed;
            std::puts(correct ? "result=correct" : "result=wrong");
            return 0;
        }
    }
    std::fprintf(stderr, "usage: %s VARIANT, one of:\n", argv[0]);
    for (const Variant &variant : variants)
        std::fprintf(stderr, "  %s\n", variant.name);
    return 2;
}

#endif
