/* Compiles only if preload/hooks/newer_abi.h agrees with the headers of the newest CUDA that it knows. */
#include "preload/hooks/newer_abi.h"

#include <cuda.h>
#include <stddef.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)

#if CUDA_VERSION >= 13050
SAME(SOURCE_IN_STREAM_ORDER, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM);
SAME(SOURCE_DURING_CALL, CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL);
SAME(SOURCE_ANY_TIME, CU_MEMCPY_SRC_ACCESS_ORDER_ANY);
SAME(sizeof(struct copy_attributes), sizeof(CUmemcpyAttributes));
SAME(offsetof(struct copy_attributes, source_order), offsetof(CUmemcpyAttributes, srcAccessOrder));
SAME(MEMORY_OPERATION_REDUCTION, CU_STREAM_MEM_OP_ATOMIC_REDUCTION);
SAME(FABRIC_POINTER, CU_FABRIC_COPY_OPERAND_TYPE_POINTER);
SAME(sizeof(struct fabric_copy), sizeof(CUDA_FABRIC_COPY_BATCH_OP));
SAME(offsetof(struct fabric_copy, source.type), offsetof(CUDA_FABRIC_COPY_BATCH_OP, src.type));
SAME(offsetof(struct fabric_copy, source.address), offsetof(CUDA_FABRIC_COPY_BATCH_OP, src.op.ptr.ptr));
SAME(offsetof(struct fabric_copy, target.address), offsetof(CUDA_FABRIC_COPY_BATCH_OP, dst.op.ptr.ptr));
SAME(offsetof(struct fabric_copy, size), offsetof(CUDA_FABRIC_COPY_BATCH_OP, size));
#endif
