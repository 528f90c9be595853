/* The CPython versions that this machine has, on PATH, under `pyenv root` or from scripts/install-conda. */
#ifndef TESTS_SUPPORT_PYTHON_H
#define TESTS_SUPPORT_PYTHON_H

#include "tests/support/test.h"

#include <stdbool.h>

#define PYTHON_SCENARIOS "tests/recorder/python/scenarios.py"

struct python {
    unsigned minor_version;
    bool is_free_threaded;
    char *program;
    char *headers; /* a folder */
    char *library; /* libpython */
};

enum python_need {
    PYTHON_SUPPORTED,
    PYTHON_UNSUPPORTED,
    PYTHON_WITH_HEADERS,
    PYTHON_WITH_LIBRARY,
    PYTHON_NEED_COUNT,
};

/* As struct python *. The first call prints each version that is missing as skipped. */
const GPtrArray *pythons(enum python_need need);

/* Runs once for each interpreter that meets the need, as pythons(need)->pdata[row]. */
#define PYTHON_TEST(name, need) REPEATED_TEST(name, (int)pythons(need)->len)

#endif
