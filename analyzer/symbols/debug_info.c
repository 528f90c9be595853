#include "analyzer/symbols/debug_info.h"

#include "analyzer/symbols/address_ranges.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_NESTING = 256
};

/*
 * libdw's own searches do not do: dwarf_addrdie needs .debug_aranges, which clang leaves out, and
 * dwarf_getscopes misses a lambda, whose entry lies inside a function that does not hold its code.
 */
struct debug_info {
    Dwarf *dwarf, *supplement;
    GArray *units;         /* ranges */
    GHashTable *functions; /* a unit's offset -> ranges, made when the unit is first needed */
};

static void add_ranges(GArray *ranges, Dwarf_Die *entry)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        ranges_add(ranges, start, end, dwarf_dieoffset(entry));
}

struct debug_info *debug_info_open(Dwarf *dwarf, Dwarf *supplement)
{
    struct debug_info *info = g_new0(struct debug_info, 1);
    Dwarf_Die entry;

    if (supplement)
        dwarf_setalt(dwarf, supplement);
    info->dwarf = dwarf;
    info->supplement = supplement;
    info->units = ranges_new();
    info->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        if (entry.addr)
            add_ranges(info->units, &entry);
    ranges_sort(info->units);
    if (!info->units->len)
        g_clear_pointer(&info, debug_info_close);
    return info;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    g_hash_table_unref(info->functions);
    g_array_unref(info->units);
    dwarf_end(info->dwarf);
    dwarf_end(info->supplement);
    g_free(info);
}

static void index_functions(GArray *functions, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;

    if (depth == DEEPEST_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            add_ranges(functions, &child);
        index_functions(functions, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static const GArray *functions_of(struct debug_info *info, Dwarf_Die *unit)
{
    void *key = GSIZE_TO_POINTER(dwarf_dieoffset(unit));
    GArray *functions = g_hash_table_lookup(info->functions, key);

    if (!functions) {
        functions = ranges_new();
        index_functions(functions, unit, 0);
        ranges_sort(functions);
        g_hash_table_insert(info->functions, key, functions);
    }
    return functions;
}

static bool find_entry(const struct debug_info *info, const GArray *ranges, uint64_t address,
                       Dwarf_Die *entry)
{
    const struct range *range = ranges_find(ranges, address);

    return range && dwarf_offdie(info->dwarf, range->owner, entry);
}

/* Finds the call inlined directly into `scope` that holds the address, looking through blocks. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, Dwarf_Die *found, int depth)
{
    Dwarf_Die child;

    if (depth == DEEPEST_NESTING || dwarf_child(scope, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);

        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
            *found = child;
            return true;
        }
        if (tag == DW_TAG_lexical_block && find_inlined(&child, address, found, depth + 1))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *string_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;

    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}

static bool follow(Dwarf_Die *entry, unsigned reference)
{
    Dwarf_Attribute attribute;

    return dwarf_formref_die(dwarf_attr(entry, reference, &attribute), entry);
}

/* GCC calls an inlined lambda just "operator()"; the function that it is written in says more. */
static char *lambda_name(Dwarf_Die declaration)
{
    Dwarf_Die *scopes = NULL;
    char *name = NULL;

    follow(&declaration, DW_AT_abstract_origin);
    follow(&declaration, DW_AT_specification);

    int count = dwarf_getscopes_die(&declaration, &scopes);
    for (int i = 1; i < count && !name; i++) {
        const char *outer = dwarf_tag(&scopes[i]) == DW_TAG_subprogram ? dwarf_diename(&scopes[i]) : NULL;

        if (outer && strcmp(outer, "operator()") != 0)
            name = g_strconcat(outer, "::{lambda}", NULL);
    }
    free(scopes);
    return name;
}

static char *function_name(Dwarf_Die *function)
{
    const char *name = string_attribute(function, DW_AT_linkage_name);

    if (!name)
        name = dwarf_diename(function);

    char *lambda = g_strcmp0(name, "operator()") == 0 ? lambda_name(*function) : NULL;
    return lambda ? lambda : g_strdup(name);
}

static void set_source(struct location *location, Dwarf_Die *unit, const char *file, uint32_t line)
{
    const char *folder = string_attribute(unit, DW_AT_comp_dir);

    if (!file)
        return;
    if (g_path_is_absolute(file))
        location->file = g_canonicalize_filename(file, NULL);
    else if (folder && g_path_is_absolute(folder))
        location->file = g_canonicalize_filename(file, folder);
    else
        location->file = g_strdup(file);
    location->line = line;
}

static void set_call_source(struct location *location, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;

    if (dwarf_hasattr(inlined, DW_AT_call_file) && dwarf_getsrcfiles(unit, &files, NULL) == 0)
        set_source(location, unit,
                   dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), NULL, NULL),
                   number_attribute(inlined, DW_AT_call_line));
}

void debug_info_locate(struct debug_info *info, uint64_t address, GArray *locations)
{
    struct location location = {0};
    Dwarf_Die unit, function, inlined;
    size_t innermost = locations->len;
    int number;

    if (!find_entry(info, info->units, address, &unit))
        return;
    if (find_entry(info, functions_of(info, &unit), address, &function)) {
        for (; find_inlined(&function, address, &inlined, 0); function = inlined) {
            struct location caller = {.function = function_name(&function)};

            set_call_source(&caller, &unit, &inlined);
            g_array_insert_val(locations, innermost, caller);
        }
        location.function = function_name(&function);
    }

    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    if (line && dwarf_lineno(line, &number) == 0)
        set_source(&location, &unit, dwarf_linesrc(line, NULL, NULL), number);
    g_array_insert_val(locations, innermost, location);
}
