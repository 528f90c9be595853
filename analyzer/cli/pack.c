#include "analyzer/cli/command.h"
#include "analyzer/cli/packing.h"

enum {
    OPTION_SCRUB = 256
};

static int pack_main(int argc, char **argv)
{
    const char *output = NULL;
    bool scrub = false;

    for (int option; (option = next_option(&pack_command, argc, argv)) != -1;) {
        if (option == OPTION_SCRUB)
            scrub = true;
        else
            output = optarg;
    }
    if (argc - optind != 1)
        usage_error(&pack_command, "pack takes one trace");
    if (!output)
        usage_error(&pack_command, "pack needs -o OUT");

    struct trace *trace = open_trace_or_say(argv[optind]);
    bool packed = trace && pack_trace(trace, output, scrub);
    if (packed && trace_facts(trace)->damaged)
        say("%s is cut or damaged; %s holds the calls before that", argv[optind], output);
    trace_close(trace);
    return packed ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command pack_command = {
    .name = "pack",
    .operands = "[--scrub] TRACE -o OUT.ctrace",
    .summary = "Compress a trace and add its symbols, so that it needs no binaries.",
    .help = "  -o, --output OUT    the file to write; may be TRACE itself\n"
            "  --scrub             leave out the host name and the folders of absolute paths\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"scrub", no_argument, NULL, OPTION_SCRUB},
            HELP_OPTION,
            {0},
        },
    .main = pack_main,
};
