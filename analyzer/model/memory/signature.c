#include "analyzer/model/memory/signature.h"

#include <string.h>

static bool strip_suffix(char *text, const char *suffix)
{
    if (!g_str_has_suffix(text, suffix))
        return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

static enum access_mode mode_of_type(char *type)
{
    while (strip_suffix(type, " restrict") || strip_suffix(type, " const"))
        continue;
    /* Volatile memory is shared on purpose, and a table of pointers is mostly just read. */
    if (!strip_suffix(type, "*") || g_str_has_suffix(type, " volatile") || g_str_has_suffix(type, "*"))
        return ACCESS_UNKNOWN;
    return g_str_has_suffix(type, " const") ? ACCESS_READ : ACCESS_WRITE;
}

/* Read from the right, since the name before the list may hold brackets of its own. */
uint8_t *declared_modes(const char *signature, unsigned count)
{
    uint8_t *modes = g_new0(uint8_t, count + 1);
    g_autofree char *text = g_strdup(signature ? signature : "");
    unsigned left = count;
    int depth = 0;

    if (!strip_suffix(text, ")"))
        return modes;
    for (char *at = text + strlen(text); at-- > text && left;) {
        bool opens_list = *at == '(' && depth == 0;

        if (opens_list || (*at == ',' && depth == 0)) {
            modes[--left] = mode_of_type(at + 1);
            *at = '\0';
        } else {
            depth += (strchr(")>}]", *at) != NULL) - (strchr("(<{[", *at) != NULL);
        }
        if (opens_list && !left)
            return modes;
        if (opens_list)
            break;
    }
    return memset(modes, ACCESS_UNKNOWN, count);
}
