/* The input is a file of suppressions, and also a function's name, for which a pattern is generated. */
#include "analyzer/report/suppressions.h"

#include "analyzer/report/suppression_patterns.h"
#include "tests/fuzz/target.h"

static bool last_line_matches(const char *text, size_t size, const struct finding_names *names)
{
    g_autoptr(GPtrArray) lines = suppressions_new();
    g_autofree char *problem = suppressions_parse(lines, "input", text, size);
    bool matches = false;

    for (size_t i = 0; !problem && i < lines->len; i++)
        matches = all_patterns_match(((const struct suppression *)lines->pdata[i])->patterns, names);
    return matches;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    g_autofree char *name = g_utf8_make_valid((const char *)input, (gssize)MIN(size, 256));
    g_autofree char *pattern = pattern_for(name), *line = g_strconcat("*:", pattern, NULL);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct frame));
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    struct reported_site site = {.call = "cudaFree", .kernel = "void fill<int>(int*)", .stack = stack};

    g_array_append_vals(stack, &(struct frame){name, "/src/app.cu", "/bin/app", .line = 45}, 1);
    g_ptr_array_add(sites, &site);

    struct finding_names *names = finding_names_new(&(struct reported_finding){.sites = sites});
    last_line_matches((const char *)input, size, names);
    g_assert(last_line_matches(line, strlen(line), names));
    finding_names_free(names);
    return 0;
}
