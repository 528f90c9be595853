#include "analyzer/report/site_text.h"

#include "analyzer/report/contents.h"
#include "analyzer/report/stack_text.h"
#include "analyzer/symbols/demangle.h"

#include <inttypes.h>
#include <string.h>

enum {
    WIDEST_ALIGNED_ACTION = 56
};

char *describe_action(const struct reported_site *site)
{
    g_autofree char *name = name_shortened(site->kernel ? site->kernel : site->call);
    g_autofree char *repeats =
        site->count > 1 ? g_strdup_printf(" (%" PRIu64 " times)", site->count) : g_strdup("");

    return g_strconcat(site->kernel ? "kernel " : "", name, repeats, site->detail ? ", " : NULL, site->detail,
                       NULL);
}

char *describe_thread(const struct reported_site *site)
{
    return site->thread_name ? g_strdup_printf("thread %" PRIu32 " \"%s\"", site->thread, site->thread_name)
                             : g_strdup_printf("thread %" PRIu32, site->thread);
}

char *describe_ranges(const struct reported_site *site)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < site->ranges->len; i++)
        g_string_append_printf(text, "%s \"%s\"", i ? " >" : "range", (const char *)site->ranges->pdata[i]);
    return g_string_free(text, !site->ranges->len);
}

static void write_site(const struct reported_site *site, int action_width, const struct look *look, FILE *out)
{
    g_autofree char *action = describe_action(site);
    g_autofree char *who = describe_thread(site);
    g_autofree char *thread = g_strjoin(", ", who, site->place, NULL);
    g_autofree char *ranges = describe_ranges(site);

    if (strlen(action) <= WIDEST_ALIGNED_ACTION) {
        write_styled(out, look->palette.strong, LABEL, site->role);
        write_line(out, "%-*s  %s", action_width, action, thread);
    } else {
        g_autofree char *label = g_strdup_printf(LABEL, site->role);

        write_labelled(out, look->palette.strong, label, action);
        write_line(out, INDENT "%s", thread);
    }
    if (site->stream_first_use)
        write_line(out, INDENT "on the stream first used at %s", site->stream_first_use);
    if (site->operator_name)
        write_line(out, INDENT "for %s", site->operator_name);
    if (ranges)
        write_line(out, INDENT "in %s", ranges);
    write_stack(site, look, out);
}

void write_sites(const GPtrArray *sites, const struct look *look, FILE *out)
{
    size_t action_width = 0;

    for (size_t i = 0; i < sites->len; i++) {
        g_autofree char *action = describe_action(sites->pdata[i]);

        if (strlen(action) <= WIDEST_ALIGNED_ACTION)
            action_width = MAX(action_width, strlen(action));
    }
    for (size_t i = 0; i < sites->len; i++)
        write_site(sites->pdata[i], (int)action_width, look, out);
}
