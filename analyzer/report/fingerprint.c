#include "analyzer/report/fingerprint.h"

#include "analyzer/report/intern.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"

#include <string.h>

enum {
    FINGERPRINT_DIGITS = 16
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

GPtrArray *telling_frames(const struct reported_site *site)
{
    GPtrArray *frames = g_ptr_array_new();
    bool has_own = own_frame(site->stack);

    for (size_t i = 0; i < site->stack->len; i++) {
        struct frame *frame = &g_array_index(site->stack, struct frame, i);

        if (!has_own || !frame->is_library)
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

static const struct reported_site *site_at(const struct reported_finding *finding, size_t index)
{
    return index < finding->sites->len ? finding->sites->pdata[index] : NULL;
}

static char *site_text(const struct reported_site *site)
{
    if (!site)
        return g_strdup("");

    const struct frame *own = own_frame(site->stack);
    g_autofree char *path = describe_call_path(site, SIZE_MAX);
    return g_strjoin("\t", path, own && own->file ? path_file_name(own->file) : NULL, NULL);
}

/* Of two threads, either may come first. */
static char *join_unordered(const struct reported_finding *finding,
                            char *(*text)(const struct reported_site *))
{
    g_autofree char *a = text(site_at(finding, 0)), *b = text(site_at(finding, 1));
    bool in_order = strcmp(a, b) < 0;

    return g_strjoin("\n", rules[finding->rule].name, in_order ? a : b, in_order ? b : a, NULL);
}

/* Sorts as the calls stand in the source. */
static char *position_text(const struct reported_site *site)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; site && i < site->stack->len; i++) {
        const struct frame *frame = &g_array_index(site->stack, struct frame, i);

        if (!frame->is_library)
            g_string_append_printf(text, "%016" G_GINT64_MODIFIER "x",
                                   frame->line ? frame->line : frame->offset);
    }
    return g_string_free(text, FALSE);
}

struct placed_finding {
    struct reported_finding *finding;
    char *position;
};

static int compare_positions(const void *left, const void *right)
{
    const struct placed_finding *a = left, *b = right;

    return strcmp(a->position, b->position);
}

/* Findings that only their lines tell apart are numbered in the order of those lines. */
void take_fingerprints(struct report *report)
{
    g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(struct placed_finding));
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < report->findings->len; i++) {
        struct placed_finding entry = {report->findings->pdata[i],
                                       join_unordered(report->findings->pdata[i], position_text)};

        g_array_append_val(placed, entry);
    }
    g_array_sort(placed, compare_positions);
    for (size_t i = 0; i < placed->len; i++) {
        struct placed_finding entry = g_array_index(placed, struct placed_finding, i);
        g_autofree char *identity = join_unordered(entry.finding, site_text);
        char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(counts, hash)) + 1;
        g_autofree char *fingerprint = g_strdup_printf("%.*s:%u", FINGERPRINT_DIGITS, hash, number);

        entry.finding->fingerprint = keep(report, fingerprint);
        g_hash_table_insert(counts, hash, GUINT_TO_POINTER(number));
        g_free(entry.position);
    }
}
