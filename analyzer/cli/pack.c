#include "analyzer/cli/command.h"
#include "analyzer/cli/packing.h"

enum {
    OPTION_SCRUB = 256,
    OPTION_ALL_KERNELS
};

static int pack_main(int argc, char **argv)
{
    const char *output = NULL;
    bool scrub = false, all_kernels = false;
    struct subject subject;

    for (int option; (option = next_option(&pack_command, argc, argv)) != -1;) {
        if (option == OPTION_SCRUB)
            scrub = true;
        else if (option == OPTION_ALL_KERNELS)
            all_kernels = true;
        else
            output = optarg;
    }
    if (argc - optind != 1)
        usage_error(&pack_command, "pack takes one trace");
    if (!output)
        usage_error(&pack_command, "pack needs -o OUT");
    if (!subject_open(&subject, argv[optind]))
        return STATUS_TROUBLE;
    if (all_kernels)
        subject_read_all_kernels(&subject, NULL, NULL);
    else
        analysis_free(subject_analyze(&subject));

    bool packed = pack_trace(&subject, output, scrub);
    if (packed && trace_facts(subject.trace)->damaged)
        say("%s is cut or damaged; %s holds the calls before that", argv[optind], output);
    subject_close(&subject);
    return packed ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command pack_command = {
    .name = "pack",
    .operands = "[OPTION]... TRACE -o OUT.ctrace",
    .summary = "Compress a trace and add its symbols, so that it needs no binaries or nvdisasm.",
    .help = "  -o, --output OUT    the file to write; may be TRACE itself\n"
            "  --scrub             leave out the host name, the folders of absolute paths and machine code\n"
            "  --all-kernels       store what every launch touches, not only what the analysis needs\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"scrub", no_argument, NULL, OPTION_SCRUB},
            {"all-kernels", no_argument, NULL, OPTION_ALL_KERNELS},
            HELP_OPTION,
            {0},
        },
    .main = pack_main,
};
