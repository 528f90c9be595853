#include "analyzer/cli/viewing.h"

#include "analyzer/views/caveats.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

bool chooses_format(const struct command *command, const char *value, const char *other)
{
    if (!g_str_equal(value, other) && !g_str_equal(value, "text"))
        usage_error(command, "--format takes text or %s, not '%s'", other, value);
    return g_str_equal(value, other);
}

uint64_t parse_count(const struct command *command, const char *option, const char *value, uint64_t least)
{
    guint64 count;

    if (!g_ascii_string_to_unsigned(value, 10, least, UINT64_MAX, &count, NULL))
        usage_error(command, "%s takes a whole number from %" PRIu64 " up, not '%s'", option, least, value);
    return count;
}

FILE *open_view(const char *path)
{
    signal(SIGPIPE, SIG_IGN);
    if (!path || g_str_equal(path, "-"))
        return stdout;
    if (would_overwrite_trace(path))
        return NULL;

    FILE *out = fopen(path, "we");
    if (!out)
        say("cannot write %s: %s", path, g_strerror(errno));
    return out;
}

enum view_end close_view(FILE *out, const char *path)
{
    /* Other calls have run since a write failed. One more brings its errno back. */
    if (ferror(out))
        fputc('\n', out);
    if (fflush(out) != 0 && errno == EPIPE)
        return VIEW_ABANDONED;
    return finish_output(out, out == stdout ? "standard output" : path) ? VIEW_WRITTEN : VIEW_FAILED;
}

void say_what_is_missing(const struct trace *trace)
{
    g_autoptr(GPtrArray) phrases = list_missing_calls(trace_facts(trace));

    for (guint i = 0; i < phrases->len; i++)
        say("%s %s", trace_facts(trace)->path, (const char *)phrases->pdata[i]);
}
