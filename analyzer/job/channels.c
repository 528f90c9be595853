#include "analyzer/job/channels.h"

#include "analyzer/base/compare.h"

/* Consecutive calls from one rank. Ranks whose rings wrapped at different points each add what is new. */
struct segment {
    uint64_t first, count;
    uint32_t rank;
    struct collective *calls;
};

static void clear_party(void *party)
{
    g_free(((struct party *)party)->dissent);
}

static void clear_segment(void *segment)
{
    g_free(((struct segment *)segment)->calls);
}

static void free_channel(void *data)
{
    struct channel *channel = data;

    g_array_unref(channel->segments);
    g_array_unref(channel->parties);
    g_free(channel);
}

void channels_init(struct job *job)
{
    job->channels = table_new(free_channel);
}

static struct channel *channel_for(struct job *job, struct channel_id id)
{
    struct channel *channel = table_get(&job->channels, channel_key(id));

    if (channel)
        return channel;
    channel = g_new(struct channel, 1);
    *channel = (struct channel){id, .parties = g_array_new(false, false, sizeof(struct party)),
                                .segments = g_array_new(false, false, sizeof(struct segment))};
    g_array_set_clear_func(channel->parties, clear_party);
    g_array_set_clear_func(channel->segments, clear_segment);
    table_set(&job->channels, channel_key(id), channel);
    return channel;
}

bool arguments_agree(const struct collective_arguments *a, const struct collective_arguments *b)
{
    return (a->kind == b->kind || trace_is_point_to_point(a->kind)) && a->count == b->count &&
           a->type == b->type && a->root == b->root && a->reduction == b->reduction;
}

static const struct collective *logged(const struct channel_log *log, uint64_t sequence)
{
    return &g_array_index(log->calls, struct collective, sequence - log->first);
}

static struct dissent *find_dissent(const struct segment *segment, const struct channel_log *log,
                                    uint64_t from, uint64_t end)
{
    for (uint64_t at = from; at < end; at++) {
        if (arguments_agree(&segment->calls[at - segment->first].arguments, &logged(log, at)->arguments))
            continue;
        struct dissent *dissent = g_new(struct dissent, 1);

        dissent->sequence = at;
        dissent->count = MIN(G_N_ELEMENTS(dissent->calls), log_last(log) + 1 - at);
        memcpy(dissent->calls, logged(log, at), dissent->count * sizeof *dissent->calls);
        return dissent;
    }
    return NULL;
}

/* Walks the log along the segments, which are sorted: compares where one has the calls, and else adds one. */
static struct dissent *merge_log(GArray *segments, const struct channel_log *log)
{
    struct dissent *dissent = NULL;
    uint64_t at = log->first, end = log_last(log) + 1;

    for (unsigned i = 0; at < end; i++) {
        const struct segment *next = i < segments->len ? &g_array_index(segments, struct segment, i) : NULL;

        if (!next || at < next->first) {
            uint64_t count = (next ? MIN(end, next->first) : end) - at;
            struct segment added = {at, count, log->rank,
                                    g_memdup2(logged(log, at), count * sizeof(struct collective))};

            g_array_insert_val(segments, i, added);
            at += count;
        } else if (at < next->first + next->count) {
            uint64_t until = MIN(end, next->first + next->count);

            dissent = dissent ? dissent : find_dissent(next, log, at, until);
            at = until;
        }
    }
    return dissent;
}

static bool is_settled(const struct job *job, const struct channel *channel)
{
    const struct party *parties = (const void *)channel->parties->data;
    uint32_t all = channel->id.kind == TRACE_CHANNEL_SENDS ? 2 : communicator_of(job, channel->id)->size;

    if (channel->first_dissent || channel->parties->len != all)
        return false;
    for (unsigned i = 1; i < all; i++)
        if (parties[i].last != parties[0].last)
            return false;
    return true;
}

void channels_add(struct job *job, const struct channel_log *log)
{
    if (!log->calls->len)
        return;
    struct channel *channel = channel_for(job, log->id);
    struct party party = {log->rank,     log->receives, log->first,
                          log_last(log), log->finished, merge_log(channel->segments, log)};

    g_array_append_val(channel->parties, party);
    if (party.dissent && (!channel->first_dissent || party.dissent->sequence < channel->first_dissent))
        channel->first_dissent = party.dissent->sequence;
    if (is_settled(job, channel))
        table_set(&job->channels, channel_key(log->id), NULL);
}

static int by_id(const void *left, const void *right)
{
    const struct channel_id *a = &(*(const struct channel *const *)left)->id;
    const struct channel_id *b = &(*(const struct channel *const *)right)->id;

    if (a->communicator != b->communicator)
        return COMPARE(a->communicator, b->communicator);
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->sender != b->sender ? COMPARE(a->sender, b->sender) : COMPARE(a->receiver, b->receiver);
}

GPtrArray *channels_sorted(const struct job *job)
{
    GPtrArray *channels = g_ptr_array_new();

    for (size_t i = 0; i < table_capacity(&job->channels); i++) {
        struct channel *channel = job->channels.slots[i].value;

        if (channel && !communicator_of(job, channel->id)->is_claimed_twice)
            g_ptr_array_add(channels, channel);
    }
    g_ptr_array_sort(channels, by_id);
    return channels;
}

struct kept_call channel_call(const struct channel *channel, uint64_t sequence)
{
    for (unsigned i = 0; i < channel->segments->len; i++) {
        const struct segment *segment = &g_array_index(channel->segments, struct segment, i);

        if (sequence - segment->first < segment->count)
            return (struct kept_call){&segment->calls[sequence - segment->first], segment->rank};
    }
    return (struct kept_call){0};
}

uint64_t channel_next_kept(const struct channel *channel, uint64_t sequence)
{
    for (unsigned i = 0; i < channel->segments->len; i++) {
        const struct segment *segment = &g_array_index(channel->segments, struct segment, i);

        if (sequence < segment->first + segment->count)
            return MAX(sequence, segment->first);
    }
    return 0;
}

const struct collective *party_call(const struct channel *channel, const struct party *party,
                                    uint64_t sequence)
{
    const struct dissent *dissent = party->dissent;

    if (sequence < party->first || sequence > party->last)
        return NULL;
    if (!dissent || sequence < dissent->sequence)
        return channel_call(channel, sequence).collective;
    return sequence - dissent->sequence < dissent->count ? &dissent->calls[sequence - dissent->sequence]
                                                         : NULL;
}

static void attend(const struct job *job, GArray *all, const struct member *member, const struct party *party,
                   enum trace_channel kind)
{
    if (!member)
        return;
    const struct process_summary *process = process_of(job, member);
    struct attendance attendance = {*member, party, party ? party->last : 0,
                                    !process->lacks_end && !process->unrecorded_collectives &&
                                        (party || !process->lacks_start)};

    /* To hold a rank is to have joined in its creation, even if the trace no longer has that call. */
    if (kind == TRACE_CHANNEL_SETUP && member->membership)
        attendance.last = MAX(attendance.last, 1);
    g_array_append_val(all, attendance);
}

GArray *channel_attendance(const struct job *job, const struct channel *channel)
{
    const struct communicator *communicator = communicator_of(job, channel->id);
    GArray *all = g_array_new(false, false, sizeof(struct attendance));
    bool is_pair = channel->id.kind == TRACE_CHANNEL_SENDS;
    struct table parties = table_new(NULL);

    for (unsigned i = 0; i < channel->parties->len; i++) {
        struct party *party = &g_array_index(channel->parties, struct party, i);

        table_set(&parties, is_pair ? party->receives : party->rank, party);
    }
    for (unsigned i = 0; i < (is_pair ? 2 : communicator->members->len); i++) {
        const struct member *member =
            is_pair ? member_at(communicator, i ? channel->id.receiver : channel->id.sender)
                    : &g_array_index(communicator->members, struct member, i);

        attend(job, all, member, table_get(&parties, is_pair ? i : member->rank), channel->id.kind);
    }
    table_clear(&parties);
    return all;
}
