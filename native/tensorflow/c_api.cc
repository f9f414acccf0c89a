#include "c_api.h"

#ifdef _WIN32
#include <windows.h>

#include <filesystem>
#else
#include <dlfcn.h>
#endif

#include "failure.h"

namespace tapescope::tensorflow {
namespace {

#ifdef _WIN32
void* openLibrary(const std::string& path) {
  HMODULE library = LoadLibraryExW(std::filesystem::u8path(path).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  if (library == nullptr) throw Failure{kFailedPrecondition, "Windows error " + std::to_string(GetLastError())};
  return library;
}

void* findSymbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
#else
void* openLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Failure{kFailedPrecondition, dlerror()};
  return library;
}

void* findSymbol(void* library, const char* name) { return dlsym(library, name); }
#endif

template <class Function>
void bindFunction(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(findSymbol(library, name));
  if (function == nullptr) {
    throw Failure{kFailedPrecondition,
                  std::string("it has no function ") + name + ", so it is too old or not TensorFlow"};
  }
}

}  // namespace

void loadLibrary(const std::string& path) {
  void* library = openLibrary(path);
#define TAPESCOPE_BIND(Result, name, parameters) bindFunction(library, #name, name);
  TAPESCOPE_TENSORFLOW_FUNCTIONS(TAPESCOPE_BIND)
#undef TAPESCOPE_BIND
}

void Status::check() const {
  const int code = TF_GetCode(*this);
  if (code != kOk) throw Failure{code, TF_Message(*this)};
}

}  // namespace tapescope::tensorflow
