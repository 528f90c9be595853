/* The machine code that goes with each launch. */
#include "trace/code.h"
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

struct target {
    unsigned architecture, parameter_base;
};

static unsigned copies_of_code(const struct trace *trace, uint64_t hash, struct target target)
{
    const GPtrArray *pieces = trace_definitions(trace, TRACE_CODE);
    unsigned copies = 0;

    for (guint i = 0; i < pieces->len; i++) {
        const struct trace_code *piece = pieces->pdata[i];

        ck_assert_uint_eq(piece->architecture, target.architecture);
        ck_assert_uint_eq(piece->parameter_base, target.parameter_base);
        copies += piece->hash == hash && piece->offset + piece->size == piece->total_size;
    }
    return copies;
}

/* A letter for each launch: the same one for the same code, and '-' for none. */
static char *spell_code_of_launches(const struct recording *recording, struct target target)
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
        ck_assert_uint_eq(copies_of_code(recording->trace, hash, target), 1);
        g_string_append_c(letters, 'a' + index);
    }
    return g_string_free(letters, false);
}

struct expectation {
    struct probe probe;
    const char *code;
};

static const struct expectation namesakes[] = {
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
    {{"shared", "namesakes_under_profiler", NULL}, "abb"},
    {{"shared", "loaded_under_profiler", NULL}, "abab"},
    {{"shared", "namesakes_after_profiler", NULL}, "abb"},
    {{"shared", "namesakes_after_profiler", "CUDA_FORCE_PTX_JIT=1"}, "a--"},
    {{"shared", "cubins_need_no_callbacks", NULL}, "aaaa"},
    {{"shared", "function_is_looked_up_for_each_launch", NULL}, "aaabbbbbb"},
    {{"shared", "functions_made_unseen", NULL}, "a-"},
    {{"shared", "namesake_of_an_unreported_kernel", NULL}, "-"},
};

TABLE_TEST(a_launch_has_its_own_code_or_none, namesakes)
{
    struct recording recording = record(namesakes[row].probe);
    g_autofree char *code = spell_code_of_launches(&recording, (struct target){90, 0x210});

    ck_assert_str_eq(code, namesakes[row].code);
}

static const struct expectation with_ptx[] = {
    {{"shared", "ptx_needs_callbacks", NULL}, "a"},
    {{"shared", "ptx_loaded_unseen", NULL}, "a"},
    {{"shared", "ptx_under_profiler", NULL}, "a"},
    {{"shared", "ptx_under_profiler", "CUDATRACE_CUPTI=0"}, "-"},
};

/* The stand-in cannot compile, and reports the fatbin's sm_80 cubin. */
TABLE_TEST(what_the_driver_may_compile_comes_from_callbacks, with_ptx)
{
    struct recording recording = record(with_ptx[row].probe);
    g_autofree char *code = spell_code_of_launches(&recording, (struct target){80, 0x160});

    ck_assert_str_eq(code, with_ptx[row].code);
}

TEST(code_that_never_runs_is_not_saved)
{
    struct recording recording = record((struct probe){"shared", "namesakes_in_modules", NULL});

    ck_assert_uint_eq(trace_definitions(recording.trace, TRACE_CODE)->len, 2);
}
