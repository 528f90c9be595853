/* The input is what nvdisasm prints for one sm_90 kernel, whose footprint is then worked out. */
#include "analyzer/kernel/program.h"
#include "tests/fuzz/target.h"

enum {
    ARCHITECTURE = 90,
    PARAMETER_BASE = 0x210
};

static const uint64_t arguments[] = {0x7f0000001000, 0x7f0000900000, 1000, 0x300000002};

static struct trace_kernel *new_kernel(void)
{
    struct trace_kernel *kernel =
        g_malloc0(sizeof *kernel + G_N_ELEMENTS(arguments) * sizeof *kernel->parameters);

    kernel->parameter_count = G_N_ELEMENTS(arguments);
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        kernel->parameters[i] = (struct trace_parameter){i * sizeof *arguments, sizeof *arguments};
    return kernel;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    struct trace_launch launch = {.grid = {5, 2, 1}, .block = {64, 2, 1}, .argument_bytes = sizeof arguments};
    g_autofree struct trace_kernel *kernel = new_kernel();
    struct program *program = program_parse((const char *)input, size, ARCHITECTURE, PARAMETER_BASE);

    if (program)
        g_free(program_footprint(program, kernel, &launch, (const unsigned char *)arguments));
    program_free(program);
    return 0;
}
