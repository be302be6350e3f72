// The HTML report: the gate's verdict, warnings, curves, each score over time, and the worst
// frames.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "client/decide/curves.h"
#include "client/job/result.h"
#include "client/report/options.h"
#include "client/report/text_sink.h"

namespace vmafd {

// Row::page_part, for a page of that many rows. The more there are, the less room each has for
// scores and pictures, so that any page opens quickly. The job must have kept its frames and
// pictures.
std::string PagePart(const JobResult& result, int rendition, const ReportOptions& options,
                     size_t rows);

// Writes page.html with the rows in it, so that the page loads nothing else.
void WritePage(std::span<const Row> rows, const Curves& curves, TextSink sink);

}  // namespace vmafd
