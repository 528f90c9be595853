#include "analyzer/kernel/sass/access_set.h"

#include <string.h>

enum {
    MODES = ACCESS_WRITE + 1,
    MOST_CANDIDATES = 64,
    MOST_EXTENTS = 384,
    FEWEST_EXTENTS_PER_ACCOUNT = 2,
};

/* Executions of one instruction at evenly spaced addresses, as in a loop. */
struct streak {
    struct lattice first;
    GArray **lattices; /* where it goes */
    uint64_t stride, count;
};

struct candidate {
    struct sum address;
    struct lattice lattice;
    struct account *account;
    unsigned site;
};

void access_set_init(struct access_set *ledger, struct arguments *arguments, unsigned site_count)
{
    *ledger = (struct access_set){
        .arguments = arguments,
        .accounts = g_new0(struct account, (arguments->word_count + 1) * MODES),
        .streaks = g_new0(struct streak *, 2 * site_count),
        .candidates = g_new(struct candidate, MOST_CANDIDATES),
        .open_sites = g_array_new(FALSE, FALSE, sizeof(unsigned)),
        .open_accounts = g_array_new(FALSE, FALSE, sizeof(struct account *)),
    };
}

void access_set_clear(struct access_set *ledger)
{
    for (unsigned i = 0; i < (ledger->arguments->word_count + 1) * MODES; i++)
        account_clear(&ledger->accounts[i]);
    for (unsigned i = 0; i < ledger->open_sites->len; i++)
        g_free(ledger->streaks[g_array_index(ledger->open_sites, unsigned, i)]);
    g_free(ledger->accounts);
    g_free(ledger->streaks);
    g_free(ledger->candidates);
    g_array_unref(ledger->open_sites);
    g_array_unref(ledger->open_accounts);
}

static struct account *account_of(const struct access_set *ledger, unsigned word, enum access_mode mode)
{
    return &ledger->accounts[word * MODES + mode];
}

static void close_streak(struct access_set *ledger, struct streak *streak)
{
    if (!streak->count)
        return;
    lattice_repeat(&streak->first, (int64_t)streak->stride, streak->count);
    lattices_add(streak->lattices, &streak->first, 1);
    ledger->lattice_count++;
    streak->count = 0;
}

static void add_to_streak(struct access_set *ledger, unsigned site, GArray **lattices,
                          const struct lattice *lattice)
{
    if (!ledger->streaks[site]) {
        ledger->streaks[site] = g_new0(struct streak, 1);
        g_array_append_val(ledger->open_sites, site);
    }

    struct streak *streak = ledger->streaks[site];
    if (streak->count == 1)
        streak->stride = lattice->start - streak->first.start;
    if (streak->lattices == lattices && lattices_have_same_shape(&streak->first, lattice) &&
        lattice->start == streak->first.start + streak->count * streak->stride) {
        streak->count++;
        return;
    }
    close_streak(ledger, streak);
    *streak = (struct streak){.first = *lattice, .lattices = lattices, .count = 1};
}

static void add_certain(struct access_set *ledger, unsigned site, struct account *account,
                        const struct lattice *lattice)
{
    add_to_streak(ledger, 2 * site, &account->lattices, lattice);
}

static struct estimate *open_estimate(struct access_set *ledger, struct account *account)
{
    if (!account->is_open)
        g_array_append_val(ledger->open_accounts, account);
    account->is_open = true;
    ledger->run.coverage |= COVERAGE_UNCERTAIN;
    return &account->run;
}

static void add_bound(struct access_set *ledger, unsigned site, struct account *account,
                      const struct lattice *lattice)
{
    add_to_streak(ledger, 2 * site + 1, &open_estimate(ledger, account)->bounds, lattice);
}

static integer distance(const struct access_set *ledger, const struct touch *touch, unsigned word)
{
    integer offset = touch->address.base - ledger->arguments->words[word].value;

    return offset < 0 ? -offset : offset;
}

static unsigned nearest_word(const struct access_set *ledger, const struct touch *touch)
{
    unsigned nearest = touch->origin.words[0];

    for (unsigned i = 1; i < MOST_ORIGINS && touch->origin.words[i]; i++)
        if (distance(ledger, touch, touch->origin.words[i]) < distance(ledger, touch, nearest))
            nearest = touch->origin.words[i];
    return nearest;
}

static bool to_lattice(const struct touch *touch, struct lattice *lattice)
{
    *lattice = touch->tile ? *touch->tile : (struct lattice){.width = touch->width};
    lattice->start = touch->address.base;
    for (unsigned i = 0; i < touch->box->count; i++) {
        integer span = touch->address.steps[i] * (touch->box->variables[i].count - 1);

        if (span > FARTHEST || span < -FARTHEST || span < -(integer)lattice->start)
            return false;
        lattice_repeat(lattice, (int64_t)touch->address.steps[i], touch->box->variables[i].count);
        if (lattice->depth == MOST_REPEATS) /* a streak needs one more */
            return false;
    }
    return true;
}

/* The sample of an address holds the part of its offset that the arguments fix. */
static uint64_t likely_start(const struct access_set *ledger, unsigned word, integer sample)
{
    uint64_t pointer = ledger->arguments->words[word].value;

    return sample > pointer && sample - pointer < FARTHEST ? (uint64_t)sample : pointer;
}

static void add_unresolved(struct access_set *ledger, const struct touch *touch)
{
    const struct origin *origin = &touch->origin;
    bool happens = touch->happens && !origin->words[1] && !origin->flags && !touch->only_reads_atomically;

    for (unsigned i = 0; i < MOST_ORIGINS && origin->words[i]; i++) {
        unsigned word = origin->words[i];
        integer sample = word == nearest_word(ledger, touch) ? touch->address.base : 0;
        struct account *account = account_of(ledger, word, touch->mode);
        uint64_t start = likely_start(ledger, word, sample);

        if (touch->bound) {
            add_bound(ledger, touch->site, account, touch->bound);
            account->run.happens_in_bounds |= happens;
        } else {
            estimate_add_start(open_estimate(ledger, account), start);
            account->run.happens_at_pointer |= happens && start == ledger->arguments->words[word].value;
        }
    }
    if (origin->flags & ORIGIN_ANY_ARGUMENT)
        ledger->run.coverage |= COVERAGE_LOST;
    if (origin->flags & ORIGIN_MODULE)
        ledger->run.coverage |= COVERAGE_FOREIGN;
    if (origin->flags & ORIGIN_MEMORY || !(origin->flags || origin->words[0]))
        ledger->run.coverage |= COVERAGE_UNTRACED;
}

static candidate_set add_candidate(struct access_set *ledger, const struct touch *touch,
                                   struct account *account, const struct lattice *lattice)
{
    for (unsigned i = 0; i < ledger->candidate_count; i++) {
        const struct candidate *known = &ledger->candidates[i];

        if (known->address.base == touch->address.base && known->account == account &&
            lattices_have_same_shape(&known->lattice, lattice) &&
            !memcmp(known->address.steps, touch->address.steps, touch->box->count * sizeof(integer)))
            return (candidate_set)1 << i;
    }
    if (ledger->candidate_count == MOST_CANDIDATES)
        return 0;
    ledger->candidates[ledger->candidate_count] =
        (struct candidate){touch->address, *lattice, account, touch->site};
    return (candidate_set)1 << ledger->candidate_count++;
}

void access_set_confirm(struct access_set *ledger, candidate_set confirmed)
{
    for (unsigned i = 0; i < ledger->candidate_count; i++) {
        const struct candidate *candidate = &ledger->candidates[i];

        if (confirmed >> i & 1)
            add_certain(ledger, candidate->site, candidate->account, &candidate->lattice);
    }
    ledger->candidate_count = 0;
}

candidate_set access_set_touch(struct access_set *ledger, const struct touch *touch)
{
    unsigned word = nearest_word(ledger, touch);
    struct account *account = account_of(ledger, word, touch->mode);
    bool is_known = touch->address.doubt.knowledge == KNOWN;
    struct lattice lattice;

    account->is_updated |= touch->updates;
    if (is_known && touch->address.base < WORD_RANGE && touch->origin.flags & ORIGIN_NULL)
        return 0; /* a kernel that works does not get here */
    if (!word && is_known) {
        ledger->run.coverage |= COVERAGE_UNTRACED;
    } else if (!is_known || distance(ledger, touch, word) >= FARTHEST || !to_lattice(touch, &lattice)) {
        add_unresolved(ledger, touch);
    } else if (touch->happens && !touch->only_reads_atomically) {
        add_certain(ledger, touch->site, account, &lattice);
    } else {
        uint64_t pointer = ledger->arguments->words[word].value;

        /* Bytes in front of a pointer are mostly a halo that the condition keeps out, and another buffer's.
         */
        if (lattice.start < pointer && lattice_end(&lattice) > pointer)
            estimate_add_start(open_estimate(ledger, account), pointer);
        else
            add_bound(ledger, touch->site, account, &lattice);
        return touch->only_reads_atomically ? 0 : add_candidate(ledger, touch, account, &lattice);
    }
    return 0;
}

void access_set_escape(struct access_set *ledger, struct value low, struct value high)
{
    for (unsigned i = 0; i < MOST_ORIGINS && high.origin.words[i]; i++) {
        unsigned word = high.origin.words[i];

        if (argument_resembles_pointer(&ledger->arguments->words[word])) {
            estimate_add_start(open_estimate(ledger, account_of(ledger, word, ACCESS_UNKNOWN)),
                               likely_start(ledger, word, high.base * WORD_RANGE + low.base));
            ledger->run.coverage |= COVERAGE_FOREIGN;
        }
    }
}

void access_set_end_walk(struct access_set *ledger, bool is_final)
{
    for (unsigned i = 0; i < ledger->open_sites->len; i++) {
        struct streak **streak = &ledger->streaks[g_array_index(ledger->open_sites, unsigned, i)];

        close_streak(ledger, *streak);
        g_clear_pointer(streak, g_free);
    }
    for (unsigned i = 0; i < ledger->open_accounts->len; i++) {
        struct account *account = g_array_index(ledger->open_accounts, struct account *, i);

        estimate_move(is_final ? &account->total : NULL, &account->run);
        account->is_open = false;
    }
    g_array_set_size(ledger->open_sites, 0);
    g_array_set_size(ledger->open_accounts, 0);
    if (is_final) {
        ledger->total.coverage |= ledger->run.coverage;
        ledger->total.flags |= ledger->run.flags;
        ledger->total.elections |= ledger->run.elections;
        ledger->total.leaders |= ledger->run.leaders;
    }
    ledger->run = (struct outcome){0};
}

/* An update loop starts with a plain read, which is no race with other updates. */
static void count_reads_as_atomic(struct access_set *ledger, unsigned word)
{
    struct account *reads = account_of(ledger, word, ACCESS_READ),
                   *atomics = account_of(ledger, word, ACCESS_ATOMIC);

    if (!atomics->is_updated)
        return;
    ledger->total.coverage |= COVERAGE_PARTIAL;
    estimate_move(&atomics->total, &reads->total);
    estimate_move(&atomics->total, &(struct estimate){.bounds = g_steal_pointer(&reads->lattices)});
}

static unsigned certain_modes(const struct access_set *ledger, unsigned word)
{
    unsigned count = 0;

    for (enum access_mode mode = ACCESS_READ; mode <= ACCESS_WRITE; mode++)
        count += account_of(ledger, word, mode)->lattices != NULL;
    return count;
}

static void add_accesses(struct access_set *ledger, unsigned index, unsigned limit, GArray *accesses)
{
    struct argument_word *word = &ledger->arguments->words[index];
    unsigned count_before = accesses->len;
    struct access model = {extent_linear(word->value, 1), ACCESS_UNKNOWN, EVIDENCE_INFERRED, POSSIBLE,
                           .parameter = word->parameter};

    for (enum access_mode mode = ACCESS_UNKNOWN; mode <= ACCESS_WRITE; mode++) {
        struct access of_mode = model;

        of_mode.mode = mode;
        if (!account_list(account_of(ledger, index, mode), of_mode, limit, accesses))
            ledger->total.coverage |= COVERAGE_PARTIAL;
    }

    /* A pointer that no access names would pass for unused. */
    bool may_be_used = ledger->total.coverage & COVERAGE_LOST ||
                       (ledger->total.coverage & COVERAGE_UNTRACED && word->was_loaded);
    word->kind_matters |= may_be_used;
    if (accesses->len == count_before && may_be_used && argument_resembles_pointer(word))
        g_array_append_val(accesses, model);
}

struct derivation access_set_derivation(struct access_set *ledger)
{
    GArray *anchors = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(struct access));
    unsigned word_count = ledger->arguments->word_count, certain_accounts = 0;

    ledger->total.coverage &= ~COVERAGE_UNCERTAIN;
    if (ledger->total.elections & ~ledger->total.leaders)
        ledger->total.coverage |= COVERAGE_LOST;
    for (unsigned word = 1; word <= word_count; word++) {
        count_reads_as_atomic(ledger, word);
        certain_accounts += certain_modes(ledger, word);
    }
    for (unsigned word = 1; word <= word_count; word++) {
        add_accesses(ledger, word, MAX(MOST_EXTENTS / MAX(certain_accounts, 1), FEWEST_EXTENTS_PER_ACCOUNT),
                     accesses);
        for (uint32_t anchor = word - 1; anchors->len < accesses->len;)
            g_array_append_val(anchors, anchor);
    }

    struct footprint *footprint = g_malloc(sizeof *footprint + accesses->len * sizeof(struct access));
    footprint->flags = ledger->total.flags;
    if (!(ledger->total.coverage & ~COVERAGE_PARTIAL))
        footprint->flags |= FOOTPRINT_ATTRIBUTED;
    if (!ledger->total.coverage)
        footprint->flags |= FOOTPRINT_EXHAUSTIVE;
    footprint->count = accesses->len;
    for (unsigned i = 0; i < accesses->len; i++)
        footprint->accesses[i] = g_array_index(accesses, struct access, i);
    return (struct derivation){footprint, anchors, arguments_dependencies(ledger->arguments)};
}
