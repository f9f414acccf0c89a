#include "tensors.h"

#include <new>
#include <vector>

namespace tapescope::tensorflow {
namespace {

constexpr int kString = 7;
// TensorFlow aborts on a shape with more axes.
constexpr int64_t kMaxRank = 254;
// At any lesser alignment TF_NewTensor copies the bytes, which would leave a string's characters behind.
constexpr std::align_val_t kAlignment{64};

using Dims = std::vector<int64_t>;

void deleteStrings(void* data, size_t length, void*) {
  for (size_t index = 0; index < length / sizeof(TF_TString); ++index) {
    TF_StringDealloc(static_cast<TF_TString*>(data) + index);
  }
  ::operator delete(data, kAlignment);
}

TF_Tensor* readStrings(Reader& message, const Dims& dims, size_t count) {
  std::vector<std::string_view> values;
  while (values.size() < count) values.push_back(message.bytes());
  const size_t length = count * sizeof(TF_TString);
  auto* strings = static_cast<TF_TString*>(::operator new(length, kAlignment));
  for (size_t index = 0; index < count; ++index) {
    TF_StringInit(strings + index);
    TF_StringCopy(strings + index, values[index].data(), values[index].size());
  }
  return TF_NewTensor(kString, dims.data(), static_cast<int>(dims.size()), strings, length, deleteStrings, nullptr);
}

TF_Tensor* readNumbers(Reader& message, int dtype, const Dims& dims, size_t count) {
  const std::string_view bytes = message.bytes();
  const size_t width = TF_DataTypeSize(dtype);
  if (width == 0 || bytes.size() != count * width) {
    throw Failure{kInvalidArgument, "a tensor's elements do not fill its shape. Its buffer may have been transferred."};
  }
  TF_Tensor* tensor = TF_AllocateTensor(dtype, dims.data(), static_cast<int>(dims.size()), bytes.size());
  if (tensor != nullptr && !bytes.empty()) std::memcpy(TF_TensorData(tensor), bytes.data(), bytes.size());
  return tensor;
}

}  // namespace

Handle adopt(TFE_TensorHandle* handle) { return Handle(handle, TFE_DeleteTensorHandle); }

Handle readTensor(Reader& message) {
  const int dtype = static_cast<int>(message.number());
  const int64_t rank = message.number();
  if (rank > kMaxRank) throw Failure{kInvalidArgument, "a tensor has too many axes."};
  Dims dims(static_cast<size_t>(rank));
  double size = 1;
  for (int64_t& dim : dims) size *= static_cast<double>(dim = message.number());
  if (!(size <= 0x1p53)) throw Failure{kInvalidArgument, "a tensor has too many elements."};

  const size_t count = static_cast<size_t>(size);
  const Owned<TF_Tensor> tensor(
      dtype == kString ? readStrings(message, dims, count) : readNumbers(message, dtype, dims, count), TF_DeleteTensor);
  if (tensor == nullptr) throw std::bad_alloc();
  const Status status;
  TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor.get(), status);
  status.check();
  return adopt(handle);
}

void describeTensor(const Handle& handle, Reply& reply) {
  const Status status;
  const int rank = TFE_TensorHandleNumDims(handle.get(), status);
  status.check();
  reply.number(TFE_TensorHandleDataType(handle.get()));
  reply.number(rank);
  for (int axis = 0; axis < rank; ++axis) {
    reply.number(TFE_TensorHandleDim(handle.get(), axis, status));
    status.check();
  }
}

void writeElements(const Handle& handle, Reply& reply) {
  const Status status;
  const std::shared_ptr<TF_Tensor> tensor(TFE_TensorHandleResolve(handle.get(), status), TF_DeleteTensor);
  status.check();
  const void* data = TF_TensorData(tensor.get());
  if (TFE_TensorHandleDataType(handle.get()) != kString) {
    reply.tail = {static_cast<const char*>(data), TF_TensorByteSize(tensor.get())};
    reply.tailOwner = tensor;
    return;
  }
  const auto* strings = static_cast<const TF_TString*>(data);
  for (int64_t index = 0, count = TF_TensorElementCount(tensor.get()); index < count; ++index) {
    reply.bytes({TF_StringGetDataPointer(strings + index), TF_StringGetSize(strings + index)});
  }
}

}  // namespace tapescope::tensorflow
