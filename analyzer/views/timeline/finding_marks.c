#include "analyzer/views/timeline/finding_marks.h"

#include "analyzer/views/values.h"

struct mark {
    unsigned finding, site;
};

struct finding_marks {
    const GPtrArray *findings;
    uint64_t *times;    /* of each finding's guilty call; 0 if that is not on the timeline */
    struct table marks; /* arrays of struct mark, by site */
};

static const struct finding_site *site_at(const struct finding *finding, unsigned index)
{
    return &g_array_index(finding->sites, struct finding_site, index);
}

struct finding_marks *finding_marks_new(const GPtrArray *findings)
{
    struct finding_marks marks = {findings, g_new0(uint64_t, findings->len),
                                  table_new((GDestroyNotify)g_array_unref)};

    for (unsigned i = 0; i < marks.findings->len; i++) {
        const struct finding *finding = marks.findings->pdata[i];

        for (unsigned j = 0; j < finding->sites->len; j++) {
            uint64_t key = site_rank(&site_at(finding, j)->site);

            if (!table_get(&marks.marks, key))
                table_set(&marks.marks, key, g_array_new(FALSE, FALSE, sizeof(struct mark)));
            g_array_append_vals(table_get(&marks.marks, key), &(struct mark){i, j}, 1);
        }
    }
    return g_memdup2(&marks, sizeof marks);
}

void finding_marks_free(struct finding_marks *marks)
{
    table_clear(&marks->marks);
    g_free(marks->times);
    g_free(marks);
}

/* `role` is NULL on the findings' own track. */
static void write_mark(struct canvas *canvas, unsigned index, const char *role, struct spot spot)
{
    const struct finding *finding = canvas->marks->findings->pdata[index];
    const char *severity = severity_names[finding->severity], *rule = rules[finding->rule].name;
    g_autofree char *name = g_strconcat(severity, ": ", rule, role ? " (" : NULL, role, ")", NULL);

    write_instant(&canvas->events, spot, "finding", name,
                  json_pack("{si ss ss ss so so so so}", "finding", index + 1, "severity", severity, "kind",
                            kind_names[rules[finding->rule].kind], "rule", rule, "count",
                            count_value(finding->count), "message", text_value(finding->message), "why",
                            text_value(finding->why), "fix", text_value(finding->fix)));
}

void mark_findings(struct canvas *canvas, const struct site *site, struct spot start)
{
    const GArray *marks = table_get(&canvas->marks->marks, site_rank(site));
    /* An arrow that ends at the start is for the slice, not for its mark. */
    struct spot inside = {start.track, start.time + 1};

    for (guint i = 0; marks && i < marks->len; i++) {
        struct mark mark = g_array_index(marks, struct mark, i);

        write_mark(canvas, mark.finding,
                   site_at(canvas->marks->findings->pdata[mark.finding], mark.site)->role, inside);
        if (!mark.site)
            canvas->marks->times[mark.finding] = inside.time;
    }
}

void write_findings_track(struct canvas *canvas)
{
    struct track track = {canvas->groups[GROUP_FINDINGS], canvas->groups[GROUP_FINDINGS]};
    const struct finding_marks *marks = canvas->marks;

    if (!marks->findings->len)
        return;
    canvas_name_group(canvas, GROUP_FINDINGS, "Findings");
    name_track(&canvas->events, track, "findings");
    for (unsigned i = 0; i < marks->findings->len; i++)
        write_mark(canvas, i, NULL, (struct spot){track, marks->times[i]});
}
