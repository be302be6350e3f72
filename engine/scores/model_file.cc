// Reads model files. Clients may send them, so every count is bounded and every type checked.

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/io/text_lines.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/scores/model.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

using Json = nlohmann::json;

constexpr int kMaxNesting = 16;
constexpr size_t kMaxSupportVectors = 20000;

bool IsNestedDeeper(const Json& json, int levels) {
  return json.is_structured() && std::ranges::any_of(json, [levels](const Json& member) {
           return levels == 0 || IsNestedDeeper(member, levels - 1);
         });
}

absl::StatusOr<Json> ParseJson(std::string_view text) {
  if (text.size() > kMaxModelBytes) {
    return Invalid("the model is larger than the limit of ", kMaxModelBytes, " bytes");
  }
  try {
    // The parser does not recurse. With a callback to watch the depth, it would take quadratic
    // time.
    Json json = Json::parse(text);
    if (IsNestedDeeper(json, kMaxNesting))
      return Invalid("the JSON is nested deeper than the limit of ", kMaxNesting);
    return json;
  } catch (const Json::exception& error) {
    return Invalid("the model is not valid JSON: ", Quoted(error.what()));
  }
}

// Null stands for an absent member.
const Json& Member(const Json& object, const char* name) {
  static const Json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

absl::StatusOr<std::vector<double>> Numbers(const Json& json, const char* field, size_t count) {
  if (!json.is_array() || json.size() != count ||
      !std::ranges::all_of(json, [](const Json& item) { return item.is_number(); })) {
    return Invalid(field, " must be a list of ", count, " numbers");
  }
  return json.get<std::vector<double>>();
}

absl::Status ReadInputs(const Json& dict, Model& model) {
  const Json& names = Member(dict, "feature_names");
  if (!names.is_array() || names.empty() || names.size() > kMaxModelInputs ||
      !std::ranges::all_of(names, [](const Json& name) { return name.is_string(); })) {
    return Invalid("feature_names must be a list of 1 to ", kMaxModelInputs, " strings");
  }
  for (const Json& name : names) model.inputs.push_back({name.get<std::string>()});
  const Json& options = Member(dict, "feature_opts_dicts");
  if (options.is_null()) return absl::OkStatus();
  if (!options.is_array() || options.size() != names.size() ||
      !std::ranges::all_of(options, [](const Json& item) { return item.is_object(); })) {
    return Invalid("feature_opts_dicts must be a list of one object for each feature");
  }
  for (size_t i = 0; i < options.size(); ++i) {
    for (const auto& [name, value] : options[i].items()) {
      if (!value.is_primitive() || value.is_null()) {
        return Invalid("feature_opts_dicts: ", Quoted(name),
                       " must be a number, boolean or string");
      }
      model.inputs[i].options.push_back(
          {name, value.is_string() ? value.get<std::string>() : value.dump()});
    }
  }
  return absl::OkStatus();
}

absl::Status ReadNormalisation(const Json& dict, Model& model) {
  const Json& type = Member(dict, "norm_type");
  if (type == "none") return absl::OkStatus();
  if (type != "linear_rescale") return Invalid("norm_type must be linear_rescale or none");
  const size_t count = model.inputs.size() + 1;
  VMAFD_ASSIGN_OR_RETURN(model.slopes, Numbers(Member(dict, "slopes"), "slopes", count));
  VMAFD_ASSIGN_OR_RETURN(model.intercepts,
                         Numbers(Member(dict, "intercepts"), "intercepts", count));
  if (model.slopes[0] == 0) return Invalid("the first of slopes must not be 0");
  return absl::OkStatus();
}

absl::Status ReadCorrection(const Json& weight, Model& model) {
  if (weight.is_null()) return absl::OkStatus();
  if (!weight.is_number() || weight == 0) return Invalid("must be a number other than 0");
  std::vector<size_t> found[2];
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    if (absl::StrContains(model.inputs[i].name, "speed_chroma")) found[0].push_back(i);
    if (absl::StrContains(model.inputs[i].name, "adm3")) found[1].push_back(i);
  }
  if (found[0].size() != 1 || found[1].size() != 1)
    return Invalid("needs exactly one speed_chroma and one adm3 among feature_names");
  model.correction = {weight.get<double>(), found[0][0], found[1][0]};
  return absl::OkStatus();
}

absl::StatusOr<ScoreTransform> ReadTransform(const Json& json) {
  if (!json.is_object()) return Invalid("must be an object");
  const auto is_true = [&](const char* name) {
    return Member(json, name) == true || Member(json, name) == "true";
  };
  ScoreTransform transform{.enabled = is_true("enabled"),
                           .at_most_input = is_true("out_lte_in"),
                           .at_least_input = is_true("out_gte_in")};
  for (int power = 0; power < 3; ++power) {
    const std::string name = absl::StrCat("p", power);
    const Json& coefficient = Member(json, name.c_str());
    if (coefficient.is_null()) continue;
    if (!coefficient.is_number()) return Invalid(name, " must be a number");
    transform.coefficients[power] = coefficient.get<double>();
  }
  const Json& knots = Member(json, "knots");
  if (knots.is_null()) return transform;
  if (!knots.is_array() || knots.size() < 2) return Invalid("knots must list at least two points");
  for (const Json& knot : knots) {
    VMAFD_ASSIGN_OR_RETURN(const std::vector<double> point, Numbers(knot, "each of knots", 2));
    if (!transform.knots.empty() &&
        (point[0] <= transform.knots.back()[0] || point[1] < transform.knots.back()[1])) {
      return Invalid("knots must rise in x and not fall in y");
    }
    transform.knots.push_back({point[0], point[1]});
  }
  return transform;
}

absl::StatusOr<double> Number(std::string_view text) {
  double value = 0;
  if (absl::SimpleAtod(text, &value) && std::isfinite(value)) return value;
  return Invalid(Quoted(text), " is not a number");
}

absl::Status ReadSupportVector(const std::vector<std::string_view>& words, Model& model) {
  if (model.coefficients.size() == kMaxSupportVectors) {
    return Invalid("there are more support vectors than the limit of ", kMaxSupportVectors);
  }
  VMAFD_ASSIGN_OR_RETURN(model.coefficients.emplace_back(), Number(words[0]));
  const size_t row = model.support_vectors.size();
  model.support_vectors.resize(row + model.inputs.size());
  size_t previous = 0;
  for (const std::string_view word : std::span(words).subspan(1)) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(word, absl::MaxSplits(':', 1));
    size_t index = 0;
    if (!absl::SimpleAtoi(parts.first, &index) || index <= previous ||
        index > model.inputs.size()) {
      return Invalid(Quoted(word), " needs a rising index from 1 to ", model.inputs.size());
    }
    VMAFD_ASSIGN_OR_RETURN(model.support_vectors[row + index - 1], Number(parts.second));
    previous = index;
  }
  return absl::OkStatus();
}

// libsvm's text: a header of "key value" lines, the line "SV", then the support vectors.
absl::Status ReadSvm(std::string_view text, Model& model) {
  std::map<std::string_view, std::string_view> header;
  bool in_header = true;
  for (const std::string_view line : TextLines(text)) {
    const std::vector<std::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    if (!in_header) {
      VMAFD_RETURN_IF_ERROR(ReadSupportVector(words, model));
    } else if (words[0] == "SV") {
      in_header = false;
    } else {
      header[words[0]] = words.back();
    }
  }
  if (header["svm_type"] != "nu_svr" && header["svm_type"] != "epsilon_svr") {
    return Invalid("svm_type must be nu_svr or epsilon_svr, not ", Quoted(header["svm_type"]));
  }
  if (header["kernel_type"] != "rbf") {
    return Invalid("kernel_type must be rbf, not ", Quoted(header["kernel_type"]));
  }
  for (const auto& [key, value] : {std::pair{"gamma", &model.gamma}, {"rho", &model.rho}}) {
    const absl::StatusOr<double> number = Number(header[key]);
    VMAFD_RETURN_IF_ERROR(Within(key, number.status()));
    *value = *number;
  }
  if (model.coefficients.empty() || header["total_sv"] != absl::StrCat(model.coefficients.size())) {
    return Invalid("total_sv is ", Quoted(header["total_sv"]), ", but there are ",
                   model.coefficients.size(), " support vectors");
  }
  return absl::OkStatus();
}

absl::StatusOr<Model> ReadModel(const Json& file, bool in_collection) {
  const Json& dict = Member(file, "model_dict");
  if (!dict.is_object()) return Invalid("model_dict is missing");
  const Json& type = Member(dict, "model_type");
  if (type != "BOOTSTRAP_LIBSVMNUSVR" && type != "RESIDUEBOOTSTRAP_LIBSVMNUSVR" &&
      (in_collection || type != "LIBSVMNUSVR")) {
    return Invalid("model_type must be ", in_collection ? "" : "LIBSVMNUSVR, ",
                   "BOOTSTRAP_LIBSVMNUSVR or RESIDUEBOOTSTRAP_LIBSVMNUSVR");
  }
  Model model;
  VMAFD_RETURN_IF_ERROR(ReadInputs(dict, model));
  VMAFD_RETURN_IF_ERROR(ReadNormalisation(dict, model));
  VMAFD_RETURN_IF_ERROR(Within("chroma_correction_parameter",
                               ReadCorrection(Member(dict, "chroma_correction_parameter"), model)));
  if (const Json& clip = Member(dict, "score_clip"); !clip.is_null()) {
    VMAFD_ASSIGN_OR_RETURN(const std::vector<double> ends, Numbers(clip, "score_clip", 2));
    if (ends[0] > ends[1]) return Invalid("score_clip must start with its lower end");
    model.clip = {ends[0], ends[1]};
  }
  if (const Json& member = Member(dict, "score_transform"); !member.is_null()) {
    const absl::StatusOr<ScoreTransform> transform = ReadTransform(member);
    VMAFD_RETURN_IF_ERROR(Within("score_transform", transform.status()));
    model.transform = *transform;
  }
  const Json& svm = Member(dict, "model");
  if (!svm.is_string()) return Invalid("the field model must hold libsvm's text");
  VMAFD_RETURN_IF_ERROR(
      Within("the field model", ReadSvm(svm.get_ref<const std::string&>(), model)));
  return model;
}

}  // namespace

absl::StatusOr<Model> ParseModel(std::string_view json) {
  VMAFD_ASSIGN_OR_RETURN(const Json file, ParseJson(json));
  if (file.contains("model_dict") || !file.contains("0"))
    return ReadModel(file, /*in_collection=*/false);
  size_t count = 0;
  for (const auto& member : file.items())
    count += !member.key().empty() && std::ranges::all_of(member.key(), absl::ascii_isdigit);
  if (count < 2 || count > 1 + kMaxBootstrapModels)
    return Invalid("a collection must have 2 to ", 1 + kMaxBootstrapModels, " members, not ",
                   count);
  Model first;
  for (size_t i = 0; i < count; ++i) {
    absl::StatusOr<Model> model =
        ReadModel(Member(file, std::to_string(i).c_str()), /*in_collection=*/true);
    VMAFD_RETURN_IF_ERROR(Within(absl::StrCat("member ", i), model.status()));
    (i == 0 ? first : first.bootstrap.emplace_back()) = *std::move(model);
  }
  return first;
}

}  // namespace vmafd
