// The verdicts as the JUnit XML that CI systems show.
#pragma once

#include <span>

#include "client/decide/row.h"
#include "client/report/text_sink.h"

namespace vmafd {

// A suite for each encode. Its cases are its being scored whole, each requirement, and if some
// warnings are to fail, the absence of those.
void WriteJunit(std::span<const Row> rows, const Strictness& strictness, TextSink sink);

}  // namespace vmafd
