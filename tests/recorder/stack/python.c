/* Recorded Python frames equal those that Python itself sees. */
#include "tests/support/python.h"

#include "preload/stack/python_layout.h"
#include "tests/recorder/recording.h"
#include "tests/support/files.h"
#include "tests/support/tracing.h"

static struct recording record_command(const char *const *arguments)
{
    struct recording recording = {0};
    g_autofree char *path = trace_of_program(arguments, &recording.outcome);

    recording.trace = trace_open(path, NULL);
    ck_assert(recording.trace);
    return recording;
}

static struct recording record_scenario(enum python_need need, int row, const char *scenario)
{
    const struct python *python = pythons(need)->pdata[row];

    return record_command(STRINGS(python->program, PYTHON_SCENARIOS, scenario));
}

/* In the form that the scenarios print. */
static char *next_python_stack(const struct recording *recording)
{
    const GPtrArray *definitions = trace_definitions(recording->trace, TRACE_SCRIPT_FRAME);
    const struct call *call = next_call_of(recording, TRACE_OP_CONTEXT_SYNC);
    GString *text = g_string_new(NULL);
    size_t count;

    ck_assert(call);

    const uint64_t *frames = trace_stack(recording->trace, call->head.stack, &count);
    ck_assert(count && trace_frame_module(frames[count - 1]) != TRACE_SCRIPT_MODULE);
    for (size_t i = 0; trace_frame_module(frames[i]) == TRACE_SCRIPT_MODULE; i++) {
        const struct trace_script_frame *frame = definitions->pdata[trace_frame_address(frames[i]) - 1];

        g_string_append_printf(text, "%s%s %s:%u", i ? "|" : "", frame->strings,
                               frame->strings + strlen(frame->strings) + 1, frame->line);
    }
    return g_string_free(text, FALSE);
}

static void assert_printed_stacks(struct recording recording)
{
    g_autoptr(GPtrArray) expected = printed_lines(&recording, "stack");

    ck_assert_uint_gt(expected->len, 0);
    for (guint i = 0; i < expected->len; i++) {
        g_autofree char *recorded = next_python_stack(&recording);

        ck_assert_str_eq(recorded, expected->pdata[i]);
    }
}

PYTHON_TEST(nested_calls, PYTHON_SUPPORTED)
{
    assert_printed_stacks(record_scenario(PYTHON_SUPPORTED, row, "nested"));
}

PYTHON_TEST(stacks_that_differ_only_in_their_callers, PYTHON_SUPPORTED)
{
    assert_printed_stacks(record_scenario(PYTHON_SUPPORTED, row, "changing_callers"));
}

PYTHON_TEST(generators_and_coroutines, PYTHON_SUPPORTED)
{
    assert_printed_stacks(record_scenario(PYTHON_SUPPORTED, row, "generators"));
}

PYTHON_TEST(each_thread_has_its_own_frames, PYTHON_SUPPORTED)
{
    assert_printed_stacks(record_scenario(PYTHON_SUPPORTED, row, "threads"));
}

PYTHON_TEST(names_beyond_ascii, PYTHON_SUPPORTED)
{
    assert_printed_stacks(record_scenario(PYTHON_SUPPORTED, row, "names"));
}

PYTHON_TEST(code_at_a_reused_address, PYTHON_SUPPORTED)
{
    assert_printed_stacks(record_scenario(PYTHON_SUPPORTED, row, "reused_addresses"));
}

PYTHON_TEST(deep_stack_still_reaches_the_user, PYTHON_SUPPORTED)
{
    struct recording recording = record_scenario(PYTHON_SUPPORTED, row, "deep");
    g_autofree char *stack = next_python_stack(&recording);
    g_auto(GStrv) frames = g_strsplit(stack, "|", -1);

    ck_assert_uint_eq(g_strv_length(frames), 32 + 2);
    ck_assert(g_str_has_prefix(frames[0], "wait "));
    ck_assert(g_str_has_prefix(frames[32], "deep "));
}

PYTHON_TEST(daemon_threads_outlive_the_interpreter, PYTHON_SUPPORTED)
{
    struct recording recording = record_scenario(PYTHON_SUPPORTED, row, "exit_with_daemons");

    ck_assert(header_of(&recording)->flags & TRACE_FILE_EXITED);
}

PYTHON_TEST(other_versions_are_named_and_give_native_frames, PYTHON_UNSUPPORTED)
{
    struct recording recording = record_scenario(PYTHON_UNSUPPORTED, row, "nested");
    g_autofree char *stack = next_python_stack(&recording);
    const GPtrArray *libraries = trace_definitions(recording.trace, TRACE_LIBRARY);
    unsigned named = 0;

    ck_assert_str_eq(stack, "");
    for (guint i = 0; i < libraries->len; i++) {
        const struct trace_library *library = libraries->pdata[i];

        named += library->kind == TRACE_LIBRARY_UNREAD_PYTHON && strstr(library->path, "python3.9");
    }
    ck_assert_uint_eq(named, 1);
}

PYTHON_TEST(interpreter_loaded_after_the_first_call, PYTHON_WITH_LIBRARY)
{
    const struct python *python = pythons(PYTHON_WITH_LIBRARY)->pdata[row];
    g_autofree char *folder = scratch_folder();
    g_autofree char *embedder = g_build_filename(folder, "embedder", NULL);

    output_of(STRINGS("cc", "tests/recorder/python/embedder.c", "-ldl", "-o", embedder));
    assert_printed_stacks(
        record_command(STRINGS(embedder, python->library, python->program, PYTHON_SCENARIOS, "threads")));
}

/* Python's stack and the native one are the same up to the program's own frame. */
PYTHON_TEST(lines_of_an_embedding_program_are_told_apart, PYTHON_WITH_LIBRARY)
{
    static const char lines[] = "aaaaaaaabbbbbbbbabaabbab";
    const struct python *python = pythons(PYTHON_WITH_LIBRARY)->pdata[row];
    g_autofree char *folder = scratch_folder();
    g_autofree char *caller = g_build_filename(folder, "python_host", NULL);
    g_autoptr(GHashTable) line_of_stack = g_hash_table_new(NULL, NULL);

    output_of(STRINGS("cc", "tests/recorder/python/caller.c", "-ldl", "-o", caller));

    struct recording recording = record_command(STRINGS(caller, python->library, lines));
    for (const char *line = lines; *line; line++) {
        void *stack = GUINT_TO_POINTER(next_call_of(&recording, TRACE_OP_CONTEXT_SYNC)->head.stack);
        const char *earlier = g_hash_table_lookup(line_of_stack, stack);

        ck_assert(!earlier || *earlier == *line);
        g_hash_table_insert(line_of_stack, stack, (void *)line);
    }
}

static char *layout_assertions(const struct python *python)
{
    enum {
        NEWEST = 99
    };
    unsigned version = python->minor_version, first_with_copies = python->is_free_threaded ? 14 : NEWEST;
    const struct python_layout *layout = python_layout_of(version, python->is_free_threaded);
    unsigned growth = layout->header_growth;
    const struct {
        unsigned oldest, newest, value;
        const char *expression;
    } facts[] = {
        {10, NEWEST, growth + PYTHON_OBJECT_TYPE, "offsetof(PyObject, ob_type)"},
        {10, NEWEST, growth + PYTHON_OBJECT_LENGTH, "offsetof(PyVarObject, ob_size)"},
        {10, NEWEST, growth + PYTHON_OBJECT_LENGTH, "offsetof(PyASCIIObject, length)"},
        {10, NEWEST, growth + PYTHON_TYPE_INSTANCE_SIZE, "offsetof(PyTypeObject, tp_basicsize)"},
        {10, NEWEST, growth + PYTHON_BYTES_CONTENT, "offsetof(PyBytesObject, ob_sval)"},
        {10, NEWEST, growth + PYTHON_STRING_STATE, "offsetof(PyASCIIObject, state)"},
        {11, NEWEST, PYTHON_OWNED_BY_GENERATOR, "FRAME_OWNED_BY_GENERATOR"},
        {12, 13, PYTHON_FIRST_SHIM_OWNER, "FRAME_OWNED_BY_CSTACK"},
        {14, NEWEST, PYTHON_FIRST_SHIM_OWNER, "FRAME_OWNED_BY_INTERPRETER"},
        {first_with_copies, NEWEST, layout->frame_copy_index, "offsetof(_PyInterpreterFrame, tlbc_index)"},
        {first_with_copies, NEWEST, layout->code_copies, "offsetof(PyCodeObject, co_tlbc)"},
        {first_with_copies, NEWEST, PYTHON_BYTECODE_COPIES, "offsetof(_PyCodeArray, entries)"},
        {10, NEWEST, layout->thread_id, "offsetof(PyThreadState, thread_id)"},
        {11, 12, layout->thread_c_frame, "offsetof(PyThreadState, cframe)"},
        {10, 10, layout->current_frame, "offsetof(PyThreadState, frame)"},
        {11, 12, layout->current_frame, "offsetof(_PyCFrame, current_frame)"},
        {13, NEWEST, layout->current_frame, "offsetof(PyThreadState, current_frame)"},
        {10, 10, layout->frame_caller, "offsetof(PyFrameObject, f_back)"},
        {11, NEWEST, layout->frame_caller, "offsetof(_PyInterpreterFrame, previous)"},
        {10, 10, layout->frame_code, "offsetof(PyFrameObject, f_code)"},
        {11, 12, layout->frame_code, "offsetof(_PyInterpreterFrame, f_code)"},
        {13, NEWEST, layout->frame_code, "offsetof(_PyInterpreterFrame, f_executable)"},
        {10, 10, layout->frame_instruction, "offsetof(PyFrameObject, f_lasti)"},
        {11, 12, layout->frame_instruction, "offsetof(_PyInterpreterFrame, prev_instr)"},
        {13, NEWEST, layout->frame_instruction, "offsetof(_PyInterpreterFrame, instr_ptr)"},
        {11, NEWEST, layout->frame_owner, "offsetof(_PyInterpreterFrame, owner)"},
        {10, 10, layout->code_size, "sizeof(PyCodeObject)"},
        {11, NEWEST, layout->code_size, "offsetof(PyCodeObject, co_code_adaptive)"},
        {10, NEWEST, layout->code_file, "offsetof(PyCodeObject, co_filename)"},
        {10, 10, layout->code_name, "offsetof(PyCodeObject, co_name)"},
        {11, NEWEST, layout->code_name, "offsetof(PyCodeObject, co_qualname)"},
        {10, NEWEST, layout->code_first_line, "offsetof(PyCodeObject, co_firstlineno)"},
        {10, NEWEST, layout->code_lines, "offsetof(PyCodeObject, co_linetable)"},
        {11, NEWEST, layout->code_first_traceable, "offsetof(PyCodeObject, _co_firsttraceable)"},
        {12, NEWEST, layout->code_version, "offsetof(PyCodeObject, co_version)"},
        {10, NEWEST, layout->ascii_content, "sizeof(PyASCIIObject)"},
        {10, NEWEST, layout->unicode_content, "sizeof(PyCompactUnicodeObject)"},
    };
    GString *source = g_string_new("#define Py_BUILD_CORE\n#include <Python.h>\n#include <stddef.h>\n");

    g_string_append_printf(source, "#include <%s>\n",
                           version == 10   ? "frameobject.h"
                           : version >= 14 ? "internal/pycore_interpframe_structs.h"
                                           : "internal/pycore_frame.h");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (facts[i].oldest <= version && version <= facts[i].newest)
            g_string_append_printf(source, "_Static_assert(%s == %u, \"\");\n", facts[i].expression,
                                   facts[i].value);
    return g_string_free(source, FALSE);
}

PYTHON_TEST(layout_matches_the_headers, PYTHON_WITH_HEADERS)
{
    const struct python *python = pythons(PYTHON_WITH_HEADERS)->pdata[row];
    g_autofree char *folder = scratch_folder();
    g_autofree char *path = g_build_filename(folder, "layout.c", NULL);
    g_autofree char *source = layout_assertions(python);

    ck_assert(g_file_set_contents(path, source, -1, NULL));
    output_of(STRINGS("cc", "-fsyntax-only", "-I", python->headers, path));
}
