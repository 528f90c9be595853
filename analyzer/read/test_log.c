/* Each line is a time, what is allowed and a name, with tabs. A test's id is its line's offset plus 1. */
#include "analyzer/read/test_log.h"

#include "analyzer/base/table.h"

#include <string.h>

#define LOG_NAME  "cudatrace.tests"
#define LAST_LINE "\tend\t\n"

/* Searched in place, since each of a thousand tests may leave a trace of its own beside it. */
struct test_log {
    GMappedFile *file;
    const char *text, *end; /* whole lines only */
    struct table tests;     /* those that were asked for */
    uint64_t since, until;  /* when `latest` ran */
    uint32_t latest;
};

static void free_test(void *data)
{
    struct test *test = data;

    g_free(test->name);
    g_strfreev(test->allowed);
    g_free(test);
}

static const char *start_of_line(const char *text, const char *within)
{
    const char *newline = memrchr(text, '\n', within - text);

    return newline ? newline + 1 : text;
}

static const char *end_of_line(const char *line)
{
    return rawmemchr(line, '\n');
}

struct test_log *test_log_open(const char *trace_path)
{
    g_autofree char *folder = g_path_get_dirname(trace_path);
    g_autofree char *path = g_build_filename(folder, LOG_NAME, NULL);
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;

    if (!file)
        return NULL;

    size_t size = MIN(g_mapped_file_get_length(file), UINT32_MAX);
    const char *text = size ? g_mapped_file_get_contents(file) : "";
    struct test_log log = {g_steal_pointer(&file), text, start_of_line(text, text + size),
                           .tests = table_new(free_test)};
    return g_memdup2(&log, sizeof log);
}

void test_log_close(struct test_log *log)
{
    if (!log)
        return;
    g_mapped_file_unref(log->file);
    table_clear(&log->tests);
    g_free(log);
}

static uint64_t time_of(const char *line)
{
    return g_ascii_isdigit(*line) ? g_ascii_strtoull(line, NULL, 10) : 0;
}

/* A line without a name says that no test runs. */
static uint32_t id_of(const struct test_log *log, const char *line)
{
    const char *end = end_of_line(line);

    return end > line && end[-1] != '\t' ? line - log->text + 1 : 0;
}

uint32_t test_log_find(struct test_log *log, uint64_t time)
{
    if (log->since <= time && time < log->until)
        return log->latest;

    log->since = log->latest = 0;
    log->until = UINT64_MAX;
    for (const char *low = log->text, *high = log->end; low < high;) {
        const char *line = start_of_line(low, low + (high - low) / 2);

        if (time_of(line) <= time) {
            log->since = time_of(line);
            log->latest = id_of(log, line);
            low = end_of_line(line) + 1;
        } else {
            log->until = time_of(line);
            high = line;
        }
    }
    return log->latest;
}

const struct test *test_log_get(struct test_log *log, uint32_t id)
{
    if (id && !table_get(&log->tests, id)) {
        const char *start = log->text + id - 1;
        g_autofree char *line = g_utf8_make_valid(start, end_of_line(start) - start);
        g_auto(GStrv) fields = g_strsplit(line, "\t", 3);
        guint count = g_strv_length(fields);
        struct test test = {g_strdup(fields[count - 1]), g_strsplit(count == 3 ? fields[1] : "", ",", -1)};

        table_set(&log->tests, id, g_memdup2(&test, sizeof test));
    }
    return table_get(&log->tests, id);
}

bool test_log_has_ended(const struct test_log *log)
{
    size_t size = strlen(LAST_LINE);

    return (size_t)(log->end - log->text) >= size && memcmp(log->end - size, LAST_LINE, size) == 0;
}
