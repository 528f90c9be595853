/* Products of cuBLAS and cuBLASLt, and the ways into their wrappers. */
#include "preload/library/cublas/abi.h"
#include "tests/recorder/probes/linked/math_fixture.h"

#include <dlfcn.h>
#include <library_types.h>
#include <string.h>

enum {
    N = 0,
    T = 1
};

static struct blas_handle on_host, on_device = {CUBLAS_POINTER_MODE_DEVICE};
static const float one = 1, zero = -0.0F;

#define SMALL          (&on_host, N, N, 1, 1, 1, &one, first, 1, first, 1, &zero, second, 1)
#define SMALL_OPERANDS "; operand A r first 4; operand B r first 4; operand C w second 4"

SCENARIO(matrix_products)
{
    const double imaginary[] = {0, 1};

    set_up_math();
    PRODUCT(cublasSgemm_v2, (&on_host, N, N, 2, 3, 5, &one, first, 2, first + 64, 8, &zero, second, 4),
            "; operand A r first 40; operand B r first+64 20x3@32; operand C w second 8x3@16");
    PRODUCT(cublasSgemm_v2, (&on_host, T, T, 2, 3, 5, &one, first, 8, first, 8, &one, second, 2),
            "; operand A r first 20x2@32; operand B r first 12x5@32; operand C r second 24; operand C w "
            "second 24");
    PRODUCT(cublasZgemm_v2_64,
            (&on_host, N, N, 1L, 1L, 2L, imaginary, first, 1L << 28, first, 2L, imaginary, second, 1L),
            "; operand A r first 16x2@4294967296; operand B r first 32; operand C r second 16; operand C w "
            "second 16");
    PRODUCT(cublasGemmStridedBatchedEx,
            (&on_host, N, N, 2, 3, 2, &one, first, CUDA_R_16BF, 2, 0LL, first + 512, CUDA_R_16BF, 2, -16LL,
             &zero, second, CUDA_R_32F, 16, 4LL, 2, CUBLAS_COMPUTE_32F, 0),
            "; operand A r first 8; operand B r first+480 12x2@32; operand C w second 8x2@16x3@64");
    PRODUCT(cublasSgemmBatched, (&on_host, N, N, 1, 1, 1, &one, first, 1, first + 64, 1, &zero, second, 1, 2),
            " partial; an array of pointers r? first 16; an array of pointers r? first+64 16; an array of "
            "pointers r? second 16");
}

SCENARIO(repeated_products)
{
    set_up_math();
    for (volatile int round = 1; round <= 20; round++) {
        char operands[128];

        snprintf(operands, sizeof operands,
                 "; operand A r first+%d 4; operand B r first 4%s; operand C w second 4", 16 * round,
                 round % 7 ? "" : "; operand C r second 4");
        PRODUCT(cublasSgemm_v2,
                (&on_host, N, N, 1, 1, 1, &one, first + 16UL * round, 1, first, 1, round % 7 ? &zero : &one,
                 second, 1),
                operands);
    }
}

SCENARIO(vector_products)
{
    const double two = 2, nothing = 0;

    set_up_math();
    PRODUCT(cublasDgemv_v2, (&on_host, T, 2, 3, &two, first, 4, first + 512, -2, &nothing, second, 1),
            "; operand A r first 16x3@32; operand x r first+512 8x2@16; operand y w second 24");
    PRODUCT(cublasHSSgemvStridedBatched,
            (&on_host, N, 2, 3, &one, first, 2, 6LL, first, 1, 8LL, &zero, second, 1, 2LL, 2),
            "; operand A r first 24; operand x r first 6x2@16; operand y w second 16");
    PRODUCT(cublasDotEx,
            (&on_device, 5, first, CUDA_R_16F, 1, first, CUDA_R_16F, 0, second, CUDA_R_32F, CUDA_R_32F),
            "; operand x r first 10; operand y r first 2; the result w second 4");
    PRODUCT(cublasDotEx,
            (&on_host, 5, first, CUDA_R_16F, 1, first, CUDA_R_16F, 1, pageable, CUDA_R_32F, CUDA_R_32F),
            "; operand x r first 10; operand y r first 10");
}

SCENARIO(doubtful_products)
{
    const void *unreadable = (void *)8;

    set_up_math();
    PRODUCT(cublasSgemm_v2, (&on_host, N, N, 0, 3, 5, unreadable, first, 1, first, 5, unreadable, second, 1),
            "");
    PRODUCT(cublasSgemm_v2, (&on_host, N, N, 1, 1, 0, &one, first, 1, first, 1, &zero, second, 1),
            "; operand C w second 4");
    PRODUCT(cublasSgemm_v2, (&on_host, N, N, 1, 1, 1, &zero, first, 1, first, 1, &one, second, 1),
            "; operand A r? first 4; operand B r? first 4; operand C r? second 4; operand C w? second 4");
    PRODUCT(cublasSgemm_v2, (&on_device, N, N, 1, 1, 1, first + 8, first, 1, first, 1, first + 16, second, 1),
            "; a scale r first+8 4; a scale r first+16 4; operand A r first 4; operand B r first 4; operand "
            "C r? second 4; operand C w second 4");
    PRODUCT(cublasGemmEx,
            (&on_host, N, N, 1, 1, 1, &one, first, 99, 1, first, CUDA_R_8I, 1, &zero, second, CUDA_R_32F, 1,
             CUBLAS_COMPUTE_32F, 0),
            " partial; operand B r first 1; operand C w second 4");
    PRODUCT(cublasSgemm_v2, (NULL, N, N, 1, 1, 1, &one, first, 1, first, 1, &zero, second, 1), " partial");
}

SCENARIO(products_of_an_unknown_version)
{
    const void *unreadable = (void *)8;

    set_up_math();
    math_settings->major_version = 14;
    PRODUCT(cublasSgemm_v2,
            (unreadable, N, N, 1, 1, 1, unreadable, first, 1, first, 1, unreadable, second, 1), " partial");
}

SCENARIO(workspaces)
{
    struct blas_handle other = {0};

    set_up_math();
    OK(MATH(cublasSetWorkspace_v2)(&other, second, 64L));
    PRODUCT(cublasSgemm_v2, SMALL, SMALL_OPERANDS);
    OK(MATH(cublasSetWorkspace_v2)(&on_host, managed, 256L));
    PRODUCT(cublasSgemm_v2, SMALL, "; the workspace w? managed 256" SMALL_OPERANDS);
    OK(MATH(cublasSetStream_v2)(&on_host, stream));
    PRODUCT(cublasSgemm_v2, SMALL, SMALL_OPERANDS);
    OK(MATH(cublasSetWorkspace_v2)(&on_host, managed, 256L));
    OK(MATH(cublasDestroy_v2)(&on_host));
    PRODUCT(cublasSgemm_v2, SMALL, SMALL_OPERANDS);
}

static void call_another_product(void)
{
    math_settings->work = launch_bare;
    PRODUCT(cublasDotEx,
            (&on_host, 1, first, CUDA_R_16F, 1, first, CUDA_R_16F, 1, pageable, CUDA_R_32F, CUDA_R_32F),
            "; operand x r first 2; operand y r first 2");
    launch_bare();
}

static void fork_a_stream(void)
{
    TRACED(cuEventRecord(event, stream), "cuEventRecord async event-record stream=stream event=event");
    launch_bare();
}

SCENARIO(nested_scopes)
{
    set_up_math();
    math_settings->work = call_another_product;
    PRODUCT(cublasSgemm_v2, SMALL, SMALL_OPERANDS);
    launch_bare();
    expect(LAUNCHED);
    math_settings->work = fork_a_stream;
    PRODUCT(cublasSgemm_v2, SMALL, " partial");
}

static void launch_with_arguments(void)
{
    static uint64_t value;
    void *parameters[] = {&value, &value, &value, &value};
    CUfunction mixed;

    value++;
    OK(cuModuleGetFunction(&mixed, module, "mixed"));
    OK(cuLaunchKernel(mixed, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
}

/* Products with 1 and 2 rows, then a launch of the same kernel outside any call. */
SCENARIO(captured_products)
{
    CUgraph graph;
    CUgraphExec executable;

    set_up_math();
    math_settings->work = launch_with_arguments;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int rows = 1; rows <= 2; rows++)
        OK(MATH(cublasSgemm_v2)(&on_host, N, N, rows, 1, 1, &one, first, rows, first, 1, &zero, second,
                                rows));
    launch_with_arguments();
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
}

/* Each caller must reach the version that it links or looked up, though neither is in the global scope. */
SCENARIO(two_local_libraries)
{
    static const char *const users[] = {"math_user13.so", "math_user12.so"};
    static const char line[] = LAUNCHED " flags=4 in cublasGemmStridedBatchedEx; operand A r first 4; "
                                        "operand B r first 4; operand C r first 4; operand C w first 4";

    set_up_math();
    for (int i = 0; i < 2; i++) {
        void *user = open_library(users[i], RTLD_LOCAL);
        int (*multiply)() = find_symbol(user, "multiply"),
            (*looked_up)() = find_symbol(user, "cublasGemmStridedBatchedEx");

        ((struct standin_math *)find_symbol(user, "standin_math"))->work = launch_bare;
        REQUIRE(multiply(&on_host, &one, first) == 10 * (13 - i) + 3);
        expect(line);
        REQUIRE(looked_up(&on_host, N, N, 1, 1, 1, &one, first, 0, 1, 0LL, first, 0, 1, 0LL, &one, first, 0,
                          1, 0LL, 3, CUBLAS_COMPUTE_32F, 10) == 10 * (13 - i) + 3);
        expect(line);
    }
}

/* The global library makes the plugin's handles, so it must get the hooked calls too. */
SCENARIO(renamed_copy)
{
    set_up_math();
    open_library("libcublas.so.13", RTLD_GLOBAL);

    int (*multiply)() = find_symbol(open_library("copy_user.so", RTLD_LOCAL), "multiply");
    REQUIRE(multiply(&on_host, &one, first) == 10 * 13 + 3);
    expect(LAUNCHED " flags=4 in cublasGemmStridedBatchedEx; operand A r first 4; operand B r first 4; "
                    "operand C r first 4; operand C w first 4");
}

/* A plugin that was bound before the global library came keeps its own. */
SCENARIO(renamed_copy_first)
{
    void *user = open_library("copy_user.so", RTLD_LOCAL);
    int (*multiply)() = find_symbol(user, "multiply");

    set_up_math();
    open_library("libcublas.so.13", RTLD_GLOBAL);
    ((struct standin_math *)find_symbol(user, "standin_math"))->work = launch_bare;
    REQUIRE(multiply(&on_host, &one, first) == 10 * 11 + 3);
    expect(LAUNCHED " flags=4 in cublasGemmStridedBatchedEx; operand A r first 4; operand B r first 4; "
                    "operand C r first 4; operand C w first 4");
}

static bool is_in_recorder(const void *function)
{
    Dl_info place;

    return dladdr(function, &place) && strstr(place.dli_fname, "libcudatrace");
}

SCENARIO(library_passes_a_call_on)
{
    void *library = open_library("libcublas.so.13", RTLD_LOCAL);
    void *(*look_up_inside)(void *, const char *) = find_symbol(library, "look_up_inside");

    set_up();
    REQUIRE(is_in_recorder(dlsym(library, "cudnnBackendExecute")));
    REQUIRE(!is_in_recorder(look_up_inside(library, "cudnnBackendExecute")));
    REQUIRE(is_in_recorder(look_up_inside(open_library("libcuda.so.1", RTLD_LOCAL), "cuLaunchKernel")));
    clear_bytes(1);
}

SCENARIO(absent_library)
{
    set_up();
    REQUIRE(!dlsym(RTLD_DEFAULT, "cublasGemmEx") && dlerror());
    REQUIRE(!dlsym(dlopen(NULL, RTLD_LAZY), "cudnnBackendExecute") && dlerror());
    clear_bytes(1);
}

static struct lt_descriptor layout(int type, int order, int rows, int columns, int step)
{
    return (struct lt_descriptor){{[CUBLASLT_MATRIX_LAYOUT_TYPE] = type,
                                   [CUBLASLT_MATRIX_LAYOUT_ORDER] = order,
                                   [CUBLASLT_MATRIX_LAYOUT_ROWS] = rows,
                                   [CUBLASLT_MATRIX_LAYOUT_COLS] = columns,
                                   [CUBLASLT_MATRIX_LAYOUT_LD] = step,
                                   [CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] = 1}};
}

#define OF(attribute) operation.values[CUBLASLT_MATMUL_DESC_##attribute]
#define MATMUL(beta, operands)                                                                               \
    PRODUCT(cublasLtMatmul,                                                                                  \
            (&on_host, &operation, alpha, first, &a, first + 1024, &b, beta, managed, &d, second, &d, NULL,  \
             pinned, room, stream),                                                                          \
            operands)
#define INPUTS "; operand A r first 16; operand B r first+1024 6x4@16"

SCENARIO(descriptor_products)
{
    struct lt_descriptor a = layout(CUDA_R_16BF, CUBLASLT_ORDER_COL, 2, 4, 2),
                         b = layout(CUDA_R_16BF, CUBLASLT_ORDER_ROW, 4, 3, 8);
    struct lt_descriptor d = layout(CUDA_R_16BF, CUBLASLT_ORDER_COL, 2, 3, 2), operation = {{0}};
    const void *alpha = &one;
    size_t room = 128;

    set_up_math();
    OF(FILL_MODE) = CUBLAS_FILL_MODE_FULL;
    OF(EPILOGUE) = CUBLASLT_EPILOGUE_DEFAULT;
    OF(BIAS_DATA_TYPE) = OF(EPILOGUE_AUX_DATA_TYPE) = -1;
    OF(BIAS_POINTER) = (int64_t)first + 2048;
    OF(EPILOGUE_AUX_POINTER) = (int64_t)second + 2048;
    OF(EPILOGUE_AUX_LD) = 128;
    MATMUL(&one, "; the workspace w? pinned 128" INPUTS "; operand C r managed 12; operand D w second 12");
    room = 0;
    OF(EPILOGUE) = CUBLASLT_EPILOGUE_GELU_AUX_BIAS;
    MATMUL(&zero, INPUTS
           "; operand D w second 12; the bias r first+2048 4; the auxiliary matrix w second+2048 4x3@256");
    OF(EPILOGUE) = CUBLASLT_EPILOGUE_DRELU_BGRAD;
    OF(BIAS_DATA_TYPE) = CUDA_R_32F;
    MATMUL(&zero,
           INPUTS "; operand D w second 12; the bias w first+2048 8; the auxiliary matrix r? second+2048 48");
    OF(EPILOGUE) = 1 << 20;
    MATMUL(&zero, " partial" INPUTS "; operand D w second 12");

    OF(EPILOGUE) = CUBLASLT_EPILOGUE_DEFAULT;
    OF(POINTER_MODE) = CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO;
    alpha = (void *)managed;
    d.values[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] = 2;
    d.values[CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET] = 32;
    MATMUL(NULL, "; a scale r managed 8" INPUTS "; operand D w second 12x2@64");
    d.values[CUBLASLT_MATRIX_LAYOUT_BATCH_MODE] = 1;
    MATMUL(NULL, " partial");

    OF(POINTER_MODE) = CUBLAS_POINTER_MODE_HOST;
    alpha = &one;
    a = layout(CUDA_R_8F_E4M3, CUBLASLT_ORDER_COL, 2, 4, 2);
    b = layout(CUDA_R_8F_E4M3, 2, 4, 3, 32);
    d = layout(CUDA_R_8F_E4M3, CUBLASLT_ORDER_COL, 2, 3, 2);
    OF(A_SCALE_POINTER) = OF(B_SCALE_POINTER) = OF(AMAX_D_POINTER) = (int64_t)managed;
    OF(B_SCALE_MODE) = CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
    MATMUL(&zero, " partial; operand A r first 8; operand D w second 6; a scale r managed 4; a scale r "
                  "managed 12; the absolute maximum w managed 4");
}
