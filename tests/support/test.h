/* Tests register themselves: each file is a Check suite, and each test runs in its own process. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <glib.h>

void register_test(const TTest *test, int runs);

#define REPEATED_TEST(name, runs)                                                                            \
    static void name(int row);                                                                               \
    __attribute__((constructor)) static void register_##name(void)                                           \
    {                                                                                                        \
        static const TTest test = {#name, name, __FILE__, __LINE__};                                         \
        register_test(&test, runs);                                                                          \
    }                                                                                                        \
    static void name(int row G_GNUC_UNUSED)

#define TEST(name) REPEATED_TEST(name, 1)

/* Runs once for each element of `table`, whose index is `row`. */
#define TABLE_TEST(name, table) REPEATED_TEST(name, G_N_ELEMENTS(table))

#define assert_contains(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in: %.2000s", part, text)

#endif
