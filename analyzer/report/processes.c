#include "analyzer/report/processes.h"

#include "analyzer/base/compare.h"
#include "analyzer/base/ranks.h"
#include "analyzer/symbols/origin.h"

#include <inttypes.h>

enum {
    MOST_HOSTS = 8
};

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* A shorter name first, so that node9 comes before node10. */
static int by_length_then_text(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;

    return strlen(a) == strlen(b) ? strcmp(a, b) : COMPARE(strlen(a), strlen(b));
}

GArray *finding_ranks(const struct reported_finding *finding)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < finding->traces->len; i++) {
        const struct reported_trace *trace = finding->traces->pdata[i];

        if (trace->has_rank && g_hash_table_add(seen, GUINT_TO_POINTER(trace->rank)))
            g_array_append_val(ranks, trace->rank);
    }
    g_array_sort(ranks, by_value);
    return ranks;
}

/* Equal strings have one address. */
GPtrArray *finding_hosts(const struct reported_finding *finding)
{
    GPtrArray *hosts = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < finding->traces->len; i++) {
        const struct reported_trace *trace = finding->traces->pdata[i];

        if (*trace->host && g_hash_table_add(seen, (void *)trace->host))
            g_ptr_array_add(hosts, (void *)trace->host);
    }
    g_ptr_array_sort(hosts, by_length_then_text);
    return hosts;
}

static void append_hosts(GString *text, const GPtrArray *hosts)
{
    for (guint i = 0; i < MIN(hosts->len, MOST_HOSTS); i++)
        g_string_append_printf(text, "%s %s", i ? "," : " on", (const char *)hosts->pdata[i]);
    if (hosts->len > MOST_HOSTS)
        g_string_append_printf(text, " and %u more", hosts->len - MOST_HOSTS);
}

static guint count_unranked(const GPtrArray *traces)
{
    guint count = 0;

    for (guint i = 0; i < traces->len; i++)
        count += !((const struct reported_trace *)traces->pdata[i])->has_rank;
    return count;
}

char *describe_processes(const struct report *report, const struct reported_finding *finding)
{
    g_autoptr(GArray) ranks = finding_ranks(finding);
    g_autoptr(GPtrArray) hosts = finding_hosts(finding);
    guint unranked = count_unranked(finding->traces);

    if (!ranks->len && report->traces->len == 1)
        return NULL;

    GString *text = g_string_new(NULL);
    if (ranks->len) {
        g_autofree char *list = ranks_text(ranks);

        g_string_append(text, list);
        if (unranked)
            g_string_append_printf(text, " and %u other process%s", unranked, unranked == 1 ? "" : "es");
    } else if (unranked == 1) {
        g_autofree char *process = describe_process(finding->traces->pdata[0]);

        g_string_append(text, process);
    } else {
        g_string_append_printf(text, "%u processes", unranked);
    }
    append_hosts(text, hosts);
    return g_string_free(text, FALSE);
}

char *describe_process(const struct reported_trace *trace)
{
    GString *text = g_string_new(path_file_name(trace->program));

    if (trace->has_rank)
        g_string_append_printf(text, ", rank %" PRIu32 "%s%s", trace->rank, *trace->host ? " on " : "",
                               trace->host);
    g_string_append_printf(text, ", pid %" PRIu32, trace->pid);
    return g_string_free(text, FALSE);
}

char *describe_group(const GPtrArray *traces)
{
    const struct reported_trace *first = traces->pdata[0];
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    if (traces->len == 1)
        return describe_process(first);
    for (guint i = 0; i < traces->len; i++)
        g_array_append_val(ranks, ((const struct reported_trace *)traces->pdata[i])->rank);
    g_autofree char *list = ranks_text(ranks);

    return g_strconcat(path_file_name(first->program), ", ", list, NULL);
}

GPtrArray *group_ranks(const GPtrArray *traces, char *(*key_of)(const struct reported_trace *))
{
    g_autoptr(GHashTable) by_state = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < traces->len; i++) {
        struct reported_trace *trace = traces->pdata[i];
        g_autofree char *state = key_of(trace);
        char *key =
            trace->has_rank ? g_strconcat(trace->program, "\n", state, NULL) : g_strdup_printf("%u", i);
        GPtrArray *group = g_hash_table_lookup(by_state, key);

        if (!group)
            g_ptr_array_add(groups, group = g_ptr_array_new());
        g_hash_table_insert(by_state, key, group);
        g_ptr_array_add(group, trace);
    }
    return groups;
}
