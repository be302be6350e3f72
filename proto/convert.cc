#include "proto/convert.h"

#include <algorithm>
#include <cstring>

#include "base/picture_marks.h"
#include "base/status.h"

namespace vmafd {
namespace {

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

// Apart from Backend, ColourRange, MeanRule and RangeChange, each enum on the wire lists the plain
// one's values after its UNSPECIFIED, which stands for the first.
template <typename Wire, typename Plain>
Wire ToWire(Plain value) {
  return static_cast<Wire>(static_cast<int>(value) + 1);
}

template <typename Plain, typename Wire>
absl::StatusOr<Plain> ToPlain(Wire value, int skipped = 1) {
  const auto* descriptor = google::protobuf::GetEnumDescriptor<Wire>();
  if (descriptor->FindValueByNumber(value) == nullptr) {
    return Invalid(descriptor->name(), " has no value ", static_cast<int>(value));
  }
  return static_cast<Plain>(std::max(static_cast<int>(value) - skipped, 0));
}

static_assert(v1::BACKEND_CUDA == static_cast<int>(Backend::kCuda));
static_assert(v1::CHROMA_MONOCHROME == static_cast<int>(Chroma::kMono) + 1);
static_assert(v1::PLANES_ALL == static_cast<int>(Planes::kAll) + 1);
static_assert(v1::RANGE_CHANGE_TO_FULL == static_cast<int>(RangeChange::kToFull));
static_assert(v1::MEAN_RULE_JOD == static_cast<int>(AggregateRule::kJod));
static_assert(v1::COLOUR_RANGE_FULL == static_cast<int>(ColourRange::kFull));

v1::Colour ToProto(const Colour& colour) {
  v1::Colour out;
  out.set_matrix(colour.matrix);
  out.set_range(static_cast<v1::ColourRange>(colour.range));
  out.set_transfer(colour.transfer);
  out.set_primaries(colour.primaries);
  return out;
}

absl::StatusOr<Colour> FromProto(const v1::Colour& colour) {
  Colour out;
  if (colour.has_matrix()) out.matrix = colour.matrix();
  VMAFD_ASSIGN_OR_RETURN(out.range, ToPlain<ColourRange>(colour.range(), 0));
  if (colour.has_transfer()) out.transfer = colour.transfer();
  if (colour.has_primaries()) out.primaries = colour.primaries();
  return out;
}

v1::Format ToProto(const Format& format) {
  v1::Format out;
  out.set_width(format.size.width);
  out.set_height(format.size.height);
  out.set_bit_depth(format.depth);
  out.set_chroma(ToWire<v1::Chroma>(format.chroma));
  out.set_layout(ToWire<v1::Layout>(format.layout));
  if (format.colour != Colour()) *out.mutable_colour() = ToProto(format.colour);
  if (format.frame_rate != FrameRate()) {
    out.mutable_frame_rate()->set_numerator(format.frame_rate.numerator);
    out.mutable_frame_rate()->set_denominator(format.frame_rate.denominator);
  }
  return out;
}

absl::StatusOr<Format> FromProto(const v1::Format& format) {
  Format out{{format.width(), format.height()}, format.bit_depth() == 0 ? 8 : format.bit_depth()};
  VMAFD_ASSIGN_OR_RETURN(out.chroma, ToPlain<Chroma>(format.chroma()));
  VMAFD_ASSIGN_OR_RETURN(out.layout, ToPlain<Layout>(format.layout()));
  VMAFD_ASSIGN_OR_RETURN(out.colour, FromProto(format.colour()));
  out.frame_rate = {format.frame_rate().numerator(), format.frame_rate().denominator()};
  return out;
}

void AddFeatures(const std::vector<FeatureRequest>& features, Repeated<v1::Feature>& out) {
  for (const FeatureRequest& feature : features) {
    v1::Feature& added = *out.Add();
    added.set_name(feature.name);
    for (const auto& [name, value] : feature.options) {
      v1::Setting& setting = *added.add_options();
      setting.set_name(name);
      setting.set_value(value);
    }
  }
}

std::vector<FeatureRequest> FromProto(const Repeated<v1::Feature>& features) {
  std::vector<FeatureRequest> out;
  for (const v1::Feature& feature : features) {
    FeatureRequest& added = out.emplace_back(feature.name());
    for (const v1::Setting& setting : feature.options())
      added.options.push_back({setting.name(), setting.value()});
  }
  return out;
}

ModelRequest FromProto(const v1::Model& model) {
  ModelRequest out{.json = model.json(),
                   .disable_clip = model.disable_clip(),
                   .enable_transform = model.enable_transform(),
                   .overrides = FromProto(model.overrides())};
  if (!model.name().empty()) out.name = model.name();
  if (model.source_case() != v1::Model::SOURCE_NOT_SET) out.version = model.version();
  return out;
}

v1::Coding ToProto(const Coding& coding) {
  v1::Coding out;
  out.set_input(coding.input);
  out.set_codec(coding.codec.name);
  out.set_configuration(coding.codec.configuration);
  out.set_codec_tag(coding.codec.tag);
  out.set_bits_per_sample(coding.codec.bits_per_sample);
  out.set_decoded_width(coding.decoded_size.value_or(Size()).width);
  out.set_decoded_height(coding.decoded_size.value_or(Size()).height);
  out.set_crop_left(coding.crop_left);
  out.set_crop_top(coding.crop_top);
  out.set_range_change(static_cast<v1::RangeChange>(coding.range_change));
  out.set_skip_count(coding.skip_count);
  out.set_frame_limit(coding.frame_limit);
  out.set_thumbnails(coding.thumbnails);
  return out;
}

absl::StatusOr<Coding> FromProto(const v1::Coding& coding) {
  Coding out = {.input = coding.input(),
                .codec = {coding.codec(), coding.configuration(), coding.codec_tag(),
                          coding.bits_per_sample()},
                .crop_left = coding.crop_left(),
                .crop_top = coding.crop_top(),
                .skip_count = coding.skip_count(),
                .frame_limit = coding.frame_limit(),
                .thumbnails = coding.thumbnails()};
  if (const Size size = {coding.decoded_width(), coding.decoded_height()}; size != Size())
    out.decoded_size = size;
  VMAFD_ASSIGN_OR_RETURN(out.range_change, ToPlain<RangeChange>(coding.range_change(), 0));
  return out;
}

v1::Acceptance::Rendition ToProto(const RenditionTerms& terms) {
  v1::Acceptance::Rendition out;
  *out.mutable_scored_format() = ToProto(terms.scored_format);
  out.mutable_conversions()->Add(terms.conversions.begin(), terms.conversions.end());
  out.mutable_columns()->Add(terms.columns.begin(), terms.columns.end());
  for (const Aggregate& aggregate : terms.aggregates) {
    const auto fill = [&](auto* added) {
      added->set_name(aggregate.name);
      added->set_peak(aggregate.peak);
      added->set_frame_sample_count(aggregate.samples_per_frame);
      return added;
    };
    if (aggregate.rule == AggregateRule::kSum) {
      fill(out.add_aggregates());
    } else {
      fill(out.add_mean_aggregates())->set_rule(static_cast<v1::MeanRule>(aggregate.rule));
    }
  }
  for (const auto& [name, size, ceiling] : terms.maps) {
    v1::Acceptance::Map& map = *out.add_maps();
    map.set_name(name);
    map.set_width(size.width);
    map.set_height(size.height);
    map.set_ceiling(ceiling);
  }
  return out;
}

absl::StatusOr<RenditionTerms> FromProto(const v1::Acceptance::Rendition& rendition) {
  RenditionTerms out;
  VMAFD_ASSIGN_OR_RETURN(out.scored_format, FromProto(rendition.scored_format()));
  out.conversions.assign(rendition.conversions().begin(), rendition.conversions().end());
  out.columns.assign(rendition.columns().begin(), rendition.columns().end());
  for (const v1::Acceptance::Aggregate& aggregate : rendition.aggregates())
    out.aggregates.push_back({aggregate.name(), aggregate.peak(), aggregate.frame_sample_count()});
  for (const v1::Acceptance::MeanAggregate& aggregate : rendition.mean_aggregates()) {
    VMAFD_ASSIGN_OR_RETURN(const AggregateRule rule, ToPlain<AggregateRule>(aggregate.rule(), 0));
    out.aggregates.push_back(
        {aggregate.name(), aggregate.peak(), aggregate.frame_sample_count(), rule});
  }
  for (const v1::Acceptance::Map& map : rendition.maps()) {
    out.maps.push_back({map.name(), {map.width(), map.height()}, map.ceiling()});
    VMAFD_RETURN_IF_ERROR(Validate(Format{out.maps.back().size}));
  }
  return out;
}

}  // namespace

v1::Backend ToProto(Backend backend) { return static_cast<v1::Backend>(backend); }

std::string_view JoinHashes(std::span<const FrameHash> hashes) {
  return {reinterpret_cast<const char*>(hashes.data()), hashes.size_bytes()};
}

absl::StatusOr<std::vector<FrameHash>> SplitHashes(std::string_view joined) {
  if (joined.size() % sizeof(FrameHash) != 0)
    return Invalid("reference_hashes must have ", sizeof(FrameHash), " bytes for each frame");
  std::vector<FrameHash> hashes(joined.size() / sizeof(FrameHash));
  std::ranges::copy(joined, reinterpret_cast<char*>(hashes.data()));
  return hashes;
}

v1::Opening ToProto(const Request& request) {
  v1::Opening out;
  *out.mutable_reference() = ToProto(request.reference);
  for (const Format& format : request.renditions) *out.add_renditions() = ToProto(format);
  for (const ModelRequest& model : request.models) {
    v1::Model& added = *out.add_models();
    added.set_name(model.name);
    if (model.json.empty()) {
      added.set_version(model.version);
    } else {
      added.set_json(model.json);
    }
    added.set_disable_clip(model.disable_clip);
    added.set_enable_transform(model.enable_transform);
    AddFeatures(model.overrides, *added.mutable_overrides());
  }
  AddFeatures(request.features, *out.mutable_features());
  out.set_model_scores_only(request.model_scores_only);
  out.set_no_prediction(request.no_prediction);
  out.set_scale_to_width(request.scale_to.value_or(Size()).width);
  out.set_scale_to_height(request.scale_to.value_or(Size()).height);
  out.set_scaler(ToWire<v1::Scaler>(request.scaler));
  out.set_first_frame(request.first_frame);
  out.set_report_begin(request.report_begin);
  if (request.report_end) out.set_report_end(*request.report_end);
  out.set_subsample(request.subsample);
  out.set_live_frame_rate(request.live_frame_rate);
  for (const Coding& coding : request.codings) *out.add_codings() = ToProto(coding);
  out.set_required_backend(ToProto(request.required_backend));
  out.set_reference_hashes(JoinHashes(request.reference_hashes));
  out.set_name(request.name);
  return out;
}

absl::StatusOr<Request> FromProto(const v1::Opening& opening) {
  Request out;
  VMAFD_ASSIGN_OR_RETURN(out.reference, FromProto(opening.reference()));
  for (const v1::Format& format : opening.renditions()) {
    VMAFD_ASSIGN_OR_RETURN(out.renditions.emplace_back(), FromProto(format));
  }
  for (const v1::Model& model : opening.models()) out.models.push_back(FromProto(model));
  out.features = FromProto(opening.features());
  out.model_scores_only = opening.model_scores_only();
  out.no_prediction = opening.no_prediction();
  if (const Size size = {opening.scale_to_width(), opening.scale_to_height()}; size != Size())
    out.scale_to = size;
  VMAFD_ASSIGN_OR_RETURN(out.scaler, ToPlain<Scaler>(opening.scaler()));
  for (const v1::Coding& coding : opening.codings()) {
    VMAFD_ASSIGN_OR_RETURN(out.codings.emplace_back(), FromProto(coding));
  }
  VMAFD_ASSIGN_OR_RETURN(out.reference_hashes, SplitHashes(opening.reference_hashes()));
  out.name = opening.name();
  out.live_frame_rate = opening.live_frame_rate();
  out.first_frame = opening.first_frame();
  out.report_begin = opening.report_begin();
  if (opening.has_report_end()) out.report_end = opening.report_end();
  out.subsample = opening.subsample() == 0 ? 1 : opening.subsample();
  VMAFD_ASSIGN_OR_RETURN(out.required_backend, ToPlain<Backend>(opening.required_backend(), 0));
  return out;
}

v1::Acceptance ToProto(const Acceptance& acceptance) {
  v1::Acceptance out;
  out.set_session_id(acceptance.session_id);
  out.set_backend(ToProto(acceptance.backend));
  out.set_device(acceptance.device);
  out.set_fingerprint(acceptance.fingerprint);
  for (const InputTerms& terms : acceptance.inputs) {
    v1::Acceptance::Input& input = *out.add_inputs();
    input.set_planes(ToWire<v1::Planes>(terms.planes));
    input.set_frame_bytes(static_cast<int64_t>(terms.frame_bytes));
    input.set_slot_offset_bytes(static_cast<int64_t>(terms.slot_offset));
  }
  for (const RenditionTerms& terms : acceptance.renditions) *out.add_renditions() = ToProto(terms);
  for (const auto& [input, hardware, reason, credit] : acceptance.decoders) {
    v1::Acceptance::Decoder& decoder = *out.add_decoders();
    decoder.set_input(input);
    decoder.set_hardware(hardware);
    decoder.set_reason(reason);
    decoder.set_credit_bytes(credit);
  }
  out.set_window_count(acceptance.window);
  out.set_slot_bytes(static_cast<int64_t>(acceptance.slot_bytes));
  out.set_lag_count(acceptance.lag);
  out.set_scales_full_range(true);
  out.set_reference_kept(acceptance.reference_is_kept);
  out.set_monitored(acceptance.is_monitored);
  out.set_context_before_count(acceptance.context_before);
  out.set_context_after_count(acceptance.context_after);
  out.mutable_warnings()->Add(acceptance.warnings.begin(), acceptance.warnings.end());
  return out;
}

absl::StatusOr<Acceptance> FromProto(const v1::Acceptance& acceptance) {
  Acceptance out{.session_id = acceptance.session_id(),
                 .device = acceptance.device(),
                 .fingerprint = acceptance.fingerprint(),
                 .window = acceptance.window_count(),
                 .slot_bytes = static_cast<size_t>(acceptance.slot_bytes()),
                 .lag = acceptance.lag_count(),
                 .context_before = acceptance.context_before_count(),
                 .context_after = acceptance.context_after_count(),
                 .warnings = {acceptance.warnings().begin(), acceptance.warnings().end()},
                 .reference_is_kept = acceptance.reference_kept(),
                 .is_monitored = acceptance.monitored()};
  VMAFD_ASSIGN_OR_RETURN(out.backend, ToPlain<Backend>(acceptance.backend(), 0));
  for (const v1::Acceptance::Input& input : acceptance.inputs()) {
    VMAFD_ASSIGN_OR_RETURN(const Planes planes, ToPlain<Planes>(input.planes()));
    out.inputs.push_back({planes, static_cast<size_t>(input.frame_bytes()),
                          static_cast<size_t>(input.slot_offset_bytes())});
  }
  for (const v1::Acceptance::Decoder& decoder : acceptance.decoders())
    out.decoders.push_back(
        {decoder.input(), decoder.hardware(), decoder.reason(), decoder.credit_bytes()});
  for (const v1::Acceptance::Rendition& rendition : acceptance.renditions()) {
    VMAFD_ASSIGN_OR_RETURN(out.renditions.emplace_back(), FromProto(rendition));
  }
  return out;
}

v1::FrameScores ToProto(const FrameScores& scores) {
  v1::FrameScores out;
  out.set_rendition(scores.rendition);
  out.set_frame(scores.frame);
  out.mutable_values()->Add(scores.values.begin(), scores.values.end());
  out.mutable_terms()->Add(scores.terms.begin(), scores.terms.end());
  out.mutable_mean_terms()->Add(scores.mean_terms.begin(), scores.mean_terms.end());
  return out;
}

FrameScores FromProto(const v1::FrameScores& scores) {
  return {scores.rendition(),
          scores.frame(),
          {scores.values().begin(), scores.values().end()},
          {scores.terms().begin(), scores.terms().end()},
          {scores.mean_terms().begin(), scores.mean_terms().end()}};
}

v1::Decoding ToProto(const DecodingProgress& progress) {
  v1::Decoding out;
  out.set_input(progress.input);
  out.set_credit_end_bytes(progress.credit_end);
  for (const PictureNote& note : progress.pictures) {
    v1::Decoding::Picture& picture = *out.add_pictures();
    picture.set_frame(note.frame);
    if (note.time) picture.set_time(*note.time);
    picture.set_damaged(note.damaged);
    picture.set_digest(note.digest);
    picture.set_thumbnail(std::string_view(reinterpret_cast<const char*>(note.thumbnail.data()),
                                           note.thumbnail.size() * sizeof(uint16_t)));
  }
  if (progress.frame_count) out.set_frame_count(*progress.frame_count);
  out.set_fallback(progress.fallback);
  return out;
}

DecodingProgress FromProto(const v1::Decoding& decoding) {
  DecodingProgress out = {.input = decoding.input(),
                          .credit_end = decoding.credit_end_bytes(),
                          .fallback = decoding.fallback()};
  for (const v1::Decoding::Picture& picture : decoding.pictures()) {
    PictureNote& note = out.pictures.emplace_back(picture.frame(), std::nullopt, picture.damaged(),
                                                  picture.digest());
    if (picture.has_time()) note.time = picture.time();
    if (picture.thumbnail().size() != kThumbnailCells * sizeof(uint16_t)) continue;
    note.thumbnail.resize(kThumbnailCells);
    std::memcpy(note.thumbnail.data(), picture.thumbnail().data(), picture.thumbnail().size());
  }
  if (decoding.has_frame_count()) out.frame_count = decoding.frame_count();
  return out;
}

void AddOffer(const DecodingOffer& offer, v1::GetCapabilitiesResponse& out) {
  out.mutable_hardware_codecs()->Add(offer.hardware_codecs.begin(), offer.hardware_codecs.end());
  out.mutable_software_codecs()->Add(offer.software_codecs.begin(), offer.software_codecs.end());
  out.set_hardware_session_count(offer.hardware_sessions);
  out.set_software_session_count(offer.software_sessions);
}

DecodingOffer OfferOf(const v1::GetCapabilitiesResponse& capabilities) {
  return {{capabilities.hardware_codecs().begin(), capabilities.hardware_codecs().end()},
          {capabilities.software_codecs().begin(), capabilities.software_codecs().end()},
          capabilities.hardware_session_count(),
          capabilities.software_session_count()};
}

v1::Summary ToProto(const Summary& summary, std::span<const RenditionTerms> terms) {
  v1::Summary out;
  for (const auto& [frames, all_pooled, aggregates] : summary.renditions) {
    v1::Summary::Rendition& rendition = *out.add_renditions();
    rendition.set_frame_count(frames);
    for (const Pooled& pooled : all_pooled) {
      v1::Summary::Pooled& added = *rendition.add_pooled();
      added.set_min(pooled.min);
      added.set_max(pooled.max);
      added.set_mean(pooled.mean);
      added.set_harmonic_mean(pooled.harmonic_mean);
    }
    const size_t sums = std::min(terms[out.renditions_size() - 1].sum_count(), aggregates.size());
    rendition.mutable_aggregates()->Add(aggregates.begin(), aggregates.begin() + sums);
    rendition.mutable_mean_aggregates()->Add(aggregates.begin() + sums, aggregates.end());
  }
  return out;
}

Summary FromProto(const v1::Summary& summary) {
  Summary out;
  for (const v1::Summary::Rendition& rendition : summary.renditions()) {
    RenditionSummary& added = out.renditions.emplace_back(rendition.frame_count());
    for (const v1::Summary::Pooled& pooled : rendition.pooled()) {
      added.pooled.push_back({pooled.min(), pooled.max(), pooled.mean(), pooled.harmonic_mean()});
    }
    added.aggregates.assign(rendition.aggregates().begin(), rendition.aggregates().end());
    added.aggregates.insert(added.aggregates.end(), rendition.mean_aggregates().begin(),
                            rendition.mean_aggregates().end());
  }
  return out;
}

grpc::Status ToProto(const absl::Status& status) {
  // The message travels in a header, and one that is too long loses the whole error.
  constexpr size_t kLongest = 2000;
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kLongest))};
}

absl::Status FromProto(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace vmafd
