#include "analyzer/report/fingerprint.h"

#include <string.h>

#include "analyzer/report/call_path.h"
#include "analyzer/report/intern.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"

enum {
    FINGERPRINT_DIGITS = 16
};

/* Stored fingerprints are hashes of this, so it never changes. */
static char *stable_text(const struct reported_site *site)
{
    const struct frame *own = own_frame(site->stack);
    g_autofree char *path = describe_call_path(site, SIZE_MAX);

    return g_strjoin("\t", path, own && own->file ? path_file_name(own->file) : NULL, NULL);
}

static void append_position(GString *text, const struct frame *frame)
{
    g_string_append_printf(text, "%016" G_GINT64_MODIFIER "x", frame->line ? frame->line : frame->offset);
}

/* Sorts as the calls stand in the user's source. */
static char *position_text(const struct reported_site *site)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < site->stack->len; i++)
        if (!g_array_index(site->stack, struct frame, i).is_library)
            append_position(text, &g_array_index(site->stack, struct frame, i));
    return g_string_free(text, FALSE);
}

/* Lines, not addresses: an unrolled loop or another process makes the same mistake elsewhere. */
char *site_key(const struct reported_site *site)
{
    g_autoptr(GPtrArray) frames = placing_frames(site);
    g_autofree char *action = name_shortened(site->kernel ? site->kernel : site->call);
    g_autoptr(GString) text = g_string_new(action);

    for (size_t i = 0; i < frames->len; i++) {
        const struct frame *frame = frames->pdata[i];
        const char *path = frame->file ? frame->file : frame->module;

        g_string_append_printf(text, "\t%s\t%s\t", frame->function ? frame->function : "",
                               path ? path_file_name(path) : "");
        append_position(text, frame);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

char *join_telling_sites(const struct reported_finding *finding, char *(*text)(const struct reported_site *))
{
    g_autofree char *a = finding->sites->len > 0 ? text(finding->sites->pdata[0]) : g_strdup("");
    g_autofree char *b = finding->sites->len > 1 ? text(finding->sites->pdata[1]) : g_strdup("");
    bool in_order = strcmp(a, b) < 0;

    return g_strjoin("\n", rules[finding->rule].name, in_order ? a : b, in_order ? b : a, NULL);
}

static char *copy_key(const struct reported_site *site)
{
    return g_strdup(site->key);
}

char *finding_key(const struct reported_finding *finding)
{
    g_autofree char *sites = join_telling_sites(finding, copy_key);

    /* A suppression may match on a frame that is no part of a site's key. */
    return g_strdup_printf("%d %d %s", finding->rule, finding->suppression != NULL, sites);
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
                                       join_telling_sites(report->findings->pdata[i], position_text)};

        g_array_append_val(placed, entry);
    }
    g_array_sort(placed, compare_positions);
    for (size_t i = 0; i < placed->len; i++) {
        struct placed_finding entry = g_array_index(placed, struct placed_finding, i);
        g_autofree char *identity = join_telling_sites(entry.finding, stable_text);
        char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(counts, hash)) + 1;
        g_autofree char *fingerprint = g_strdup_printf("%.*s:%u", FINGERPRINT_DIGITS, hash, number);

        entry.finding->fingerprint = keep(report, fingerprint);
        g_hash_table_insert(counts, hash, GUINT_TO_POINTER(number));
        g_free(entry.position);
    }
}
