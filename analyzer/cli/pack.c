#include "analyzer/cli/folder_options.h"
#include "analyzer/cli/packing.h"

enum {
    OPTION_SCRUB = FOLDER_OPTIONS_END,
    OPTION_ALL_KERNELS
};

struct pack_options {
    const char *output;
    bool scrub, all_kernels;
    struct folders *folders;
};

static bool pack_file(const char *path, const struct pack_options *options)
{
    struct input input;

    if (!input_open(&input, path, options->folders))
        return false;
    if (options->all_kernels)
        input_read_all_kernels(&input, NULL, NULL);
    else
        analysis_free(input_analyze(&input));

    bool packed = pack_trace(&input, options->output, options->scrub);
    if (packed && trace_facts(input.loaded->trace)->damaged)
        say("%s is cut or damaged; %s holds the calls before that", path, options->output);
    input_close(&input);
    return packed;
}

static int pack_main(int argc, char **argv)
{
    struct pack_options options = {0};

    for (int option; (option = next_option(&pack_command, argc, argv)) != -1;) {
        if (option == OPTION_SCRUB)
            options.scrub = true;
        else if (option == OPTION_ALL_KERNELS)
            options.all_kernels = true;
        else if (option == 'o')
            options.output = optarg;
        else
            add_folder_option(&options.folders, &pack_command, option, optarg);
    }
    if (argc - optind != 1)
        usage_error(&pack_command, "pack takes one trace");
    if (!options.output)
        usage_error(&pack_command, "pack needs -o OUT");

    progress_start(1);
    bool packed = pack_file(argv[optind], &options);
    progress_stop();
    folders_free(options.folders);
    return packed ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command pack_command = {
    .name = "pack",
    .operands = "[OPTION]... TRACE -o OUT.ctrace",
    .summary = "Compress a trace and add its symbols, so that it needs no binaries or nvdisasm.",
    .help = "  -o, --output OUT      the file to write; may be TRACE itself\n"
            "  --scrub               leave out the host name, the folders of absolute paths, machine code,\n"
            "                        and all of the kernels' arguments but pointers\n"
            "  --all-kernels         store what every launch touches, not only what the analysis "
            "needs\n" FOLDER_HELP,
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"scrub", no_argument, NULL, OPTION_SCRUB},
            {"all-kernels", no_argument, NULL, OPTION_ALL_KERNELS},
            FOLDER_OPTIONS,
            HELP_OPTION,
            {0},
        },
    .main = pack_main,
};
