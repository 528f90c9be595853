#include "analyzer/read/results.h"

#include <glib.h>

static const struct {
    int code;
    const char *runtime, *driver;
} results[] = {
#define RESULT(code, runtime, driver) {code, runtime, driver},
#include "analyzer/read/results.def"
#undef RESULT
};

const char *result_name(int result, bool in_runtime_terms)
{
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        const char *runtime = results[i].runtime, *driver = results[i].driver;

        if (results[i].code == result)
            return (in_runtime_terms && runtime) || !driver ? runtime : driver;
    }

    g_autofree char *name = g_strdup_printf("error %d", result);
    return g_intern_string(name);
}
