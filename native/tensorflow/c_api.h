// The part of TensorFlow's C API that the host uses. It is declared here and bound at run time, so that building needs
// none of TensorFlow's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace tapescope::tensorflow {

struct TF_DeviceList;
struct TF_Server;
struct TF_Status;
struct TF_Tensor;
struct TFE_CancellationManager;
struct TFE_Context;
struct TFE_Executor;
struct TFE_ContextOptions;
struct TFE_Op;
struct TFE_TensorHandle;

struct TF_Buffer {
  const void* data;
  size_t length;
  void (*deallocate)(void*, size_t);
};

// An element of a string tensor. Only the library looks inside.
struct TF_TString {
  size_t words[3];
};

using Deallocator = void (*)(void* data, size_t length, void* argument);

// clang-format off
#define TAPESCOPE_TENSORFLOW_FUNCTIONS(F)                                                                  \
  F(const char*, TF_Version, ())                                                                           \
  F(TF_Buffer*, TF_GetAllOpList, ())                                                                       \
  F(void, TF_DeleteBuffer, (TF_Buffer*))                                                                   \
  F(TF_Status*, TF_NewStatus, ())                                                                          \
  F(void, TF_DeleteStatus, (TF_Status*))                                                                   \
  F(int, TF_GetCode, (const TF_Status*))                                                                   \
  F(const char*, TF_Message, (const TF_Status*))                                                           \
  F(size_t, TF_DataTypeSize, (int))                                                                        \
  F(TF_Tensor*, TF_AllocateTensor, (int, const int64_t*, int, size_t))                                     \
  F(TF_Tensor*, TF_NewTensor, (int, const int64_t*, int, void*, size_t, Deallocator, void*))               \
  F(void, TF_DeleteTensor, (TF_Tensor*))                                                                   \
  F(void*, TF_TensorData, (const TF_Tensor*))                                                              \
  F(size_t, TF_TensorByteSize, (const TF_Tensor*))                                                         \
  F(int64_t, TF_TensorElementCount, (const TF_Tensor*))                                                    \
  F(void, TF_StringInit, (TF_TString*))                                                                    \
  F(void, TF_StringCopy, (TF_TString*, const char*, size_t))                                               \
  F(const char*, TF_StringGetDataPointer, (const TF_TString*))                                             \
  F(size_t, TF_StringGetSize, (const TF_TString*))                                                         \
  F(void, TF_StringDealloc, (TF_TString*))                                                                 \
  F(int, TF_DeviceListCount, (const TF_DeviceList*))                                                       \
  F(const char*, TF_DeviceListName, (const TF_DeviceList*, int, TF_Status*))                               \
  F(void, TF_DeleteDeviceList, (TF_DeviceList*))                                                           \
  F(TF_Server*, TF_NewServer, (const void*, size_t, TF_Status*))                                           \
  F(void, TF_ServerStart, (TF_Server*, TF_Status*))                                                        \
  F(void, TF_ServerJoin, (TF_Server*, TF_Status*))                                                         \
  F(TFE_ContextOptions*, TFE_NewContextOptions, ())                                                        \
  F(void, TFE_ContextOptionsSetConfig, (TFE_ContextOptions*, const void*, size_t, TF_Status*))             \
  F(void, TFE_DeleteContextOptions, (TFE_ContextOptions*))                                                 \
  F(TFE_Context*, TFE_NewContext, (const TFE_ContextOptions*, TF_Status*))                                 \
  F(TF_DeviceList*, TFE_ContextListDevices, (TFE_Context*, TF_Status*))                                    \
  F(void, TFE_ContextSetServerDef, (TFE_Context*, int, const void*, size_t, TF_Status*))                   \
  F(void, TFE_ContextUpdateServerDef, (TFE_Context*, int, const void*, size_t, TF_Status*))                \
  F(bool, TFE_ContextCheckAlive, (TFE_Context*, const char*, TF_Status*))                                  \
  F(TFE_Executor*, TFE_NewExecutor, (bool, bool, int))                                                     \
  F(void, TFE_ContextSetExecutorForThread, (TFE_Context*, TFE_Executor*))                                  \
  F(void, TFE_ContextAddFunctionDef, (TFE_Context*, const char*, size_t, TF_Status*))                      \
  F(TFE_TensorHandle*, TFE_NewTensorHandle, (const TF_Tensor*, TF_Status*))                                \
  F(void, TFE_DeleteTensorHandle, (TFE_TensorHandle*))                                                     \
  F(int, TFE_TensorHandleDataType, (TFE_TensorHandle*))                                                    \
  F(int, TFE_TensorHandleNumDims, (TFE_TensorHandle*, TF_Status*))                                         \
  F(int64_t, TFE_TensorHandleDim, (TFE_TensorHandle*, int, TF_Status*))                                    \
  F(TF_Tensor*, TFE_TensorHandleResolve, (TFE_TensorHandle*, TF_Status*))                                  \
  F(TFE_Op*, TFE_NewOp, (TFE_Context*, const char*, TF_Status*))                                           \
  F(void, TFE_DeleteOp, (TFE_Op*))                                                                         \
  F(void, TFE_OpSetDevice, (TFE_Op*, const char*, TF_Status*))                                             \
  F(void, TFE_OpAddInput, (TFE_Op*, TFE_TensorHandle*, TF_Status*))                                        \
  F(void, TFE_OpSetAttrValueProto, (const TFE_Op*, const char*, const void*, size_t, TF_Status*))          \
  F(void, TFE_OpSetCancellationManager, (TFE_Op*, TFE_CancellationManager*, TF_Status*))                   \
  F(void, TFE_Execute, (TFE_Op*, TFE_TensorHandle**, int*, TF_Status*))                                    \
  F(TFE_CancellationManager*, TFE_NewCancellationManager, ())                                              \
  F(void, TFE_CancellationManagerStartCancel, (TFE_CancellationManager*))                                  \
  F(void, TFE_DeleteCancellationManager, (TFE_CancellationManager*))
// clang-format on

#define TAPESCOPE_DECLARE(Result, name, parameters) inline Result(*name) parameters = nullptr;
TAPESCOPE_TENSORFLOW_FUNCTIONS(TAPESCOPE_DECLARE)
#undef TAPESCOPE_DECLARE

// Binds every function above, or throws a Failure with the loader's reason.
void loadLibrary(const std::string& path);

// One of the library's objects, with the function that deletes it.
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Receives the outcome of calls. Pass it to one, and then check it.
class Status {
 public:
  operator TF_Status*() const { return status_.get(); }
  void check() const;

 private:
  Owned<TF_Status> status_{TF_NewStatus(), TF_DeleteStatus};
};

}  // namespace tapescope::tensorflow
