/* The findings, for people. */
#include "analyzer/report/contents.h"
#include "analyzer/report/lines.h"
#include "analyzer/report/summary.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_NAME = 100,
    DEEPEST_TEMPLATE = 3,
    MOST_FRAMES = 5,
    WIDEST_ALIGNED_ACTION = 56,
};

#define LABEL  "  %-6s "
#define INDENT "         "

/* Template arguments go first, from the inside out; then the signature; then the end. */
static char *shortened(const char *name)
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

static char *describe_frame(const struct frame *frame)
{
    g_autofree char *function = shortened(frame->function ? frame->function : "??");

    if (frame->file && frame->line)
        return g_strdup_printf("%s  %s:%" PRIu32, function, path_file_name(frame->file), frame->line);
    return g_strdup_printf("%s  %s+0x%" PRIx64, function,
                           frame->module ? path_file_name(frame->module) : "??", frame->offset);
}

static const struct frame *frame_at(const GArray *stack, size_t index)
{
    return &g_array_index(stack, struct frame, index);
}

/* The stack's length if there is none. */
static size_t next_own_frame(const GArray *stack, size_t from)
{
    while (from < stack->len && frame_at(stack, from)->is_library)
        from++;
    return from;
}

/* A stack that lies wholly in libraries, as a Python program's does, is told by its named frames. */
static size_t next_named_frame(const GArray *stack, size_t from)
{
    while (from < stack->len && !frame_at(stack, from)->function)
        from++;
    return from;
}

static size_t next_frame(const GArray *stack, size_t from)
{
    if (next_own_frame(stack, 0) < stack->len)
        return next_own_frame(stack, from);
    return next_named_frame(stack, 0) < stack->len ? next_named_frame(stack, from) : from;
}

/* Names the run by its outermost frame, which is the one that the next frame shown called. */
static void write_folded(const GArray *stack, size_t start, size_t end, const char *verb, FILE *out)
{
    const struct frame *outermost = frame_at(stack, end - 1);
    g_autofree char *function =
        outermost->function ? name_with_templates_elided(outermost->function, 0) : NULL;
    g_autofree char *name =
        shortened(function ? function : path_file_name(outermost->module ? outermost->module : "??"));

    write_line(out, INDENT "(%s %s: %zu library frame%s)", verb, name, end - start, plural(end - start));
}

static void write_stack(const GArray *stack, FILE *out)
{
    size_t index = next_frame(stack, 0);

    for (size_t shown = 1; index < stack->len; shown++) {
        g_autofree char *frame = describe_frame(frame_at(stack, index));
        size_t next = next_frame(stack, index + 1);

        write_line(out, INDENT "%s", frame);
        /* The user's own line comes first, even where a library lies between it and CUDA. */
        if (shown == 1 && index > 0)
            write_folded(stack, 0, index, "which calls", out);
        if (next == stack->len)
            break;
        if (shown == MOST_FRAMES) {
            write_line(out, INDENT "(%zu more frame%s)", stack->len - index - 1,
                       plural(stack->len - index - 1));
            break;
        }
        if (next > index + 1)
            write_folded(stack, index + 1, next, "through", out);
        index = next;
    }
}

static char *describe_action(const struct reported_site *site)
{
    g_autofree char *name = shortened(site->kernel ? site->kernel : site->call);

    return g_strconcat(site->kernel ? "kernel " : "", name, site->detail ? ", " : NULL, site->detail, NULL);
}

static void write_site(const struct reported_site *site, int action_width, FILE *out)
{
    g_autofree char *action = describe_action(site);
    g_autofree char *thread = g_strdup_printf("thread %" PRIu32 "%s%s", site->thread, site->place ? ", " : "",
                                              site->place ? site->place : "");

    if (strlen(action) <= WIDEST_ALIGNED_ACTION) {
        write_line(out, LABEL "%-*s  %s", site->role, action_width, action, thread);
    } else {
        write_line(out, LABEL "%s", site->role, action);
        write_line(out, INDENT "%s", thread);
    }
    write_stack(site->stack, out);
}

static void write_sites(const GPtrArray *sites, FILE *out)
{
    size_t action_width = 0;

    for (size_t i = 0; i < sites->len; i++) {
        g_autofree char *action = describe_action(sites->pdata[i]);

        if (strlen(action) <= WIDEST_ALIGNED_ACTION)
            action_width = MAX(action_width, strlen(action));
    }
    for (size_t i = 0; i < sites->len; i++)
        write_site(sites->pdata[i], (int)action_width, out);
}

static void write_memory(const struct reported_finding *finding, FILE *out)
{
    const struct reported_site *allocation = finding->allocation;
    g_autoptr(GString) line = g_string_new(finding->memory);

    if (allocation)
        g_string_append_printf(line, "%sfrom %s", line->len ? ", " : "", allocation->call);
    if (allocation && allocation->stack->len) {
        g_autofree char *frame =
            describe_frame(frame_at(allocation->stack, next_frame(allocation->stack, 0)));

        g_string_append_printf(line, " in %s", frame);
    }
    if (line->len)
        write_line(out, LABEL "%s", "memory", line->str);
}

static void write_paragraph(const char *name, const char *text, FILE *out)
{
    g_autofree char *label = g_strdup_printf(LABEL, name);

    if (text)
        write_wrapped(out, label, text);
}

static void write_finding(const struct reported_finding *finding, FILE *out)
{
    const struct rule *rule = &rules[finding->rule];
    g_autofree char *repeats =
        finding->count > 1 ? g_strdup_printf(" (%" PRIu64 " times)", finding->count) : NULL;

    /* Never wrapped, so that grep finds a whole heading. */
    write_line(out, "%s: %s [%s]: %s%s", severity_names[finding->severity], kind_names[rule->kind],
               rule->name, finding->message, repeats ? repeats : "");
    write_sites(finding->sites, out);
    write_memory(finding, out);
    write_paragraph("why", finding->why, out);
    write_paragraph("fix", finding->fix, out);
    fputc('\n', out);
}

void report_write_text(const struct report *report, enum severity least, FILE *out)
{
    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        if (finding->severity >= least)
            write_finding(finding, out);
    }
    write_summary(report, least, out);
}
