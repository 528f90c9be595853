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

        ck_assert(piece->architecture == 90 || piece->architecture == 80);
        ck_assert_uint_eq(piece->parameter_base, piece->architecture == 90 ? 0x210 : 0x160);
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
    /* With a static runtime, the code comes from callbacks. */
    {{"static", "namesakes_in_modules", NULL}, "aba"},
    {{"static", "namesakes_in_libraries", NULL}, "ab"},
    {{"static", "namesakes_loaded_unseen", NULL}, "a-a"},
    {{"static", "namesake_replaces_module", NULL}, "ab"},
    {{"static", "namesakes_under_profiler", NULL}, "abb"},
    {{"static", "namesakes_after_profiler", NULL}, "abb"},
    {{"static", "loaded_under_profiler", NULL}, "abab"},
    {{"static", "namesakes_in_modules", "CUDATRACE_CUPTI=0"}, "aba"},
    {{"shared", "namesakes_in_modules", NULL}, "aba"},
    {{"shared", "namesakes_in_libraries", NULL}, "ab"},
    {{"shared", "namesakes_loaded_unseen", NULL}, "aba"},
    {{"shared", "namesake_replaces_module", NULL}, "ab"},
    {{"shared", "namesakes_after_profiler", NULL}, "abb"},
    {{"shared", "cubins_need_no_callbacks", NULL}, "aaaa"},
    {{"shared", "functions_made_unseen", NULL}, "a-"},
    {{"shared", "ptx_needs_callbacks", NULL}, "a"},
    {{"shared", "ptx_loaded_unseen", NULL}, "a"},
    {{"shared", "namesake_of_an_unreported_kernel", NULL}, "-"},
    {{"shared", "ptx_under_profiler", NULL}, "a"},
    {{"shared", "ptx_under_profiler", "CUDATRACE_CUPTI=0"}, "-"},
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
