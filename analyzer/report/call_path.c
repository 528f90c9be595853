#include "analyzer/report/call_path.h"

#include <string.h>

#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"
#include "analyzer/symbols/packages.h"

enum {
    LINES_OF_PACKAGE = 3,
    LINES_OF_FRAMEWORK = 1, /* the rest is its dispatch, which is the same for every call */
    MOST_PACKAGE_LINES = 6,
    MOST_BARE_FRAMES = 5,
};

char *stable_function_name(const struct frame *frame)
{
    if (!frame->function || frame->is_script)
        return g_strdup(frame->function);

    /* Lambdas are numbered, and a compiler names its copies "upload.constprop.0". */
    g_autofree char *original = g_strndup(frame->function, strcspn(frame->function, "."));
    g_autofree char *name = name_with_lambda_in_words(original);

    return name_with_templates_elided(name, 0);
}

char *stable_action_name(const struct reported_site *site)
{
    if (!site->kernel)
        return g_strdup(site->call);

    g_autofree char *name = name_without_signature(site->kernel);

    return name_with_templates_elided(name, 0);
}

static struct frame *frame_at(const struct reported_site *site, size_t index)
{
    return &g_array_index(site->stack, struct frame, index);
}

GPtrArray *telling_frames(const struct reported_site *site)
{
    GPtrArray *frames = g_ptr_array_new();
    bool has_own = own_frame(site->stack);

    for (size_t i = 0; i < site->stack->len; i++)
        if (!has_own || !frame_at(site, i)->is_library)
            g_ptr_array_add(frames, frame_at(site, i));
    return frames;
}

static size_t count_in_package(const GPtrArray *frames, const char *package)
{
    size_t count = 0;

    for (size_t i = 0; i < frames->len; i++)
        count += frame_package(frames->pdata[i]) == package;
    return count;
}

static void add_package_lines(GPtrArray *frames, const struct reported_site *site, bool of_script)
{
    for (size_t i = 0; i < site->stack->len && frames->len < MOST_PACKAGE_LINES; i++) {
        struct frame *frame = frame_at(site, i);

        if (frame->is_script != of_script)
            continue;
        if (!frame->is_library)
            break;

        const char *package = frame->line ? frame_package(frame) : NULL;

        if (package && count_in_package(frames, package) <
                           (frame_framework(frame) ? LINES_OF_FRAMEWORK : LINES_OF_PACKAGE))
            g_ptr_array_add(frames, frame);
    }
}

GPtrArray *inner_frames(const struct reported_site *site)
{
    GPtrArray *frames = g_ptr_array_new();

    add_package_lines(frames, site, true);
    add_package_lines(frames, site, false);
    if (frames->len || own_frame(site->stack))
        return frames;
    for (size_t i = 0; i < MIN(site->stack->len, MOST_BARE_FRAMES); i++)
        if (frame_at(site, i)->is_script == frame_at(site, 0)->is_script)
            g_ptr_array_add(frames, frame_at(site, i));
    return frames;
}

GPtrArray *placing_frames(const struct reported_site *site)
{
    g_autoptr(GPtrArray) inner = inner_frames(site);
    GPtrArray *frames = g_ptr_array_new();
    bool is_bare = !own_frame(site->stack) && inner->len && !frame_at(site, 0)->is_script;

    for (size_t i = 0; i < site->stack->len; i++) {
        struct frame *frame = frame_at(site, i);

        if (!frame->is_library || frame->is_script || (is_bare && frame->function) ||
            g_ptr_array_find(inner, frame, NULL))
            g_ptr_array_add(frames, frame);
    }
    return frames;
}

char *describe_call_path(const struct reported_site *site, size_t depth)
{
    g_autoptr(GPtrArray) frames = telling_frames(site);
    g_autofree char *action = stable_action_name(site);
    GString *path = g_string_new(action);

    for (size_t i = 0; i < MIN(depth, frames->len); i++) {
        const struct frame *frame = frames->pdata[i];
        g_autofree char *function = stable_function_name(frame);

        if (function || frame->module)
            g_string_append_printf(path, " in %s", function ? function : path_file_name(frame->module));
    }
    return g_string_free(path, FALSE);
}

char *describe_package_path(const struct reported_site *site, size_t depth)
{
    g_autoptr(GPtrArray) frames = inner_frames(site);
    g_autofree char *action = stable_action_name(site);
    GString *path = g_string_new(action);
    size_t count = 0;

    for (size_t i = 0; i < frames->len && count < depth; i++) {
        const struct frame *frame = frames->pdata[i];
        g_autofree char *function = stable_function_name(frame);

        if (function && frame->line && frame_package(frame) && !frame_framework(frame)) {
            g_string_append_printf(path, " in %s:%s", frame_package(frame), function);
            count++;
        }
    }
    return g_string_free(path, !count);
}
