/* The machine code that goes with each launch. */
#include "trace/code.h"
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

static unsigned copies_of_code(const struct trace *trace, uint64_t hash)
{
    const GPtrArray *pieces = trace_definitions(trace, TRACE_CODE);
    unsigned copies = 0;

    for (guint i = 0; i < pieces->len; i++) {
        const struct trace_code *piece = pieces->pdata[i];

        ck_assert_uint_eq(piece->architecture, 90);
        ck_assert_uint_eq(piece->parameter_base, 0x210);
        copies += piece->hash == hash && piece->offset + piece->size == piece->total_size;
    }
    return copies;
}

/* A letter for each launch: the same one for the same code, and '-' for none. */
static char *spell_code_of_launches(const struct recording *recording)
{
    GString *letters = g_string_new(NULL);
    uint64_t seen[4] = {0};

    for (const struct call *call; (call = next_call_of(recording, TRACE_OP_LAUNCH));) {
        uint64_t hash = trace_kernel(recording->trace, call->launch.kernel)->definition->code_hash;
        size_t index = 0;

        if (!hash) {
            g_string_append_c(letters, '-');
            continue;
        }
        while (index < G_N_ELEMENTS(seen) - 1 && seen[index] && seen[index] != hash)
            index++;
        seen[index] = hash;
        ck_assert_uint_eq(copies_of_code(recording->trace, hash), 1);
        g_string_append_c(letters, 'a' + index);
    }
    return g_string_free(letters, false);
}

static const struct {
    struct probe probe;
    const char *code;
} namesakes[] = {
    {{"shared", "namesakes_in_modules", NULL}, "aba"},
    {{"shared", "namesakes_in_libraries", NULL}, "ab"},
    {{"shared", "namesakes_loaded_unseen", NULL}, "a-a"},
    {{"shared", "namesake_replaces_module", NULL}, "ab"},
    {{"shared", "namesakes_under_profiler", NULL}, "abb"},
    {{"shared", "namesakes_after_profiler", NULL}, "a--"},
    {{"shared", "loaded_under_profiler", NULL}, "abab"},
    {{"shared", "namesakes_in_modules", "CUDATRACE_CUPTI=0"}, "---"},
};

TABLE_TEST(a_launch_has_its_own_code_or_none, namesakes)
{
    struct recording recording = record(namesakes[row].probe);
    g_autofree char *code = spell_code_of_launches(&recording);

    ck_assert_str_eq(code, namesakes[row].code);
}

TEST(code_that_never_runs_is_not_saved)
{
    struct recording recording = record((struct probe){"shared", "namesakes_in_modules", NULL});

    ck_assert_uint_eq(trace_definitions(recording.trace, TRACE_CODE)->len, 2);
}
