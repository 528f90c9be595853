#include "analyzer/base/address.h"
#include "analyzer/cli/command.h"
#include "analyzer/cli/comparison.h"
#include "analyzer/cli/input.h"
#include "analyzer/model/memory/signature.h"
#include "analyzer/report/lines.h"

#include <inttypes.h>
#include <string.h>

struct counts {
    uint64_t launches, read, attributed, exhaustive, device_maps;
};

struct argument {
    bool is_pointer;
    unsigned modes; /* a bit for each access_mode */
};

struct tally {
    uint32_t kernel;
    struct counts counts;
    uint32_t argument_count;
    struct argument arguments[];
};

struct census {
    const struct input *input;
    GHashTable *by_kernel;
    GPtrArray *tallies; /* in order of first launch */
    struct counts counts;
};

static struct tally *tally_of(struct census *census, uint32_t id)
{
    struct tally *tally = g_hash_table_lookup(census->by_kernel, GUINT_TO_POINTER(id));

    if (tally)
        return tally;

    const struct kernel *kernel = trace_kernel(census->input->loaded->trace, id);
    uint32_t count = kernel ? kernel->definition->parameter_count : 0;
    g_autofree uint8_t *declared =
        declared_modes(symbols_kernel_name(census->input->loaded->symbols, id), count);
    tally = g_malloc(sizeof *tally + count * sizeof *tally->arguments);
    *tally = (struct tally){.kernel = id, .argument_count = count};
    for (uint32_t i = 0; i < count; i++)
        tally->arguments[i] = (struct argument){.is_pointer = declared[i] != ACCESS_UNKNOWN};
    g_hash_table_insert(census->by_kernel, GUINT_TO_POINTER(id), tally);
    g_ptr_array_add(census->tallies, tally);
    return tally;
}

static void count_launch(struct counts *counts, const struct footprint *footprint)
{
    counts->launches++;
    if (!footprint)
        return;
    counts->read++;
    counts->attributed += (footprint->flags & FOOTPRINT_ATTRIBUTED) != 0;
    counts->exhaustive += (footprint->flags & FOOTPRINT_EXHAUSTIVE) != 0;
    counts->device_maps += (footprint->flags & FOOTPRINT_DEVICE_MAP) != 0;
}

/* For names without a signature. */
static bool looks_like_pointer(const struct call *launch, struct trace_parameter parameter)
{
    uint64_t value;

    if (parameter.size != sizeof value || parameter.offset + sizeof value > launch->launch.argument_bytes)
        return false;
    memcpy(&value, launch->tail + parameter.offset, sizeof value);
    return resembles_address(value);
}

static void add_launch(void *data, const struct call *launch, const struct footprint *footprint)
{
    struct census *census = data;
    struct tally *tally = tally_of(census, launch->launch.kernel);
    const struct kernel *kernel = trace_kernel(census->input->loaded->trace, tally->kernel);

    count_launch(&census->counts, footprint);
    count_launch(&tally->counts, footprint);
    for (uint32_t i = 0; i < tally->argument_count; i++)
        tally->arguments[i].is_pointer |= looks_like_pointer(launch, kernel->definition->parameters[i]);
    for (unsigned i = 0; footprint && i < footprint->count; i++) {
        const struct access *access = &footprint->accesses[i];

        if (access->parameter >= 0 && (uint32_t)access->parameter < tally->argument_count)
            tally->arguments[access->parameter].modes |= 1U << access->mode;
    }
}

static void print_argument(const struct tally *tally, uint32_t index)
{
    static const char *const words[] = {[ACCESS_UNKNOWN] = "unknown",
                                        [ACCESS_READ] = "read",
                                        [ACCESS_ATOMIC] = "atomic",
                                        [ACCESS_WRITE] = "written"};
    unsigned modes = tally->arguments[index].modes;
    const char *separator = "";

    printf("  argument %u: ", index + 1);
    for (size_t mode = 0; mode < G_N_ELEMENTS(words); mode++) {
        if (modes & 1U << mode) {
            printf("%s%s", separator, words[mode]);
            separator = ", ";
        }
    }
    if (!modes)
        fputs(tally->counts.attributed == tally->counts.launches ? "unused" : "unknown", stdout);
    putchar('\n');
}

static void print_launch_count(uint64_t launches)
{
    printf("%" PRIu64 " %s: ", launches, launches == 1 ? "launch" : "launches");
}

static void print_tally(struct symbols *symbols, const struct tally *tally)
{
    const char *name = symbols_kernel_name(symbols, tally->kernel);
    const struct counts *counts = &tally->counts;

    write_line(stdout, "%s", name ? name : "?");
    fputs("  ", stdout);
    print_launch_count(counts->launches);
    printf("%" PRIu64 " attributed, %" PRIu64 " exhaustive", counts->attributed, counts->exhaustive);
    if (counts->device_maps)
        printf(", %" PRIu64 " with a tensor map in memory", counts->device_maps);
    if (counts->read < counts->launches)
        printf(", %" PRIu64 " not read", counts->launches - counts->read);
    putchar('\n');
    for (uint32_t i = 0; counts->read && i < tally->argument_count; i++)
        if (tally->arguments[i].is_pointer || tally->arguments[i].modes)
            print_argument(tally, i);
    putchar('\n');
}

static void print_census(const struct census *census)
{
    const struct counts *counts = &census->counts;
    const char *problem = kernel_reader_problem(census->input->loaded->kernels);
    double percent = 100.0 / (double)MAX(counts->launches, 1);

    for (guint i = 0; i < census->tallies->len; i++)
        print_tally(census->input->loaded->symbols, census->tallies->pdata[i]);
    if (problem && counts->read < counts->launches)
        printf("Some kernels were not read: %s.\n", problem);
    print_launch_count(counts->launches);
    printf("%.1f%% attributed, %.1f%% exhaustive\n", (double)counts->attributed * percent,
           (double)counts->exhaustive * percent);
}

static int list_kernels(const struct input *input)
{
    struct census census = {.input = input,
                            .by_kernel = g_hash_table_new(NULL, NULL),
                            .tallies = g_ptr_array_new_with_free_func(g_free)};

    input_read_all_kernels(input, add_launch, &census);
    progress_stop();
    print_census(&census);
    g_hash_table_unref(census.by_kernel);
    g_ptr_array_unref(census.tallies);
    return STATUS_CLEAN;
}

static int compare_kernels(const struct input *input)
{
    const struct trace_facts *facts = trace_facts(input->loaded->trace);

    if (facts->header.flags & TRACE_FILE_MEASURING)
        return compare_footprints(input) ? STATUS_CLEAN : STATUS_FINDINGS;
    say("%s: no kernel was measured; record with --exact and NVIDIA's Sanitizer API", facts->path);
    return STATUS_TROUBLE;
}

static int kernels_main(int argc, char **argv)
{
    struct input input;
    bool compare = false;

    while (next_option(&kernels_command, argc, argv) != -1)
        compare = true;
    if (argc - optind != 1)
        usage_error(&kernels_command, "kernels takes one trace");

    int status = STATUS_TROUBLE;
    progress_start(1);
    if (input_open(&input, argv[optind], NULL)) {
        status = compare ? compare_kernels(&input) : list_kernels(&input);
        input_close(&input);
    }
    progress_stop();
    return finish_output(stdout, "standard output") ? status : STATUS_TROUBLE;
}

const struct command kernels_command = {
    .name = "kernels",
    .operands = "[--compare] TRACE",
    .summary = "List a trace's kernels, and what each does to its pointer arguments.",
    .help = "  --compare  check the inferred accesses against those that exact mode measured;\n"
            "             the exit status is 1 if any is contradicted\n\n"
            "A launch is attributed if every access to global memory was traced to an argument,\n"
            "and exhaustive if the exact bytes are known too.\n",
    .short_options = ":h",
    .options = (const struct option[]){{"compare", no_argument, NULL, 'c'}, HELP_OPTION, {0}},
    .main = kernels_main,
};
