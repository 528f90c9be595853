#include "preload/exact/kernels/selection.h"

#include "preload/util/base.h"
#include "preload/util/settings.h"

#include <regex.h>
#include <string.h>

static struct {
    bool is_set;
    regex_t pattern;
    uint64_t answers[1024]; /* the hash of a name, with the answer as its lowest bit */
} chosen_kernels;

void selection_start(void)
{
    const char *pattern = settings_get()->exact_kernels;

    if (pattern) {
        chosen_kernels.is_set = regcomp(&chosen_kernels.pattern, pattern, REG_EXTENDED | REG_NOSUB) == 0;
        if (!chosen_kernels.is_set)
            say("CUDATRACE_EXACT_KERNELS=%s is no regular expression; measuring every kernel", pattern);
    }
}

bool selection_has(const char *name)
{
    if (!chosen_kernels.is_set || !name)
        return !chosen_kernels.is_set;

    uint64_t hash = hash_bytes(0, name, strlen(name));
    uint64_t *slot = &chosen_kernels.answers[hash % ARRAY_SIZE(chosen_kernels.answers)];
    uint64_t answer = load_relaxed(slot);
    if (answer >> 1 != hash >> 1) {
        answer = (hash & ~UINT64_C(1)) | (regexec(&chosen_kernels.pattern, name, 0, NULL, 0) == 0);
        store_relaxed(slot, answer);
    }
    return answer & 1;
}
