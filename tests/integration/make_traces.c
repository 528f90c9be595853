/* Writes the traces that test_page.py needs, and no GPU has recorded, into $TRACES. */
#include "tests/analyzer/cuda_calls.h"
#include "tests/support/test.h"

#define HOSTILE "</script><!--<script><img src=x onerror=alert(1)>\"'&amp;\xff\x1b[31m\xe2\x80\xae"

enum {
    RACES = 1000
};

static void save_as(const char *name)
{
    g_autofree char *written = write_program();
    g_autofree char *path = g_build_filename(g_getenv("TRACES"), name, NULL);
    g_autofree char *bytes = NULL;
    gsize size;

    ck_assert(g_file_get_contents(written, &bytes, &size, NULL));
    ck_assert(g_file_set_contents(path, bytes, (gssize)size, NULL));
}

TEST(hostile_names)
{
    new_program();
    g_strlcpy(program_header()->program, HOSTILE, sizeof program_header()->program);
    g_strlcpy(program_header()->host, HOSTILE, sizeof program_header()->host);
    name_thread(MAIN_THREAD, HOSTILE);
    name_stream(STREAM_A, HOSTILE);
    in_ranges("<b>range");
    fill(BUFFER, STREAM_A);
    on_stream(HOSTILE, TRACE_OP_EVENT_RECORD, STREAM_A, EVENT);
    fill(BUFFER, STREAM_B);
    save_as("hostile.ctrace");
}

TEST(a_thousand_races)
{
    new_program();
    for (int i = 0; i < RACES; i++) {
        fill(BUFFER, STREAM_A);
        copy_async(PINNED, BUFFER, STREAM_B);
        sync_context();
    }
    save_as("thousand.ctrace");
}
