#pragma once

#include <string>

#include "client/cli/output/result.h"

namespace vmafd {

// page.html with the result in it. It loads nothing else.
std::string FormatPage(const Result& result);

}  // namespace vmafd
