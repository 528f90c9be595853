#include "analyzer/report/baseline.h"

#include "analyzer/report/intern.h"
#include "analyzer/report/json_values.h"
#include "analyzer/report/lines.h"

#define NOT_A_REPORT "is not a report from --format json"

static struct frame read_frame(const json_t *object)
{
    return (struct frame){
        .function = text_in(object, "function"),
        .file = text_in(object, "file"),
        .module = text_in(object, "module"),
        .line = json_integer_value(json_object_get(object, "line")),
        .offset = json_integer_value(json_object_get(object, "offset")),
        .is_library = json_is_true(json_object_get(object, "library")),
        .is_script = text_in(object, "file") && json_is_null(json_object_get(object, "module")),
    };
}

static struct reported_site *read_site(const json_t *object)
{
    const json_t *frames = json_object_get(object, "stack");
    struct reported_site site = {.role = text_in(object, "role"),
                                 .call = text_in(object, "call"),
                                 .kernel = text_in(object, "kernel"),
                                 .ranges = g_ptr_array_new(),
                                 .stack = g_array_new(FALSE, FALSE, sizeof(struct frame))};

    for (size_t i = 0; i < json_array_size(frames); i++) {
        struct frame frame = read_frame(json_array_get(frames, i));

        g_array_append_val(site.stack, frame);
    }
    return g_memdup2(&site, sizeof site);
}

static void free_known_finding(void *finding)
{
    g_ptr_array_unref(((struct reported_finding *)finding)->sites);
    g_free(finding);
}

/* NULL if the object is no finding. */
static struct reported_finding *read_finding(const json_t *object)
{
    const json_t *sites = json_object_get(object, "sites");
    const char *rule = text_in(object, "rule");
    struct reported_finding finding = {.message = text_in(object, "message"),
                                       .memory = text_in(json_object_get(object, "memory"), "description")};

    while (finding.severity < SEVERITY_COUNT &&
           g_strcmp0(text_in(object, "severity"), severity_names[finding.severity]) != 0)
        finding.severity++;
    if (!rule || !json_is_array(sites) || finding.severity == SEVERITY_COUNT)
        return NULL;
    while (finding.rule < RULE_COUNT && !g_str_equal(rule, rules[finding.rule].name))
        finding.rule++;
    finding.sites = g_ptr_array_new_with_free_func(free_site);
    for (size_t i = 0; i < json_array_size(sites); i++)
        g_ptr_array_add(finding.sites, read_site(json_array_get(sites, i)));
    return g_memdup2(&finding, sizeof finding);
}

static bool add_finding(struct baseline *baseline, const json_t *object)
{
    const json_t *folded = json_object_get(object, "folded");
    struct reported_finding *root = read_finding(object);

    if (!root)
        return false;
    g_ptr_array_add(baseline->findings, root);
    baseline->lacks_folded |= !folded;
    for (size_t i = 0; i < json_array_size(folded); i++) {
        struct reported_finding *finding = read_finding(json_array_get(folded, i));

        if (!finding)
            return false;
        finding->follows = root;
        g_ptr_array_add(baseline->findings, finding);
    }
    return true;
}

static char *read_findings(struct baseline *baseline, const char *file)
{
    const json_t *findings = json_object_get(baseline->document, "findings");

    if (!json_is_array(findings))
        return g_strdup_printf("%s " NOT_A_REPORT ": it has no list of findings", file);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (!add_finding(baseline, json_array_get(findings, i)))
            return g_strdup_printf("%s " NOT_A_REPORT ": finding %zu lacks a rule, a severity or sites", file,
                                   i + 1);
    }
    return NULL;
}

struct baseline *baseline_parse(const char *file, const char *text, size_t size, char **problem)
{
    struct baseline *baseline = g_new(struct baseline, 1);
    size_t mark = length_of_byte_order_mark(text);
    json_error_t error;

    *baseline = (struct baseline){json_loadb(text + mark, size - mark, 0, &error),
                                  g_ptr_array_new_with_free_func(free_known_finding), false};
    *problem = baseline->document
                   ? read_findings(baseline, file)
                   : g_strdup_printf("%s " NOT_A_REPORT ": line %d: %s", file, error.line, error.text);
    if (*problem)
        g_clear_pointer(&baseline, baseline_free);
    return baseline;
}

void baseline_free(struct baseline *baseline)
{
    g_ptr_array_unref(baseline->findings);
    json_decref(baseline->document);
    g_free(baseline);
}
