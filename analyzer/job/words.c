#include "analyzer/job/words.h"

#include "analyzer/base/ranks.h"
#include "analyzer/read/collective_names.h"

#include <inttypes.h>

char *ranks_phrase(const struct job *job, const struct communicator *communicator, const GArray *members)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint32_t));

    for (unsigned i = 0; i < members->len; i++) {
        const struct member *member = &g_array_index(members, struct member, i);

        g_array_append_vals(ranks,
                            communicator->has_job_ranks ? &process_of(job, member)->rank : &member->rank, 1);
    }
    return ranks_text(ranks);
}

char *rank_phrase(const struct job *job, const struct communicator *communicator, const struct member *member)
{
    g_autoptr(GArray) members = g_array_append_vals(members_new(), member, 1);

    return ranks_phrase(job, communicator, members);
}

char *unseen_ranks_phrase(const struct communicator *communicator)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint32_t));

    for (unsigned i = 0; i < communicator->members->len; i++)
        g_array_append_val(ranks, g_array_index(communicator->members, struct member, i).rank);
    return other_ranks_text(ranks, communicator->size);
}

char *communicator_phrase(const struct communicator *communicator)
{
    g_autofree char *name = communicator_name(communicator->identity);

    return g_strconcat("communicator ", name, NULL);
}

char *arguments_phrase(const struct collective_arguments *arguments)
{
    struct trace_collective_row row = trace_collective_row(arguments->kind);
    GString *text = g_string_new(row.text);

    if (arguments->kind == TRACE_CREATE)
        g_string_append_printf(text, " for %" PRIu64 " ranks", arguments->count);
    else if (row.channel != TRACE_CHANNEL_SETUP)
        g_string_append_printf(text, " of %" PRIu64 " %s", arguments->count,
                               element_type_name(arguments->type));
    if (row.traits & TRACE_REDUCES)
        g_string_append_printf(text, " by %s", reduction_name(arguments->reduction));
    if (row.traits & TRACE_HAS_ROOT)
        g_string_append_printf(text, " with root %" PRId32, arguments->root);
    return g_string_free(text, false);
}

char *call_phrase(const struct communicator *communicator, unsigned kind, uint64_t sequence)
{
    struct trace_collective_row row = trace_collective_row(kind);
    g_autofree char *name = communicator_phrase(communicator);

    if (row.channel == TRACE_CHANNEL_SETUP)
        return g_strdup_printf("the %s of %s", row.text, name);
    return g_strdup_printf("%s #%" PRIu64 " on %s", row.text, sequence, name);
}

char *capitalized(char *text)
{
    *text = g_ascii_toupper(*text);
    return text;
}
