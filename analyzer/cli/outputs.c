#include "analyzer/cli/outputs.h"

#include "analyzer/report/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    const struct report_format *format;
    const char *path; /* NULL for the command's standard stream */
    FILE *stream;
    struct stat file;
};

struct outputs {
    struct output plain; /* has no format until one is chosen */
    GArray *all;         /* struct output; `plain` joins them when they are opened */
    GArray *inputs;      /* struct stat */
};

static bool owns_stream(const struct output *output)
{
    return output->stream && output->stream != stdout && output->stream != stderr;
}

static void close_output(void *value)
{
    struct output *output = value;

    if (owns_stream(output))
        fclose(output->stream);
}

struct outputs *outputs_new(void)
{
    struct outputs *outputs = g_new0(struct outputs, 1);

    outputs->all = g_array_new(FALSE, FALSE, sizeof(struct output));
    g_array_set_clear_func(outputs->all, close_output);
    outputs->inputs = g_array_new(FALSE, FALSE, sizeof(struct stat));
    return outputs;
}

void outputs_free(struct outputs *outputs)
{
    g_array_unref(outputs->inputs);
    g_array_unref(outputs->all);
    g_free(outputs);
}

void outputs_add(struct outputs *outputs, const struct report_format *format, const char *path)
{
    struct output output = {format, .path = path};

    if (path)
        g_array_append_val(outputs->all, output);
    else
        outputs->plain.format = format;
}

void outputs_add_format(struct outputs *outputs, const struct command *command, const char *value)
{
    const char *colon = strchrnul(value, ':');
    g_autofree char *name = g_strndup(value, colon - value);
    g_autofree char *names = report_format_names();
    const struct report_format *format = report_format_named(name);

    if (!format)
        usage_error(command, "--format takes one of %s, not '%s'", names, name);
    if (*colon && !colon[1])
        usage_error(command, "--format %s needs a file after the colon", value);
    outputs_add(outputs, format, *colon ? colon + 1 : NULL);
}

void outputs_set_path(struct outputs *outputs, const char *path)
{
    outputs->plain.path = path;
}

void outputs_protect(struct outputs *outputs, const char *input)
{
    struct stat file;

    if (stat(input, &file) == 0)
        g_array_append_val(outputs->inputs, file);
}

static const char *name_of(const struct output *output)
{
    if (output->stream == stdout)
        return "standard output";
    return output->stream == stderr ? "standard error" : output->path;
}

static bool is_dash(const char *path)
{
    return g_strcmp0(path, "-") == 0;
}

static bool open_unchanged(struct output *output, FILE *standard)
{
    if (!output->path || is_dash(output->path)) {
        output->stream = output->path ? stdout : standard;
    } else if (would_overwrite_trace(output->path)) {
        return false;
    } else {
        int descriptor = open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

        output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    }
    if (output->stream && fstat(fileno(output->stream), &output->file) == 0)
        return true;
    say("cannot write %s: %s", name_of(output), g_strerror(errno));
    return false;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The shell may have joined the two standard streams, which overwrites nothing. */
static bool outputs_collide(const struct output *a, const struct output *b)
{
    return owns_stream(a) || owns_stream(b) ? is_same_file(&a->file, &b->file) : a->stream == b->stream;
}

static bool has_file_to_itself(const struct outputs *outputs, size_t index)
{
    const struct output *all = &g_array_index(outputs->all, struct output, 0), *output = &all[index];

    for (const struct output *other = all; other < output; other++) {
        if (outputs_collide(other, output)) {
            say("%s would get both the %s and the %s report; give each a file of its own", name_of(other),
                other->format->name, output->format->name);
            return false;
        }
    }
    for (size_t i = 0; i < outputs->inputs->len; i++) {
        if (is_same_file(&output->file, &g_array_index(outputs->inputs, struct stat, i))) {
            say("%s is also an input, which the report would overwrite", name_of(output));
            return false;
        }
    }
    return true;
}

/* Text is the default, unless another format has taken its stream. */
static void add_plain(struct outputs *outputs, const FILE *standard)
{
    struct output plain = outputs->plain;

    if (!plain.format && !plain.path && standard == stdout)
        for (size_t i = 0; i < outputs->all->len; i++)
            if (is_dash(g_array_index(outputs->all, struct output, i).path))
                return;
    if (!plain.format)
        plain.format = report_format_named("text");
    g_array_append_val(outputs->all, plain);
}

bool outputs_open(struct outputs *outputs, FILE *standard)
{
    add_plain(outputs, standard);
    for (size_t i = 0; i < outputs->all->len; i++)
        if (!open_unchanged(&g_array_index(outputs->all, struct output, i), standard) ||
            !has_file_to_itself(outputs, i))
            return false;
    return true;
}

/* Drops what the file held beyond what has been written to it now. */
static bool cut_off_old_contents(const struct output *output)
{
    if (!owns_stream(output) || !S_ISREG(output->file.st_mode) ||
        ftruncate(fileno(output->stream), ftello(output->stream)) == 0)
        return true;
    say("cannot write %s: %s", output->path, g_strerror(errno));
    return false;
}

bool outputs_empty(struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->all->len; i++)
        if (!cut_off_old_contents(&g_array_index(outputs->all, struct output, i)))
            return false;
    return true;
}

bool outputs_need_diagrams(const struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->all->len; i++)
        if (g_array_index(outputs->all, struct output, i).format->needs_diagrams)
            return true;
    return false;
}

/* Standard error is unbuffered, and the ranks of a job share it: their reports would mix mid-line. */
static void write_report(const struct output *output, const struct report *report)
{
    static char buffer[1 << 16];

    if (output->stream == stderr)
        setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    output->format->write(report, output->stream);
    if (output->stream == stderr)
        setvbuf(stderr, NULL, _IONBF, 0);
}

bool outputs_write(struct outputs *outputs, const struct report *report)
{
    bool written = true;

    for (size_t i = 0; i < outputs->all->len; i++) {
        struct output *output = &g_array_index(outputs->all, struct output, i);

        write_report(output, report);
        /* A mistyped folder must not erase a baseline. */
        if (report->traces->len || ftello(output->stream) > 0)
            written &= cut_off_old_contents(output);
        written &= finish_output(output->stream, name_of(output));
        output->stream = NULL;
    }
    return written;
}
