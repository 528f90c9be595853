/* What a demangled signature says of each parameter. */
#include "analyzer/model/memory/signature.h"
#include "tests/support/test.h"

/* One letter for each parameter: read, write or unknown. */
static const struct {
    const char *signature, *modes;
} signatures[] = {
    {"scale(float*, float const*, int)", "wr?"},
    {"scale(float* restrict, float const* restrict)", "wr"},
    {"scale(float* const)", "w"},
    {"flags(int volatile*, float**, float const* const*)", "??r"},
    {"void apply<pair<int, float>, 4>(pair<int, float> const*, pair<int*, int*>, int*)", "r?w"},
    {"(anonymous namespace)::fill(int*)", "w"},
    {"void each<main::{lambda(int, int)#1}>(main::{lambda(int, int)#1}, char*)", "?w"},
    {"call(void (*)(int*, int), int*)", "?w"},
    {"fewer(int*)", "??"},
    {"more(int*, int*)", "?"},
    {"extern_c", "??"},
    {")", "?"},
    {NULL, "?"},
};

TABLE_TEST(modes_of_a_signature, signatures)
{
    static const char letters[] = {
        [ACCESS_UNKNOWN] = '?', [ACCESS_READ] = 'r', [ACCESS_ATOMIC] = 'a', [ACCESS_WRITE] = 'w'};
    size_t count = strlen(signatures[row].modes);
    g_autofree uint8_t *modes = declared_modes(signatures[row].signature, count);
    char found[8] = "";

    for (size_t i = 0; i < count; i++)
        found[i] = letters[modes[i]];
    ck_assert_str_eq(found, signatures[row].modes);
}
