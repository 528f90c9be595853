#include "analyzer/cli/command.h"

#include "analyzer/cli/out_of_memory.h"

#include <string.h>

static const struct command *const commands[] = {
    &run_command,     &analyze_command, &dump_command,    &summary_command, &timeline_command,
    &kernels_command, &pack_command,    &explain_command, &doctor_command,  &recorder_command};

static void print_overview(FILE *out)
{
    fputs("Usage: cudatrace COMMAND [OPTION]... [ARGUMENT]...\n"
          "Find stream, thread and device hazards in CUDA programs, without rebuilding them.\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with:             cudatrace run -- ./app\n"
          "To record on its own:   LD_PRELOAD=$(cudatrace recorder) ./app\n"
          "For a command's help:   cudatrace help COMMAND\n"
          "For the version:        cudatrace --version\n",
          out);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    usage_error(NULL, "there is no %s '%s'", *name == '-' ? "option" : "command", name);
}

int main(int argc, char **argv)
{
    static const char *const help_words[] = {"help", "--help", "-h", NULL};

    handle_out_of_memory();
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_TROUBLE;
    }
    if (strcmp(argv[1], "--version") == 0)
        puts("cudatrace " CUDATRACE_VERSION);
    else if (!g_strv_contains(help_words, argv[1]))
        return find_command(argv[1])->main(argc - 1, argv + 1);
    else if (argc > 2 && !g_strv_contains(help_words, argv[2]))
        return print_help(find_command(argv[2]));
    else
        print_overview(stdout);
    return finish_output(stdout, "standard output") ? STATUS_CLEAN : STATUS_TROUBLE;
}
