#include "analyzer/report/sarif_locations.h"

#include "analyzer/report/lines.h"

#define ROOT_ID "%SRCROOT%"

char *sarif_literal(const char *text)
{
    g_autofree char *shown = printable(text);
    GString *literal = g_string_new(shown);

    /* Braces would start a placeholder, and this pair the target of a link. */
    g_string_replace(literal, "{", "{{", 0);
    g_string_replace(literal, "}", "}}", 0);
    g_string_replace(literal, "](", "] (", 0);
    return g_string_free(literal, FALSE);
}

json_t *sarif_message(const char *text)
{
    g_autofree char *literal = sarif_literal(text);

    return json_pack("{ss}", "text", literal);
}

static json_t *uri_of(const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);

    return json_pack("s+", g_path_is_absolute(path) ? "file://" : "", escaped);
}

json_t *sarif_uri_bases(const struct report *report)
{
    g_autofree char *folder = g_build_path("/", source_tree_root(report->tree), "/", NULL);

    return json_pack("{s{so}}", ROOT_ID, "uri", uri_of(folder));
}

static json_t *place_in_file(const char *path, bool is_in_tree, uint32_t line)
{
    json_t *region = line ? json_pack("{sI}", "startLine", (json_int_t)MIN(line, INT32_MAX)) : NULL;

    return json_pack("{s{so ss*} so*}", "artifactLocation", "uri", uri_of(path), "uriBaseId",
                     is_in_tree ? ROOT_ID : NULL, "region", region);
}

static json_t *place_of_frame(const struct report *report, const struct frame *frame)
{
    const char *relative = source_tree_find(report->tree, frame);

    if (frame->file)
        return place_in_file(relative ? relative : frame->file, relative, frame->line);
    return frame->module ? place_in_file(frame->module, false, 0) : NULL;
}

static json_t *frame_location(const struct report *report, const struct frame *frame)
{
    g_autofree char *name = frame->function ? printable(frame->function) : NULL;
    json_t *functions = name ? json_pack("[{ss ss}]", "fullyQualifiedName", name, "kind", "function") : NULL;

    return json_pack("{so* so*}", "physicalLocation", place_of_frame(report, frame), "logicalLocations",
                     functions);
}

/* The stack's length if none is. */
static size_t first_frame_in_tree(const struct report *report, const GArray *stack)
{
    size_t i = 0;

    while (i < stack->len && !source_tree_find(report->tree, &g_array_index(stack, struct frame, i)))
        i++;
    return i;
}

static bool reaches_tree(const struct report *report, const struct reported_site *site)
{
    return first_frame_in_tree(report, site->stack) < site->stack->len;
}

json_t *sarif_site_location(const struct report *report, const struct reported_site *site)
{
    size_t in_tree = first_frame_in_tree(report, site->stack);

    if (in_tree < site->stack->len)
        return frame_location(report, &g_array_index(site->stack, struct frame, in_tree));

    const struct frame *frame = own_frame(site->stack);
    if (!frame && site->stack->len)
        frame = &g_array_index(site->stack, struct frame, 0);
    return frame ? frame_location(report, frame) : json_object();
}

json_t *sarif_finding_location(const struct report *report, const struct reported_finding *finding)
{
    for (size_t i = 0; i < finding->sites->len; i++)
        if (reaches_tree(report, finding->sites->pdata[i]))
            return sarif_site_location(report, finding->sites->pdata[i]);

    json_t *location =
        finding->sites->len ? sarif_site_location(report, finding->sites->pdata[0]) : json_object();
    const struct reported_trace *trace = finding->traces->pdata[0];

    if (!json_object_get(location, "physicalLocation"))
        json_object_set_new(location, "physicalLocation", place_in_file(trace->path, false, 0));
    return location;
}

json_t *sarif_stack_frames(const struct report *report, const struct reported_site *site)
{
    json_t *frames = json_array();

    for (size_t i = 0; i < site->stack->len; i++) {
        const struct frame *frame = &g_array_index(site->stack, struct frame, i);
        g_autofree char *module = frame->module ? printable(frame->module) : NULL;

        json_array_append_new(frames, json_pack("{so ss* sI}", "location", frame_location(report, frame),
                                                "module", module, "threadId", (json_int_t)site->thread));
    }
    return frames;
}
