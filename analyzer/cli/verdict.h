/* From trace files to a report and an exit status: the part that `analyze` and `run` share. */
#ifndef ANALYZER_CLI_VERDICT_H
#define ANALYZER_CLI_VERDICT_H

#include "analyzer/checks/rules.h"
#include "analyzer/cli/folder_options.h"

enum verdict_option {
    OPTION_FORMAT = FOLDER_OPTIONS_END,
    OPTION_SHOW,
    OPTION_FAIL_ON,
    OPTION_ERROR_EXITCODE,
    VERDICT_OPTIONS_END
};

/* clang-format off */
#define VERDICT_OPTIONS                                                 \
    {"format", required_argument, NULL, OPTION_FORMAT},                 \
    {"output", required_argument, NULL, 'o'},                           \
    {"show", required_argument, NULL, OPTION_SHOW},                     \
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},               \
    {"error-exitcode", required_argument, NULL, OPTION_ERROR_EXITCODE}, \
    {"jobs", required_argument, NULL, 'j'},                             \
    FOLDER_OPTIONS

#define VERDICT_HELP                                                                                \
    "  --format text|json    the report's form (default: text); JSON always includes notes\n"       \
    "  -o, --output FILE     write the report to FILE\n"                                            \
    "  --show LEVEL          list notes, warnings or errors, and worse (default: warnings)\n"       \
    "  --fail-on LIST        severities, kinds and rules that fail, with commas (default: error)\n" \
    "  --error-exitcode N    the exit status when findings fail (default: 1)\n"                  \
    "  -j, --jobs N          work on N traces at a time (default: one for each core)\n"             \
    FOLDER_HELP
/* clang-format on */

struct verdict_options {
    bool json;
    const char *output;
    enum severity show;
    bool fail_on_given;
    bool fails[RULE_COUNT][SEVERITY_COUNT];
    int error_exitcode;
    unsigned jobs;
    struct folders *folders; /* for folders_free() */
    /* Chooses traces to pack in place after their analysis; NULL for none. Several threads call it. */
    bool (*should_pack)(const struct trace_facts *facts);
};

struct verdict_options verdict_defaults(void);

/* Takes one of VERDICT_OPTIONS. Exits on a bad value. */
void verdict_set_option(struct verdict_options *options, const struct command *command, int option,
                        const char *value);

/* The file that --output names, else `standard`. Says why if it gives NULL. */
FILE *verdict_open_output(const struct verdict_options *options, FILE *standard);

struct verdict {
    int status;
    bool may_have_used_cuda; /* some trace shows it, or could not be read */
};

/* Writes the report and finishes `out`. Pass `trouble` if some traces may be missing from `paths`. */
struct verdict judge_traces(const struct verdict_options *options, const GPtrArray *paths, bool trouble,
                            FILE *out);

#endif
