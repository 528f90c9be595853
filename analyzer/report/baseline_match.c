#include "analyzer/report/baseline_match.h"

#include "analyzer/report/baseline.h"
#include "analyzer/report/call_path.h"
#include "analyzer/report/fingerprint.h"
#include "analyzer/report/suppression_patterns.h"
#include "analyzer/symbols/origin.h"

/* How two findings may differ and still be one. Pairs with the smallest sum are made first. */
enum difference {
    LINES_MOVED = 1 << 0,
    LINES_SPREAD = 1 << 1, /* they did not all move as far */
    WORDING = 1 << 2,
    SEVERITY_FELL = 1 << 3,
    FRAMES_MISSING = 1 << 4, /* tail calls and stripping take frames away */
    SUPPRESSED = 1 << 5,
    UNRELATED = 1 << 6,
};

/* Strings are interned, and so compared by address. */
struct path_step {
    const char *function, *file; /* the file may be NULL; "app+0x1f0" stands in for an unknown function */
    int64_t line;
};

struct path {
    const char *action, *kernel;
    GArray *steps; /* struct path_step */
    bool is_own;   /* it has a function of the user's; any other path matches only itself */
};

struct candidate {
    struct reported_finding *finding;
    const char *rule;
    struct path paths[TELLING_SITES];
    bool is_paired;
};

static const char *intern(GStringChunk *strings, const char *text)
{
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

static bool has_own_function(const struct reported_site *site)
{
    for (size_t i = 0; i < site->stack->len; i++) {
        const struct frame *frame = &g_array_index(site->stack, struct frame, i);

        if (!frame->is_library && frame->function)
            return true;
    }
    return false;
}

static void add_step(struct path *path, const struct frame *frame, GStringChunk *strings)
{
    if (path->is_own && !frame->function)
        return;

    g_autofree char *function = frame->function ? stable_function_name(frame) : describe_position(frame);
    struct path_step step = {intern(strings, function),
                             intern(strings, frame->file ? path_file_name(frame->file) : NULL), frame->line};

    g_array_append_val(path->steps, step);
}

/* Of a package, only the innermost lines count: the way there changes with each of its releases. */
static void trace_path(struct path *path, const struct reported_site *site, GStringChunk *strings)
{
    g_autofree char *action = stable_action_name(site);
    g_autoptr(GPtrArray) inner = inner_frames(site);
    g_autoptr(GPtrArray) placing = placing_frames(site);

    path->action = intern(strings, action);
    path->kernel = intern(strings, site->kernel);
    path->is_own = has_own_function(site);
    for (size_t i = 0; i < placing->len; i++) {
        struct frame *frame = placing->pdata[i];

        if (!frame->is_library || !frame->is_script || g_ptr_array_find(inner, frame, NULL))
            add_step(path, frame, strings);
    }
}

static void clear_candidate(void *value)
{
    struct candidate *candidate = value;

    for (size_t i = 0; i < TELLING_SITES; i++)
        g_array_unref(candidate->paths[i].steps);
}

static GArray *new_candidates(void)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));

    g_array_set_clear_func(candidates, clear_candidate);
    return candidates;
}

/* A folded finding's call, or the caller of backward(). After a finding's only site, it is the second. */
static bool is_annotation(const struct reported_site *site)
{
    return g_strcmp0(site->role, "also") == 0 || g_strcmp0(site->role, "from") == 0;
}

static void add_candidates(GArray *candidates, const GPtrArray *findings, GStringChunk *strings)
{
    for (size_t i = 0; i < findings->len; i++) {
        struct reported_finding *finding = findings->pdata[i];
        /* Not the kind: in a pool, the same race is now within a thread and now between two. */
        struct candidate candidate = {
            finding, .rule = intern(strings, finding->rule < RULE_COUNT ? rules[finding->rule].name : NULL)};

        for (size_t j = 0; j < TELLING_SITES; j++) {
            candidate.paths[j].steps = g_array_new(FALSE, FALSE, sizeof(struct path_step));
            if (j < finding->sites->len && !is_annotation(finding->sites->pdata[j]))
                trace_path(&candidate.paths[j], finding->sites->pdata[j], strings);
        }
        g_array_append_val(candidates, candidate);
    }
}

static bool is_same_step(const struct path_step *a, const struct path_step *b)
{
    return a->function == b->function && (a->file == b->file || !a->file || !b->file);
}

/* How far the lines that were compared so far have moved. */
struct shift {
    bool is_known;
    int64_t lines;
};

static unsigned compare_lines(struct shift *shift, int64_t now, int64_t before)
{
    if (!shift->is_known)
        *shift = (struct shift){true, now - before};
    return (now != before ? LINES_MOVED : 0) | (now - before != shift->lines ? LINES_SPREAD : 0);
}

/* The steps of the shorter path must all be in the longer one, in their order. */
static unsigned compare_paths(const struct path *now, const struct path *before, struct shift *shift)
{
    size_t i = 0, j = 0, now_count = now->steps->len, before_count = before->steps->len;
    unsigned difference =
        (now->kernel != before->kernel ? WORDING : 0) | (now_count != before_count ? FRAMES_MISSING : 0);

    if (now->action != before->action || now->is_own != before->is_own ||
        (!now->is_own && now_count != before_count))
        return UNRELATED;
    while (i < now_count && j < before_count) {
        const struct path_step *a = &g_array_index(now->steps, struct path_step, i);
        const struct path_step *b = &g_array_index(before->steps, struct path_step, j);
        bool is_same = is_same_step(a, b);

        if (is_same)
            difference |= compare_lines(shift, a->line, b->line);
        i += is_same || now_count > before_count;
        j += is_same || now_count <= before_count;
    }
    return (now_count > before_count ? j == before_count : i == now_count) ? difference : UNRELATED;
}

static unsigned compare_sites(const struct candidate *now, const struct candidate *before, bool swapped)
{
    struct shift shift = {false, 0};
    unsigned first = compare_paths(&now->paths[0], &before->paths[swapped], &shift);

    return first | compare_paths(&now->paths[1], &before->paths[!swapped], &shift);
}

static unsigned difference_between(const struct candidate *now, const struct candidate *before)
{
    const struct reported_finding *a = now->finding, *b = before->finding;

    if (now->rule != before->rule || a->severity > b->severity || a->lacks_python_frames)
        return UNRELATED;

    unsigned straight = compare_sites(now, before, false), swapped = compare_sites(now, before, true);
    bool is_reworded = g_strcmp0(a->message, b->message) != 0 || g_strcmp0(a->memory, b->memory) != 0;
    return MIN(straight, swapped) | (is_reworded ? WORDING : 0) |
           (a->severity < b->severity ? SEVERITY_FELL : 0) | (a->suppression ? SUPPRESSED : 0);
}

/* Gives the smallest difference that it had to refuse. */
static unsigned pair_within(unsigned tolerance, GArray *current, GArray *known)
{
    unsigned next = UNRELATED;

    for (size_t i = 0; i < current->len; i++) {
        struct candidate *now = &g_array_index(current, struct candidate, i);

        for (size_t j = 0; j < known->len && !now->is_paired; j++) {
            struct candidate *before = &g_array_index(known, struct candidate, j);
            unsigned difference = before->is_paired ? UNRELATED : difference_between(now, before);

            if (difference <= tolerance)
                now->is_paired = before->is_paired = now->finding->is_known = true;
            else
                next = MIN(next, difference);
        }
    }
    return next;
}

/* Every frame, and no kernel. */
static char *call_and_frames(const struct reported_site *site)
{
    GString *text = g_string_new(site->call);

    for (size_t i = 0; i < site->stack->len; i++) {
        g_autofree char *position = describe_position(&g_array_index(site->stack, struct frame, i));

        g_string_append_printf(text, "\t%s", position ? position : "");
    }
    return g_string_free(text, FALSE);
}

/* Races were folded only if they were on the same memory. */
static bool follows_known(const struct reported_finding *finding)
{
    const struct reported_finding *root = finding->follows;

    if (!root || !root->is_known)
        return false;
    return !finding->is_later_race ||
           (finding->memory == root->memory &&
            (!finding->allocation || !root->allocation || finding->allocation->key == root->allocation->key));
}

/* Such a baseline has only the first of the findings with one cause, and of the kernels from one line. */
static void know_what_was_folded(const GPtrArray *findings)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < findings->len; i++) {
        struct reported_finding *finding = findings->pdata[i];
        g_autofree char *key = join_telling_sites(finding, call_and_frames);

        /* They come worst first, so a known one was at least as severe. */
        if (finding->is_known)
            g_hash_table_add(known, g_steal_pointer(&key));
        else
            finding->is_known = g_hash_table_contains(known, key) || follows_known(finding);
    }
}

void compare_with_baseline(struct report *report)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autoptr(GArray) current = new_candidates();
    g_autoptr(GArray) known = new_candidates();

    add_candidates(current, report->findings, strings);
    add_candidates(known, report->options.baseline->findings, strings);
    for (unsigned tolerance = 0; tolerance < UNRELATED;)
        tolerance = pair_within(tolerance, current, known);
    for (size_t i = 0; i < known->len; i++) {
        const struct candidate *before = &g_array_index(known, struct candidate, i);

        report->gone += !before->is_paired && !before->finding->follows;
    }
    if (report->options.baseline->lacks_folded)
        know_what_was_folded(report->findings);
}
