/* usage: make_traces DIR. Writes the traces that test_page.py needs and no GPU has recorded. */
#include "tests/analyzer/cuda_calls.h"
#include "tests/support/files.h"

#include <stdio.h>

#define HOSTILE "</script><!--<script><img src=x onerror=alert(1)>\"'&amp;\xff\x1b[31m\xe2\x80\xae"

enum {
    RACES = 1000
};

static bool save_as(const char *folder, const char *name)
{
    g_autofree char *written = write_program();
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *bytes = NULL;
    gsize size;

    return g_file_get_contents(written, &bytes, &size, NULL) &&
           g_file_set_contents(path, bytes, (gssize)size, NULL);
}

static void program_with_hostile_names(void)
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
}

static void program_with_many_races(void)
{
    new_program();
    for (int i = 0; i < RACES; i++) {
        fill(BUFFER, STREAM_A);
        copy_async(PINNED, BUFFER, STREAM_B);
        sync_context();
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    scratch_create();
    program_with_hostile_names();
    bool saved = save_as(argv[1], "hostile.ctrace");
    program_with_many_races();
    saved &= save_as(argv[1], "thousand.ctrace");
    scratch_remove();
    return !saved;
}
