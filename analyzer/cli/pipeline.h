/* From trace files to a report and an exit status: the part that `analyze` and `run` share. */
#ifndef ANALYZER_CLI_PIPELINE_H
#define ANALYZER_CLI_PIPELINE_H

#include "analyzer/cli/folder_options.h"
#include "analyzer/cli/outputs.h"

enum pipeline_option {
    OPTION_FORMAT = FOLDER_OPTIONS_END,
    OPTION_SHOW,
    OPTION_FAIL_ON,
    OPTION_ERROR_EXITCODE,
    OPTION_COLOR,
    OPTION_SOURCE_ROOT,
    OPTION_NO_SOURCE,
    OPTION_SUPPRESSIONS,
    OPTION_GEN_SUPPRESSIONS,
    OPTION_BASELINE,
    OPTION_ALLOW_INCOMPLETE,
    OPTION_WHOLE_STACKS,
    PIPELINE_OPTIONS_END
};

/* clang-format off */
#define PIPELINE_OPTIONS                                                 \
    {"format", required_argument, NULL, OPTION_FORMAT},                 \
    {"output", required_argument, NULL, 'o'},                           \
    {"show", required_argument, NULL, OPTION_SHOW},                     \
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},               \
    {"error-exitcode", required_argument, NULL, OPTION_ERROR_EXITCODE}, \
    {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},     \
    {"gen-suppressions", optional_argument, NULL, OPTION_GEN_SUPPRESSIONS}, \
    {"baseline", required_argument, NULL, OPTION_BASELINE},             \
    {"allow-incomplete", no_argument, NULL, OPTION_ALLOW_INCOMPLETE},   \
    {"whole-stacks", no_argument, NULL, OPTION_WHOLE_STACKS},           \
    {"color", required_argument, NULL, OPTION_COLOR},                   \
    {"source-root", required_argument, NULL, OPTION_SOURCE_ROOT},       \
    {"no-source", no_argument, NULL, OPTION_NO_SOURCE},                 \
    {"jobs", required_argument, NULL, 'j'},                             \
    FOLDER_OPTIONS

#define PIPELINE_HELP                                                                                \
    "  --format NAME[:FILE]  text (the default), json, html, sarif or junit;\n"                     \
    "                        repeat it, each with a FILE, for several at once\n"                    \
    "  -o, --output FILE     write the report to FILE\n"                                            \
    "  --show LEVEL          list notes, warnings or errors, and worse (default: warnings)\n"       \
    "  --fail-on LIST        severities, kinds and rules that fail, with commas (default: error)\n" \
    "  --error-exitcode N    the exit status when findings fail (default: 1)\n"                  \
    "  --suppressions FILE   set aside the findings that its KIND-OR-RULE:PATTERN lines match\n"    \
    "  --gen-suppressions[=FILE]\n"                                                                 \
    "                        write such lines for the findings\n"                                   \
    "  --baseline FILE       fail only on findings that this JSON report does not have\n"           \
    "  --allow-incomplete    pass even if part of the run could not be checked\n"                   \
    "  --whole-stacks        print every frame, libraries' too\n"                                   \
    "  --color WHEN          auto (on a terminal; the default), always or never\n"                  \
    "  --source-root DIR     the checkout of the sources (default: the enclosing repository)\n"     \
    "  --no-source           quote no source lines\n"                                               \
    "  -j, --jobs N          work on N traces at a time (default: one for each core)\n"             \
    FOLDER_HELP
/* clang-format on */

struct pipeline_options {
    struct outputs *outputs;
    struct report_options report;
    bool fail_on_given;
    int error_exitcode;
    unsigned jobs;
    struct folders *folders;
    /* Chooses traces to pack in place after their analysis; NULL for none. Several threads call it. */
    bool (*should_pack)(const struct trace_facts *facts);
};

struct pipeline_options pipeline_defaults(void);
void pipeline_clear(struct pipeline_options *options);

/* Takes one of PIPELINE_OPTIONS. Exits on a bad value. */
void pipeline_set_option(struct pipeline_options *options, const struct command *command, int option,
                         const char *value);

/* Adds them to the report. False if all were read, and none shows a use of CUDA. */
bool analyze_traces(const struct pipeline_options *options, const GPtrArray *paths, enum job_scope scope,
                    struct report *report);

/* Writes the report to the outputs, which are open, and gives the exit status. */
int finish_pipeline(const struct pipeline_options *options, struct report *report);

#endif
