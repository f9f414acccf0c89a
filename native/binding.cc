// The addon's entry. It turns the frame and the typed arrays of a call into a Call that can be trusted.
#include "binding.h"

#include <atomic>
#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/call.h"
#include "core/cancel.h"
#include "core/program.h"
#include "core/thread_pool.h"
#include "simd/routines.h"

namespace tapescope {
namespace {

// Room for the longest call that the limits allow, so a reader that checks the counts stays inside the frame.
constexpr size_t kFrameLength = 4 + kMaxParameters + kMaxOperands * (2 + kMaxRank);

std::atomic<int> instanceCount{0};

// The main thread and each worker load an instance of their own.
struct Instance {
  double frame[kFrameLength] = {};
  // Shared with the thread that hears of interrupts. The reference keeps its memory alive.
  const CancelFlag* cancelFlag = nullptr;
  Napi::Reference<Napi::Int32Array> cancelArray;

  Instance() { ++instanceCount; }
  ~Instance() {
    if (--instanceCount == 0) stopThreads();
  }
};

constexpr napi_typedarray_type kArrayTypes[kDTypeCount] = {
    napi_float32_array, napi_float64_array,  napi_uint16_array, napi_uint16_array,
    napi_int32_array,   napi_bigint64_array, napi_uint8_array,  napi_uint8_array,
};

void readOperand(napi_env env, napi_value array, const double*& frame, Operand& operand) {
  operand.dtype = checkedEnum<DType>(*frame++, "a dtype");
  operand.readShape([&] { return *frame++; });

  napi_typedarray_type type = napi_int8_array;
  size_t length = 0;
  const napi_status status = napi_get_typedarray_info(env, array, &type, &length, &operand.data, nullptr, nullptr);
  if (status != napi_ok || type != kArrayTypes[static_cast<int>(operand.dtype)]) {
    refuse("an operand's storage is not the kind of typed array that holds %s.", nameOf(operand.dtype));
  }
  if (static_cast<Index>(length) != operand.size) {
    refuse("an operand's storage has %lld elements, but its shape needs %lld.%s", static_cast<Index>(length),
           operand.size, length == 0 ? " Its buffer may have been transferred." : "");
  }
}

}  // namespace

void readCall(napi_env env, const napi_value* arrays, size_t arrayCount, const double* frame, Call& call) {
  call.readHeader([&] { return *frame++; });
  require(arrayCount == static_cast<size_t>(call.operandCount()), "one typed array for each operand");
  for (int index = 0; index < call.operandCount(); ++index)
    readOperand(env, arrays[index], frame, call.operands[index]);
}

// Plain Node-API, which cannot throw: this runs inside a catch block.
napi_value describeFailure(napi_env env, Status code, const char* message) {
  napi_value result = nullptr, number = nullptr, text = nullptr;
  napi_create_object(env, &result);
  napi_create_int32(env, static_cast<int>(code), &number);
  napi_create_string_utf8(env, message, NAPI_AUTO_LENGTH, &text);
  napi_set_named_property(env, result, "code", number);
  napi_set_named_property(env, result, "message", text);
  return result;
}

namespace {

// Runs `work`, and gives null or the description of its failure.
template <class Work>
napi_value reportingFailure(napi_env env, const Instance* instance, Work work) {
  try {
    const CancelScope scope(instance->cancelFlag);
    work();
    return nullptr;
  } catch (const Failure& failure) {
    return describeFailure(env, failure.code, failure.message);
  } catch (const std::bad_alloc&) {
    return describeFailure(env, Status::ResourceExhausted, "the system has too little memory for the working space.");
  } catch (const std::exception& error) {
    return describeFailure(env, Status::Internal, error.what());
  }
}

// Plain Node-API again, because the wrapper classes would double the cost of a small op.
napi_value run(napi_env env, napi_callback_info info) {
  napi_value arrays[kMaxOperands];
  size_t arrayCount = kMaxOperands;
  void* instance = nullptr;
  if (napi_get_cb_info(env, info, &arrayCount, arrays, nullptr, &instance) != napi_ok) {
    return describeFailure(env, Status::Internal, "the engine could not read its arguments.");
  }
  return reportingFailure(env, static_cast<Instance*>(instance), [&] {
    Call call;
    readCall(env, arrays, arrayCount, static_cast<Instance*>(instance)->frame, call);
    execute(call);
  });
}

Buffer readBuffer(napi_env env, napi_value array) {
  napi_typedarray_type type = napi_int8_array;
  size_t length = 0;
  void* data = nullptr;
  const bool isArray = napi_get_typedarray_info(env, array, &type, &length, &data, nullptr, nullptr) == napi_ok;
  for (int dtype = 0; isArray && dtype < kDTypeCount; ++dtype) {
    if (kArrayTypes[dtype] != type) continue;
    return {static_cast<char*>(data), static_cast<Index>(length) * bytesPerElement(static_cast<DType>(dtype))};
  }
  refuse("a program's buffer is not a typed array that can hold a tensor.");
}

napi_value runProgramOn(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  size_t count = 2;
  void* instance = nullptr;
  if (napi_get_cb_info(env, info, &count, arguments, nullptr, &instance) != napi_ok) {
    return describeFailure(env, Status::Internal, "the engine could not read its arguments.");
  }
  return reportingFailure(env, static_cast<Instance*>(instance), [&] {
    uint32_t length = 0;
    require(napi_get_array_length(env, arguments[1], &length) == napi_ok, "an array of buffers");
    // Reading an element can run a getter, which could detach a buffer, so no pointer is taken until all are read.
    std::vector<napi_value> arrays;
    for (uint32_t index = 0; index < length; ++index) {
      napi_value array = nullptr;
      bool isTyped = false;
      const bool isRead = napi_get_element(env, arguments[1], index, &array) == napi_ok;
      require(isRead && napi_is_typedarray(env, array, &isTyped) == napi_ok && isTyped, "typed arrays as buffers");
      arrays.push_back(array);
    }
    std::vector<Buffer> buffers;
    buffers.reserve(length);
    for (const napi_value array : arrays) buffers.push_back(readBuffer(env, array));
    napi_typedarray_type type = napi_int8_array;
    size_t codeLength = 0;
    void* code = nullptr;
    const napi_status status = napi_get_typedarray_info(env, arguments[0], &type, &codeLength, &code, nullptr, nullptr);
    require(status == napi_ok && type == napi_float64_array, "a program in a Float64Array");
    runProgram(static_cast<const double*>(code), static_cast<Index>(codeLength), buffers);
  });
}

void configure(const Napi::CallbackInfo& info) {
  const double set = info[0].As<Napi::Number>().DoubleValue(), threads = info[1].As<Napi::Number>().DoubleValue();
  try {
    const Index chosenSet = checkedInteger(set, 0, instructionSetCount() - 1, "the instruction set");
    setThreadCount(static_cast<int>(checkedInteger(threads, 1, kMaxThreads, "the number of threads")));
    chooseInstructionSet(static_cast<int>(chosenSet));
  } catch (const Failure& failure) {
    throw Napi::RangeError::New(info.Env(), failure.message);
  }
}

void setCancelFlag(const Napi::CallbackInfo& info) {
  static_assert(sizeof(CancelFlag) == sizeof(int32_t) && CancelFlag::is_always_lock_free);
  // The memory of an unshared buffer could be transferred away.
  const bool isShared = info[0].IsTypedArray() && info[0].As<Napi::TypedArray>().TypedArrayType() == napi_int32_array &&
                        info[0].As<Napi::TypedArray>().ElementLength() == 1 &&
                        !info[0].As<Napi::TypedArray>().ArrayBuffer().IsArrayBuffer();
  if (!isShared) throw Napi::TypeError::New(info.Env(), "The flag must be an Int32Array of one shared element.");
  Napi::Int32Array array = info[0].As<Napi::Int32Array>();
  Instance* instance = info.Env().GetInstanceData<Instance>();
  instance->cancelArray = Napi::Persistent(array);
  instance->cancelFlag = reinterpret_cast<const CancelFlag*>(array.Data());
}

Napi::Array splitNames(Napi::Env env, const std::string& names) {
  Napi::Array list = Napi::Array::New(env);
  for (size_t start = 0; start != std::string::npos;) {
    const size_t end = names.find(',', start);
    list.Set(list.Length(), names.substr(start, end - start));
    start = names.find_first_not_of(", ", end);
  }
  return list;
}

Napi::Object describeEnums(Napi::Env env) {
  Napi::Object enums = Napi::Object::New(env);
  enums.Set("DType", splitNames(env, kDTypeNames));
  enums.Set("Status", splitNames(env, kStatusNames));
  enums.Set("Kernel", splitNames(env, kKernelNames));
  enums.Set("MapOp", splitNames(env, kMapOpNames));
  enums.Set("ReduceOp", splitNames(env, kReduceOpNames));
  enums.Set("ConvolutionPass", splitNames(env, kConvolutionPassNames));
  enums.Set("PoolOp", splitNames(env, kPoolOpNames));
  enums.Set("Distribution", splitNames(env, kDistributionNames));
  enums.Set("UpdateRule", splitNames(env, kUpdateRuleNames));
  return enums;
}

// By default glibc returns large blocks to the system as soon as they are freed, and then every new tensor pays for
// its page faults again.
void keepFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  keepFreedMemory();
  Instance* instance = new Instance;
  env.SetInstanceData(instance);

  // The addon owns the frame, so nothing that JavaScript does to the buffer can free it.
  const Napi::ArrayBuffer buffer = Napi::ArrayBuffer::New(env, instance->frame, sizeof instance->frame);
  exports.Set("frame", Napi::Float64Array::New(env, kFrameLength, buffer, 0));

  const auto exportPlain = [&](const char* name, napi_callback callback) {
    napi_value function;
    if (napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, instance, &function) != napi_ok) {
      throw Napi::Error::New(env);
    }
    exports.Set(name, function);
  };
  exportPlain("run", run);
  exportPlain("runProgram", runProgramOn);

  Napi::Array sets = Napi::Array::New(env);
  for (int index = 0; index < instructionSetCount(); ++index) sets.Set(sets.Length(), instructionSetName(index));
  exports.Set("instructionSets", sets);
  exports.Set("configure", Napi::Function::New(env, configure, "configure"));
  exports.Set("setCancelFlag", Napi::Function::New(env, setCancelFlag, "setCancelFlag"));
  exports.Set("queues", exportQueues(env, instance->frame));
  exports.Set("enums", describeEnums(env));
  return exports;
}

}  // namespace

NODE_API_MODULE(tapescope, initialize)

}  // namespace tapescope
