#include "logging.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

#ifdef __GLIBC__
#include <unistd.h>
#endif

namespace tapescope::tensorflow {

#ifdef __GLIBC__
namespace {

// The letters that the records to drop start with. A fatal record, F, is always shown.
std::string_view hiddenSeverities;

// A record comes in one piece, and starts with its severity and four digits of the date.
bool isHidden(std::string_view text) {
  if (text.rfind("WARNING: All log messages before absl::InitializeLog()", 0) == 0) return true;
  const bool isRecord = text.find_first_not_of("0123456789", 1) == 5 && text[5] == ' ';
  return isRecord && hiddenSeverities.find(text[0]) != std::string_view::npos;
}

ssize_t writeUnlessHidden(void*, const char* text, size_t length) {
  return isHidden({text, length}) ? static_cast<ssize_t>(length) : write(STDERR_FILENO, text, length);
}

}  // namespace

void filterLog() {
  const char* setting = std::getenv("TF_CPP_MIN_LOG_LEVEL");
  const int level = setting == nullptr ? 0 : std::atoi(setting);
  if (level <= 0) return;
  hiddenSeverities = std::string_view("IWE").substr(0, static_cast<size_t>(level));
  FILE* filtered = fopencookie(nullptr, "w", {nullptr, writeUnlessHidden, nullptr, nullptr});
  if (filtered != nullptr && std::setvbuf(filtered, nullptr, _IONBF, 0) == 0) stderr = filtered;
}
#else
void filterLog() {}
#endif

}  // namespace tapescope::tensorflow
