#include "client/report/json.h"

#include <cmath>

#include "client/report/score_text.h"
#include "nlohmann/json.hpp"

namespace vmafd {

ReportJson RoundedScore(double value, int digits) {
  return std::isfinite(value) ? ReportJson::parse(FormatScore(value, digits)) : ReportJson();
}

std::string Serialize(const ReportJson& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, ReportJson::error_handler_t::replace);
}

}  // namespace vmafd
