#include "analyzer/symbols/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

enum {
    LONGEST_DEMANGLED = 1 << 16,
    LONGEST_NAME = 100,
    DEEPEST_TEMPLATE = 3,
};

/* libstdc++'s __cxa_demangle without its allocations, so it may be left at any point. 0 on success. */
int __gcclibcxx_demangle_callback(const char *mangled, void (*append)(const char *, size_t, void *),
                                  void *data);

struct demangling {
    GString *text;
    jmp_buf too_long;
};

/* A mangled name can refer to its own parts, and so double in length with every few bytes. */
static void append_piece(const char *piece, size_t length, void *data)
{
    struct demangling *demangling = data;

    if (demangling->text->len + length > LONGEST_DEMANGLED)
        longjmp(demangling->too_long, 1);
    g_string_append_len(demangling->text, piece, (gssize)length);
}

static bool demangle_into(GString *text, const char *name)
{
    struct demangling demangling = {.text = text};

    if (setjmp(demangling.too_long))
        return false;
    return __gcclibcxx_demangle_callback(name, append_piece, &demangling) == 0;
}

char *demangle(const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t length = strnlen(name, LONGEST_DEMANGLED);

    /* Without the prefix test, a C function called "f" would be read as the type float. */
    if (g_str_has_prefix(name, "_Z") && length < LONGEST_DEMANGLED && demangle_into(text, name))
        return g_strdup(text->str);
    return g_strndup(name, length);
}

static bool follows_operator(const char *name, const char *at)
{
    size_t length = strlen("operator");

    return (size_t)(at - name) >= length && strncmp(at - length, "operator", length) == 0;
}

/* How a character changes the depth of template arguments; the signs of operator<< do not. */
static int template_step(const char *name, const char *at)
{
    const char *first_sign = at;

    if (*at != '<' && *at != '>')
        return 0;
    while (first_sign > name && at - first_sign < 2 && strchr("<>=-", first_sign[-1]))
        first_sign--;
    if (follows_operator(name, first_sign))
        return 0;
    return *at == '<' ? 1 : -1;
}

/* What follows the last `separator` that is outside all brackets. */
static const char *after_last(const char *name, char separator)
{
    const char *rest = name;
    int depth = 0;

    for (const char *at = name; *at; at++) {
        depth += template_step(name, at) + (strchr("({", *at) != NULL) - (strchr(")}", *at) != NULL);
        if (depth == 0 && follows_operator(name, at) && !g_ascii_isalnum(*at) && *at != '_')
            break;
        if (depth == 0 && *at == separator && !g_str_has_prefix(at, " const::"))
            rest = at + 1;
    }
    return rest;
}

static size_t length_before_parameters(const char *name)
{
    const char *closing = strrchr(name, ')');
    int depth = 0;

    if (closing && !strpbrk(closing, ":>}"))
        for (const char *at = closing; at > name; at--) {
            depth += (*at == ')') - (*at == '(');
            if (depth == 0)
                return follows_operator(name, at) ? strlen(name) : (size_t)(at - name);
        }
    return strlen(name);
}

char *name_without_signature(const char *demangled)
{
    g_autofree char *name = g_strndup(demangled, length_before_parameters(demangled));

    /* Only templates have their return type in their name. */
    return g_strdup(g_str_has_suffix(name, ">") ? after_last(name, ' ') : name);
}

char *name_unqualified(const char *demangled)
{
    g_autofree char *name = name_without_signature(demangled);
    const char *last = after_last(name, ':');

    return g_strndup(last, strcspn(last, "<["));
}

char *name_with_templates_elided(const char *demangled, int kept_depth)
{
    GString *name = g_string_new(NULL);
    int depth = 0;

    for (const char *at = demangled; *at; at++) {
        int step = template_step(demangled, at);

        if (step < 0)
            depth--;
        if (depth <= kept_depth)
            g_string_append_c(name, *at);
        if (step > 0 && depth++ == kept_depth)
            g_string_append(name, "...");
    }
    return g_string_free(name, FALSE);
}

/* Template arguments go first, from the inside out; then the signature; then the end. */
char *name_shortened(const char *name)
{
    if (strlen(name) <= LONGEST_NAME)
        return g_strdup(name);

    g_autofree char *without_signature = name_without_signature(name);
    const char *forms[] = {name, without_signature};
    for (size_t form = 0; form < G_N_ELEMENTS(forms); form++)
        for (int depth = DEEPEST_TEMPLATE; depth >= 0; depth--) {
            char *elided = name_with_templates_elided(forms[form], depth);

            if (strlen(elided) <= LONGEST_NAME)
                return elided;
            g_free(elided);
        }

    g_autofree char *shortest = name_with_templates_elided(without_signature, 0);
    return g_strdup_printf("%.*s...", LONGEST_NAME, shortest);
}

/* Where the first `part` outside template arguments starts, or NULL. */
static const char *find_outside_templates(const char *name, const char *part)
{
    int depth = 0;

    for (const char *at = name; *at; depth += template_step(name, at), at++)
        if (depth == 0 && g_str_has_prefix(at, part))
            return at;
    return NULL;
}

char *name_with_lambda_in_words(const char *name)
{
    const char *lambda = g_str_has_suffix(name, ".<lambda>") ? strstr(name, ".<locals>.")
                                                             : find_outside_templates(name, "::{lambda(");

    if (!lambda)
        return g_strdup(name);

    g_autofree char *enclosing = g_strndup(name, lambda - name);
    g_autofree char *function = name_without_signature(enclosing);
    return g_strconcat("lambda in ", function, NULL);
}
