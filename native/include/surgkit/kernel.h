// Experimental: the C interface between an engine and a kernel. It may change in any release.
//
// An engine lends its memory and threads for the length of one call, so a kernel links no tensor library.
#ifndef SURGKIT_KERNEL_H_
#define SURGKIT_KERNEL_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A context of a later version only adds fields at its end.
#define SURGKIT_CONTEXT_VERSION 1

// DLPack's numbers for device types and element types.
enum { kSurgkitCpu = 1, kSurgkitCuda = 2 };
enum { kSurgkitInt = 0, kSurgkitUInt = 1, kSurgkitFloat = 2, kSurgkitBfloat = 4 };

typedef struct {
  int32_t device_type;
  int32_t device_id;
} SurgkitDevice;

typedef struct {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} SurgkitDataType;

// Laid out as DLPack's DLTensor, so a pointer to one is a pointer to the other.
// Engines lend contiguous, row-major tensors: `strides` is null and `byte_offset` is zero.
typedef struct {
  void* data;
  SurgkitDevice device;
  int32_t ndim;
  SurgkitDataType dtype;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
} SurgkitTensor;

// Does the items in [begin, end). It must not throw.
typedef void (*SurgkitRangeTask)(void* closure, int64_t begin, int64_t end);

typedef struct {
  uint32_t version;
  // The most ranges that `parallel_for` runs at once.
  int32_t threads;
  // The cudaStream_t to enqueue work on. Null on the CPU, and for CUDA's default stream.
  void* stream;
  // The first argument of each function below.
  void* user;
  // Scratch memory on the tensors' device, aligned to 64 bytes, or null when there is none left.
  // On a GPU it may be released while work on `stream` still uses it.
  void* (*allocate)(void* user, size_t bytes);
  void (*release)(void* user, void* memory);
  // Covers [0, count) with disjoint ranges, none shorter than `grain` but the last, and waits for all of them.
  void (*parallel_for)(void* user, int64_t count, int64_t grain, SurgkitRangeTask task, void* closure);
} SurgkitContext;

// In JavaScript, a lent tensor or context is a Node-API external that carries one of these type tags.
// It points at a SurgkitLoan, whose `item` becomes null when the call that lent it returns.
#define SURGKIT_TENSOR_TAG {0x537572676b697454ULL, 0x9d4c1e7a52b3f086ULL}
#define SURGKIT_CONTEXT_TAG {0x537572676b697443ULL, 0x3f8a60d9c71e24b5ULL}

typedef struct {
  const void* item;
} SurgkitLoan;

#ifdef __cplusplus
}
#endif

#endif  // SURGKIT_KERNEL_H_
