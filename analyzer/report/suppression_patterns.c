#include "analyzer/report/suppression_patterns.h"

#include "analyzer/report/call_path.h"
#include "analyzer/report/lines.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"

#include <inttypes.h>
#include <string.h>

enum {
    DEEPEST_CALL_PATH = 16,
    DEEPEST_PACKAGE_PATH = 3,
    /* With its caller, a helper that wraps a CUDA call is not suppressed for all its uses. */
    GENERATED_DEPTH = 2,
};

/* Every name is folded. */
struct finding_names {
    GPtrArray *plain;      /* calls, kernels, functions, files and modules */
    GPtrArray *positions;  /* of all frames */
    GPtrArray *call_paths; /* a list for each site, with a path for each depth */
};

static char *single_spaced(const char *text, bool in_lower_case)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) words = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);

        if (!g_unichar_isspace(character))
            g_string_append_unichar(words, in_lower_case ? g_unichar_tolower(character) : character);
        else if (words->len && words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
    }
    return g_strchomp(printable(words->str));
}

char *folded(const char *text)
{
    return single_spaced(text, true);
}

bool pattern_matches(const char *pattern, const char *name)
{
    bool at_start = *pattern == '^', at_end = g_str_has_suffix(pattern, "$");
    const char *end = strchr(pattern, '\0') - at_end, *name_end = strchr(name, '\0');

    for (pattern += at_start;; at_start = false) {
        const char *star = memchr(pattern, '*', end - pattern);
        size_t length = (star ? star : end) - pattern;
        const char *from = !star && at_end && length <= (size_t)(name_end - name) ? name_end - length : name;
        const char *found = memmem(from, name_end - from, pattern, length);

        if (!found || (at_start && found != name))
            return false;
        if (!star)
            return true;
        name = found + length;
        pattern = star + 1;
    }
}

char *pattern_for(const char *name)
{
    g_autofree char *spaced = single_spaced(name, false);
    GString *pattern = g_string_new(spaced);

    /* These would start a comment, or another pattern. */
    g_string_replace(pattern, " #", " *", 0);
    g_string_replace(pattern, " &&", " *", 0);
    g_string_prepend_c(pattern, '^');
    g_string_append_c(pattern, '$');
    return g_string_free(pattern, FALSE);
}

char *describe_position(const struct frame *frame)
{
    if (frame->file && frame->line)
        return g_strdup_printf("%s:%" PRIu32, path_file_name(frame->file), frame->line);
    return frame->module ? g_strdup_printf("%s+0x%" PRIx64, path_file_name(frame->module), frame->offset)
                         : NULL;
}

char *describe_narrowest_path(const struct reported_site *site)
{
    char *in_package = describe_package_path(site, GENERATED_DEPTH);
    g_autofree char *path = describe_call_path(site, GENERATED_DEPTH);

    /* The call's name alone would match every finding that has such a call. */
    return in_package ? in_package : g_strconcat(path, site->stack->len ? "" : " in ??", NULL);
}

static void add_name(GPtrArray *names, const char *name)
{
    if (name)
        g_ptr_array_add(names, folded(name));
}

static void take_name(GPtrArray *names, char *name)
{
    add_name(names, name);
    g_free(name);
}

static void add_path(GPtrArray *names, const char *path)
{
    add_name(names, path);
    add_name(names, path ? path_file_name(path) : NULL);
}

static void add_frame(struct finding_names *names, const struct frame *frame)
{
    add_name(names->plain, frame->function);
    take_name(names->plain, stable_function_name(frame));
    add_path(names->plain, frame->file);
    add_path(names->plain, frame->module);
    take_name(names->positions, describe_position(frame));
    if (frame->file)
        take_name(names->positions, g_strdup_printf("%s:%" PRIu32, frame->file, frame->line));
}

static void add_site(struct finding_names *names, const struct reported_site *site)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) frames = telling_frames(site);

    add_name(names->plain, site->call);
    if (site->kernel) {
        add_name(names->plain, site->kernel);
        take_name(names->plain, name_without_signature(site->kernel));
    }
    take_name(names->plain, stable_action_name(site));
    for (size_t i = 0; i < site->stack->len; i++)
        add_frame(names, &g_array_index(site->stack, struct frame, i));
    for (size_t depth = 1; depth <= MIN(frames->len, DEEPEST_CALL_PATH); depth++)
        take_name(paths, describe_call_path(site, depth));
    for (size_t depth = 1; depth <= DEEPEST_PACKAGE_PATH; depth++)
        take_name(paths, describe_package_path(site, depth));
    if (!frames->len)
        take_name(paths, describe_narrowest_path(site));
    g_ptr_array_add(names->call_paths, paths);
}

struct finding_names *finding_names_new(const struct reported_finding *finding)
{
    struct finding_names names = {g_ptr_array_new_with_free_func(g_free),
                                  g_ptr_array_new_with_free_func(g_free),
                                  g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};

    for (size_t i = 0; i < finding->sites->len; i++)
        add_site(&names, finding->sites->pdata[i]);
    if (!finding->sites->len)
        add_name(names.plain, "");
    return g_memdup2(&names, sizeof names);
}

void finding_names_free(void *value)
{
    struct finding_names *names = value;

    if (!names)
        return;
    g_ptr_array_unref(names->plain);
    g_ptr_array_unref(names->positions);
    g_ptr_array_unref(names->call_paths);
    g_free(names);
}

static bool matches_any(const char *pattern, const GPtrArray *names)
{
    for (size_t i = 0; i < names->len; i++)
        if (pattern_matches(pattern, names->pdata[i]))
            return true;
    return false;
}

/* Its number is matched whole: app.cu:4 is not app.cu:45. */
static bool matches_position(const char *pattern, const struct finding_names *names)
{
    const char *colon = strrchr(pattern, ':');

    if (!(colon && g_ascii_isdigit(colon[1])) && !strstr(pattern, "+0x"))
        return false;

    g_autofree char *tied = g_strconcat(pattern, g_str_has_suffix(pattern, "$") ? "" : "$", NULL);
    return matches_any(tied, names->positions);
}

/* Each takes a site of its own, so that a race of a call with itself is told from its other races. */
static bool takes_site(const char *pattern, const struct finding_names *names, bool *taken)
{
    for (size_t i = 0; strstr(pattern, " in ") && i < names->call_paths->len; i++) {
        if (!taken[i] && matches_any(pattern, names->call_paths->pdata[i])) {
            taken[i] = true;
            return true;
        }
    }
    return false;
}

bool all_patterns_match(char *const *patterns, const struct finding_names *names)
{
    bool *taken = g_new0(bool, names->call_paths->len);

    while (*patterns && (takes_site(*patterns, names, taken) || matches_any(*patterns, names->plain) ||
                         matches_position(*patterns, names)))
        patterns++;
    g_free(taken);
    return !*patterns;
}
