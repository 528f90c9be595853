/* What a file can make the analyzer allocate. */
#include "analyzer/kernel/disassembly.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/symbols.h"
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "trace/code.h"

enum {
    LARGEST_RECORD = UINT16_MAX * 8,
    UNUSED_ID = 1000000,
    UNKNOWN_TYPE = 200,
};

static void *new_definition(int type, uint32_t id, size_t size)
{
    struct trace_definition *definition = g_malloc0(trace_padded(size));

    *definition = (struct trace_definition){{.words = trace_padded(size) / 8, .type = type}, id};
    add_definition(definition);
    return definition;
}

static void assert_refused(const char *path, const char *cause)
{
    struct outcome outcome = cudatrace("analyze", path);

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.errors, cause);
}

TEST(a_small_file_cannot_unpack_to_fill_the_memory)
{
    new_program();

    void *large = new_definition(UNKNOWN_TYPE, 0, LARGEST_RECORD);
    for (int i = 0; i < 1000; i++)
        add_definition(large);
    assert_refused(write_program(), "need more memory than a file of its size may take");
}

TEST(a_huge_id_costs_nothing)
{
    new_program();
    new_definition(TRACE_STACK, UINT32_MAX, sizeof(struct trace_stack));
    sync_event(EVENT)->head.stack = UINT32_MAX;
    assert_findings("note unsynchronized-kernel/unrecorded-event");
}

TEST(a_huge_compression_window_is_refused)
{
    enum {
        WINDOW_DESCRIPTOR = sizeof(struct trace_header) + 5,
        GIBIBYTE_WINDOW = (30 - 10) << 3
    };
    char *bytes;
    size_t size;

    /* Long enough to be compressed as a stream, which states its window. */
    new_program();
    for (int i = 0; i < 4; i++)
        new_definition(UNKNOWN_TYPE, 0, LARGEST_RECORD);

    char *path = write_program();
    ck_assert(g_file_get_contents(path, &bytes, &size, NULL));
    bytes[WINDOW_DESCRIPTOR] = (char)GIBIBYTE_WINDOW;
    ck_assert(g_file_set_contents(path, bytes, (gssize)size, NULL));
    assert_refused(path, "corrupt");
}

TEST(a_raw_trace_has_only_the_chunks_that_are_in_the_file)
{
    g_autofree char *path = g_build_filename(scratch_folder(), "raw.ctrace", NULL);
    struct trace_header header = {.magic = TRACE_MAGIC, .version = TRACE_VERSION, .chunk_count = UINT32_MAX};

    ck_assert(g_file_set_contents(path, (const char *)&header, sizeof header, NULL));
    assert_refused(path, "cut or damaged");
}

TEST(stacks_inlining_and_paths_are_cut)
{
    uint64_t frame = trace_frame(1, UNUSED_ID);
    size_t path_length = 10000;

    new_program();

    struct trace_stack *stack = new_definition(TRACE_STACK, UNUSED_ID, LARGEST_RECORD);
    for (size_t i = 0; i < UINT16_MAX - 1; i++)
        stack->frames[i] = frame;

    struct trace_symbol *symbol = new_definition(TRACE_SYMBOL, 0, sizeof *symbol + path_length + 2);
    symbol->frame = frame;
    memset(symbol->strings + 1, 'x', path_length);
    for (int i = 0; i < 1000; i++)
        add_definition(&symbol->head);

    struct symbols *symbols = symbols_new(trace_open(write_program(), NULL));
    const GArray *frames = symbols_stack(symbols, UNUSED_ID);
    ck_assert_uint_eq(symbols_of_frame(symbols, frame)->len, 256);
    ck_assert_uint_eq(frames->len, 1024);
    ck_assert_uint_eq(strlen(g_array_index(frames, struct frame, 0).file), 4096);
}

/* f(P<int, int>, P<that, that>, ...) */
static char *name_that_doubles(int times)
{
    GString *name = g_string_new("_Z1f1PIiiE");

    for (int i = 0; i < times; i++) {
        char previous = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];

        g_string_append_printf(name, "S_IS%c_S%c_E", previous, previous);
    }
    return g_string_free(name, FALSE);
}

TEST(a_name_that_would_fill_the_memory_stays_mangled)
{
    ck_assert_str_eq(demangle(name_that_doubles(1)), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
    ck_assert_str_eq(demangle(name_that_doubles(36)), name_that_doubles(36));
}

TEST(a_huge_kernel_is_not_read)
{
    enum {
        PIECE = 1 << 18,
        LIMIT = 16 << 20
    };

    new_program();
    for (uint32_t total = LIMIT; total <= LIMIT + PIECE; total += PIECE) {
        for (uint32_t offset = 0; offset < total; offset += PIECE) {
            struct trace_code *code = new_definition(TRACE_CODE, 0, sizeof *code + PIECE);

            *code = (struct trace_code){code->head, .hash = total, .total_size = total, .offset = offset,
                                        .size = PIECE};
        }
    }

    GHashTable *codes = code_index(trace_open(write_program(), NULL));
    ck_assert_uint_eq(g_hash_table_size(codes), 1);
    ck_assert(g_hash_table_contains(codes, &(uint64_t){LIMIT}));
}
