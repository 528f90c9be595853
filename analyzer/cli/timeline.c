#include "analyzer/views/timeline/timeline.h"
#include "analyzer/cli/folder_options.h"
#include "analyzer/cli/input.h"
#include "analyzer/cli/viewing.h"

#include <unistd.h>

static bool draw_input(const struct input *input, const char *output)
{
    FILE *out = open_view(output);

    if (!out)
        return false;

    struct analysis *analysis = input_analyze(input);
    if (out == stdout)
        progress_stop();
    input_announce(input, "drawing");
    write_timeline(input->loaded, analysis, out);
    analysis_free(analysis);

    enum view_end end = close_view(out, output);
    if (end == VIEW_WRITTEN)
        say_what_is_missing(input->loaded->trace);
    return end != VIEW_FAILED;
}

static int timeline_main(int argc, char **argv)
{
    struct folders *folders = NULL;
    const char *output = NULL;
    struct input input;
    bool is_drawn = false;

    for (int option; (option = next_option(&timeline_command, argc, argv)) != -1;) {
        if (option == 'o')
            output = optarg;
        else
            add_folder_option(&folders, &timeline_command, option, optarg);
    }
    if (argc - optind != 1)
        usage_error(&timeline_command, "timeline takes one trace");
    if (!output && isatty(STDOUT_FILENO))
        usage_error(&timeline_command, "timeline needs -o OUT.json");

    progress_start(1);
    if (input_open(&input, argv[optind], folders)) {
        is_drawn = draw_input(&input, output);
        input_close(&input);
    }
    progress_stop();
    folders_free(folders);
    return is_drawn ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command timeline_command = {
    .name = "timeline",
    .operands = "[OPTION]... TRACE -o OUT.json",
    .summary = "Write a trace's threads, streams and findings as Trace Event JSON, for Perfetto.",
    .help =
        "  -o, --output FILE     the file to write; - is standard output\n" FOLDER_HELP
        "\nOpen the file at https://ui.perfetto.dev. A slice on a stream lasts from its enqueue until the\n"
        "host saw it complete, which is not the time that it took on the GPU.\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){{"output", required_argument, NULL, 'o'}, FOLDER_OPTIONS, HELP_OPTION, {0}},
    .main = timeline_main,
};
