#include "analyzer/report/stack_text.h"

#include "analyzer/report/call_path.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"
#include "analyzer/symbols/packages.h"

#include <inttypes.h>

enum {
    MOST_FRAMES = 5
};

struct span {
    const struct frame *start, *end;
};

static size_t length_of(struct span span)
{
    return span.end - span.start;
}

/* Both give the span's end if there is none. */
static const struct frame *first_own_frame(struct span span)
{
    while (span.start < span.end && span.start->is_library)
        span.start++;
    return span.start;
}

static const struct frame *first_native_frame(struct span span)
{
    while (span.start < span.end && span.start->is_script)
        span.start++;
    return span.start;
}

static struct span whole(const GArray *stack)
{
    const struct frame *start = &g_array_index(stack, struct frame, 0);

    return (struct span){start, start + stack->len};
}

static const struct frame *leading_frame(struct span stack)
{
    const struct frame *own = first_own_frame(stack);

    if (own < stack.end)
        return own;
    for (const struct frame *frame = stack.start; frame < stack.end; frame++)
        if (frame->function)
            return frame;
    return stack.start;
}

static const char *module_name(const struct frame *frame)
{
    return frame->module ? path_file_name(frame->module) : "??";
}

char *frame_function_name(const struct frame *frame)
{
    g_autofree char *name = name_with_lambda_in_words(frame->function ? frame->function : "??");

    return frame->is_script ? g_steal_pointer(&name) : name_shortened(name);
}

static char *describe_frame(const struct frame *frame)
{
    g_autofree char *function = frame_function_name(frame);

    if (frame->file && (frame->line || frame->is_script))
        return g_strdup_printf("%s  %s:%" PRIu32, function, path_file_name(frame->file), frame->line);
    return g_strdup_printf("%s  %s+0x%" PRIx64, function, module_name(frame), frame->offset);
}

static char *describe_placed_frame(const struct frame *frame)
{
    g_autofree char *description = describe_frame(frame);
    const char *package = frame->line ? frame_package(frame) : NULL;

    return package ? g_strdup_printf("%s, in package %s", description, package)
                   : g_steal_pointer(&description);
}

static void write_frame(const struct frame *frame, FILE *out)
{
    g_autofree char *description = describe_placed_frame(frame);

    write_line(out, INDENT "%s", description);
}

static char *brief_name(const struct frame *frame)
{
    if (!frame->function)
        return g_strdup(module_name(frame));

    g_autofree char *name = frame_function_name(frame);
    return frame->is_script ? g_steal_pointer(&name) : name_with_templates_elided(name, 0);
}

/* Names the run by its outermost frame, which is the one that the next frame shown called. */
static void write_folded(struct span run, const char *verb, FILE *out)
{
    if (!length_of(run))
        return;

    g_autofree char *name = brief_name(run.end - 1);
    write_line(out, INDENT "(%s %s: %zu library frame%s)", verb, name, length_of(run),
               plural(length_of(run)));
}

static void write_source(const struct reported_site *site, const struct frame *frame, const struct look *look,
                         FILE *out)
{
    g_autofree char *line = source_line(look->sources, site, frame, 0);

    if (!line || !*line)
        return;
    write_styled(out, look->palette.source, INDENT "  | %s", g_strchug(line));
    fputc('\n', out);
}

/* The first line that is not a framework's is the one to read, so it is quoted. */
static void write_inner_frames(const struct reported_site *site, const GPtrArray *frames, const char *lead,
                               const struct look *look, FILE *out)
{
    bool has_quoted = false;

    for (size_t i = 0; i < frames->len; i++) {
        const struct frame *frame = frames->pdata[i];
        g_autofree char *description = describe_placed_frame(frame);

        write_line(out, INDENT "%s%s", lead, description);
        if (!has_quoted && frame_package(frame) && !frame_framework(frame)) {
            write_source(site, frame, look, out);
            has_quoted = true;
        }
    }
}

static void write_package_lines(const struct reported_site *site, struct span run, const struct look *look,
                                FILE *out)
{
    g_autoptr(GPtrArray) inner = inner_frames(site);
    g_autoptr(GPtrArray) in_run = g_ptr_array_new();

    for (const struct frame *frame = run.start; frame < run.end; frame++)
        if (g_ptr_array_find(inner, frame, NULL))
            g_ptr_array_add(in_run, (void *)frame);
    write_inner_frames(site, in_run, "  at ", look, out);
}

static void write_own_frames(const struct reported_site *site, struct span span, const struct look *look,
                             FILE *out)
{
    const struct frame *frame = first_own_frame(span);

    for (size_t shown = 1; frame < span.end; shown++) {
        struct span rest = {frame + 1, span.end};
        const struct frame *next = first_own_frame(rest);

        write_frame(frame, out);
        /* The user's own line comes first, even where a library lies between it and CUDA. */
        if (shown == 1) {
            write_source(site, frame, look, out);
            write_folded((struct span){span.start, frame}, "which calls", out);
            write_package_lines(site, (struct span){span.start, frame}, look, out);
        }
        if (next == span.end)
            break;
        if (shown == MOST_FRAMES) {
            write_line(out, INDENT "(%zu more frame%s)", length_of(rest), plural(length_of(rest)));
            break;
        }
        write_folded((struct span){rest.start, next}, "through", out);
        frame = next;
    }
}

static void write_library_stack(const struct reported_site *site, const struct look *look, FILE *out)
{
    g_autoptr(GPtrArray) frames = inner_frames(site);
    const struct frame *leading = leading_frame(whole(site->stack));

    if (!leading->is_script && !g_ptr_array_find(frames, leading, NULL))
        g_ptr_array_add(frames, (void *)leading);
    write_inner_frames(site, frames, "", look, out);

    size_t others = site->stack->len - frames->len;

    if (others)
        write_line(out, INDENT "(and %zu more library frame%s)", others, plural(others));
}

static void write_unfolded(const struct reported_site *site, const struct look *look, FILE *out)
{
    g_autoptr(GPtrArray) placing = placing_frames(site);
    struct span all = whole(site->stack);

    for (const struct frame *frame = all.start; frame < all.end; frame++) {
        if (look->stacks == STACKS_WHOLE || g_ptr_array_find(placing, frame, NULL))
            write_frame(frame, out);
        if (frame == own_frame(site->stack))
            write_source(site, frame, look, out);
    }
}

static void write_brief(const struct reported_site *site, const struct look *look, FILE *out)
{
    struct span all = whole(site->stack);
    struct span script = {all.start, first_native_frame(all)}, native = {script.end, all.end};

    if (first_own_frame(script) == script.end)
        write_package_lines(site, script, look, out);
    write_own_frames(site, script, look, out);
    write_own_frames(site, native, look, out);
    if (length_of(native) && first_own_frame(native) == native.end) {
        write_line(out, INDENT "(native code in %s: %zu library frame%s)", module_name(native.start),
                   length_of(native), plural(length_of(native)));
        write_package_lines(site, native, look, out);
    }
}

void write_stack(const struct reported_site *site, const struct look *look, FILE *out)
{
    if (!site->stack->len)
        return;
    if (look->stacks != STACKS_BRIEF)
        write_unfolded(site, look, out);
    else if (own_frame(site->stack))
        write_brief(site, look, out);
    else
        write_library_stack(site, look, out);
}

char *describe_leading_frame(const GArray *stack)
{
    return stack->len ? describe_frame(leading_frame(whole(stack))) : NULL;
}
