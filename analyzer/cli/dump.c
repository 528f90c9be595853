#include "analyzer/cli/folder_options.h"
#include "analyzer/cli/input.h"
#include "analyzer/cli/viewing.h"
#include "analyzer/views/dump/filter.h"
#include "analyzer/views/dump/listing.h"

enum {
    OPTION_STACKS = FOLDER_OPTIONS_END,
    OPTION_LINE_FORMAT,
    OPTION_LAST,
    OPTION_FILTER /* plus its kind */
};

static const struct {
    const char *option, *takes;
} filters[FILTER_KIND_COUNT] = {
    [FILTER_THREAD] = {"--thread", "one thread id or name"},
    [FILTER_STREAM] = {"--stream", "one stream number, handle (0x...) or name"},
    [FILTER_CALL] = {"--call", "one name or pattern, such as cudaMalloc or 'cudaMemcpy*'"},
    [FILTER_ADDRESS] = {"--address", "one address, such as 0x7f0000000000"},
};

static void say_what_matched_nothing(const GArray *filter, uint64_t accepted)
{
    bool has_said = false;

    for (guint i = 0; i < filter->len; i++) {
        const struct filter_value *value = &g_array_index(filter, struct filter_value, i);

        if (!value->has_matched)
            say("no call matches %s %s", filters[value->kind].option, value->text);
        has_said |= !value->has_matched;
    }
    if (filter->len && !accepted && !has_said)
        say("no call matches all of these filters at once");
}

static int dump_file(const char *path, const struct listing_options *options, const struct folders *folders)
{
    struct input input;

    if (!input_open(&input, path, folders))
        return STATUS_TROUBLE;

    FILE *out = open_view(NULL);
    uint64_t accepted = list_calls(input.loaded, options, out);
    enum view_end end = close_view(out, NULL);

    if (end == VIEW_WRITTEN) {
        say_what_matched_nothing(options->filter, accepted);
        say_what_is_missing(input.loaded->trace);
    }
    input_close(&input);
    return end == VIEW_FAILED ? STATUS_TROUBLE : STATUS_CLEAN;
}

static void add_filter(GArray *filter, enum filter_kind kind, const char *text)
{
    struct filter_value value;

    if (!filter_parse(kind, text, &value))
        usage_error(&dump_command, "%s takes %s, not '%s'", filters[kind].option, filters[kind].takes, text);
    g_array_append_val(filter, value);
}

static int dump_main(int argc, char **argv)
{
    g_autoptr(GArray) filter = g_array_new(FALSE, FALSE, sizeof(struct filter_value));
    struct listing_options options = {filter, .write = write_call_text};
    struct folders *folders = NULL;

    for (int option; (option = next_option(&dump_command, argc, argv)) != -1;) {
        if (option >= OPTION_FILTER)
            add_filter(filter, option - OPTION_FILTER, optarg);
        else if (option == OPTION_STACKS)
            options.with_stacks = true;
        else if (option == OPTION_LINE_FORMAT)
            options.write =
                chooses_format(&dump_command, optarg, "jsonl") ? write_call_json : write_call_text;
        else if (option == OPTION_LAST)
            options.last = parse_count(&dump_command, "--last", optarg, 1);
        else
            add_folder_option(&folders, &dump_command, option, optarg);
    }
    if (argc - optind != 1)
        usage_error(&dump_command, "dump takes one trace");

    int status = dump_file(argv[optind], &options, folders);
    folders_free(folders);
    return status;
}

const struct command dump_command = {
    .name = "dump",
    .operands = "[OPTION]... TRACE",
    .summary = "List a trace's calls, one a line.",
    .help = "  --thread THREAD       only calls of this thread: an id or a name\n"
            "  --stream STREAM       only calls on this stream: its number in reports, a handle (0x...),\n"
            "                        a name, legacy, per-thread or default\n"
            "  --call NAME           only this runtime or driver call; * and ? are wildcards\n"
            "  --address ADDRESS     only calls whose range or allocation holds it\n"
            "  --last N              only the last N of the calls that match\n"
            "  --format text|jsonl   jsonl prints a JSON object on each line\n"
            "  --stacks              follow each call with its call stack\n" FOLDER_HELP "\n"
            "A repeated filter matches any of its values; different filters must all match.\n"
            "A line reads: time thread context/device runtime > driver(arguments) = result <seconds>\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            {"thread", required_argument, NULL, OPTION_FILTER + FILTER_THREAD},
            {"stream", required_argument, NULL, OPTION_FILTER + FILTER_STREAM},
            {"call", required_argument, NULL, OPTION_FILTER + FILTER_CALL},
            {"address", required_argument, NULL, OPTION_FILTER + FILTER_ADDRESS},
            {"last", required_argument, NULL, OPTION_LAST},
            {"format", required_argument, NULL, OPTION_LINE_FORMAT},
            {"stacks", no_argument, NULL, OPTION_STACKS},
            FOLDER_OPTIONS,
            HELP_OPTION,
            {0},
        },
    .main = dump_main,
};
