// Whatever a client can make the daemon parse, at about its limit and at a tenth of that.

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "grpcpp/create_channel.h"
#include "media/decode/annex_b.h"
#include "proto/convert.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/support/process.h"
#include "tests/support/test_model.h"
#include "vmafd/v1/vmafd.grpc.pb.h"

namespace vmafd::bench {
namespace {

using Messages = std::vector<v1::ScoreStreamRequest>;

constexpr Format kFormat = {{256, 256}, 8, Chroma::kMono};
// Linear time gives 10, and quadratic time 100.
constexpr double kMostRatio = 20;

std::string Repeated(int count, const std::function<std::string(int)>& item,
                     std::string_view separator = ",") {
  std::string text;
  for (int i = 0; i < count; ++i) absl::StrAppend(&text, i > 0 ? separator : "", item(i));
  return text;
}

Messages Opening(const Request& request) {
  Messages messages(1);
  *messages[0].mutable_opening() = ToProto(request);
  return messages;
}

// The test model, with one edit.
Messages EditedModel(std::string_view old_text, const std::string& new_text) {
  return Opening({kFormat,
                  {kFormat},
                  {{.json = absl::StrReplaceAll(test::kTestModel, {{old_text, new_text}})}}});
}

Messages WithUnused(const std::string& value) {
  return EditedModel("\"param_dict\": {}", "\"unused\": " + value);
}

Messages SupportVectors(int count) {
  return EditedModel(
      "total_sv 3\\nrho -0.25\\nSV\\n",
      absl::StrCat("total_sv ", count + 3, "\\nrho -0.25\\nSV\\n",
                   Repeated(count, [](int) { return "0.5 1:1 2:0.25 3:1 4:1 5:1 6:1\\n"; }, "")));
}

// Members that differ in their inputs, each of which gets every override.
Messages OverriddenCollection(int count) {
  const auto member = [](int number) {
    const auto name = [](int) { return "\"VMAF_integer_feature_adm2_score\""; };
    const auto options = [&](int) { return absl::StrCat("{\"unknown\":", number, "}"); };
    return absl::StrCat(
        "\"", number,
        R"(":{"model_dict":{"model_type":"BOOTSTRAP_LIBSVMNUSVR","norm_type":"none",)",
        R"("model":"svm_type nu_svr\nkernel_type rbf\ngamma 1\nrho 0\ntotal_sv 1\nSV\n1",)",
        "\"feature_names\":[", Repeated(64, name), "],\"feature_opts_dicts\":[",
        Repeated(64, options), "]}}");
  };
  ModelRequest model = {.json = "{" + Repeated(count, member) + "}"};
  model.overrides.resize(count * 64 / 100, {"adm", {64, {"adm_enhn_gain_limit", "1.5"}}});
  return Opening({kFormat, {kFormat}, {model}});
}

Messages Renditions(int count) {
  Messages messages = Opening({kFormat, {}, {}, {{"psnr"}}});
  for (int i = 0; i < count; ++i) messages[0].mutable_opening()->add_renditions()->set_width(1);
  return messages;
}

// Single bytes with gaps between, from the frame's end to its start.
Messages ScatteredChunks(int count) {
  Messages messages = Opening({kFormat, {kFormat}, {}, {{"psnr"}}});
  for (int64_t i = count - 1; i >= 0; --i) {
    v1::Chunk& chunk = *messages.emplace_back().mutable_chunk();
    chunk.set_offset_bytes(2 * i);
    chunk.set_data("x");
  }
  return messages;
}

Messages PiecesOfAPacket(int count) {
  Request request = {kFormat, {kFormat}, {}, {{"psnr"}}};
  request.codings = {{.input = 1, .codec = {"h264"}}};
  Messages messages = Opening(request);
  for (int i = 0; i < count; ++i) {
    v1::PacketChunk& chunk = *messages.emplace_back().mutable_packet_chunk();
    chunk.set_input(1);
    chunk.set_more_follows(true);
    chunk.set_data(std::string(32, 'x'));
  }
  return messages;
}

// The least of three tries.
double SecondsOf(const std::function<void()>& work) {
  double least = INFINITY;
  for (int i = 0; i < 3; ++i) {
    const Clock::time_point start = Clock::now();
    work();
    least = std::min(least, SecondsSince(start));
  }
  return least;
}

// The daemon must have read all, or refused the opening for `refusal`.
void Send(v1::ScoringService::Stub& stub, const Messages& messages, std::string_view refusal) {
  grpc::ClientContext context;
  const auto call = stub.ScoreStream(&context);
  for (const v1::ScoreStreamRequest& message : messages) call->Write(message);
  call->WritesDone();
  for (v1::ScoreStreamResponse response; call->Read(&response);) continue;
  const std::string outcome = call->Finish().error_message();
  CHECK_NE(outcome.find(refusal.empty() ? "the stream stopped before" : refusal), std::string::npos)
      << outcome;
}

void Compare(const char* name, int count, const std::function<double(int)>& seconds_for) {
  const double small = seconds_for(count / 10);
  const double large = seconds_for(count);
  absl::PrintF("%-38s %9d %9.2f %9.2f %6.1f\n", name, count, 1e3 * small, 1e3 * large,
               large / small);
  CHECK_LT(large / small, kMostRatio) << name;
}

}  // namespace

void BenchParsers(const Settings&) {
  const test::DaemonProcess daemon({"--backend=cpu"});
  const auto stub = v1::ScoringService::NewStub(
      grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials()));
  const auto each = [](const char* text) {
    return [text](int i) { return absl::StrReplaceAll(text, {{"#", absl::StrCat(i)}}); };
  };
  const struct {
    const char* name;
    int count;
    std::function<Messages(int)> make;
    std::string_view refusal;
  } cases[] = {{"A model's list of objects", 690'000,
                [&](int n) { return WithUnused("[" + Repeated(n, each("{}")) + "]"); }},
               {"A model's object of objects", 170'000,
                [&](int n) { return WithUnused("{" + Repeated(n, each("\"#\":{}")) + "}"); }},
               {"A model's nesting", 1'000'000,
                [](int n) { return WithUnused(std::string(n, '[') + std::string(n, ']')); },
                "nested deeper"},
               {"A model's knots", 130'000,
                [&](int n) {
                  return EditedModel("\"p0\"",
                                     "\"knots\":[" + Repeated(n, each("[#,#]")) + "],\"p0\"");
                }},
               {"A model's unknown options", 170'000,
                [&](int n) {
                  return EditedModel("\"norm_type\"", "\"feature_opts_dicts\":[{" +
                                                          Repeated(n, each("\"#\":1")) +
                                                          "},{},{},{},{},{}],\"norm_type\"");
                }},
               {"A model's support vectors", 19'990, SupportVectors},
               {"A collection's members, overridden", 100, OverriddenCollection},
               {"An opening's renditions", 1'000'000, Renditions, "a session takes 1 to"},
               {"A frame's scattered chunks", 32'000, ScatteredChunks},
               {"A packet's pieces", 32'000, PiecesOfAPacket}};
  absl::PrintF("%-38s %9s %9s %9s %6s\n", "", "count", "tenth, ms", "all, ms", "ratio");
  for (const auto& one : cases) {
    Compare(one.name, one.count, [&](int count) {
      const Messages messages = one.make(count);
      return SecondsOf([&] { Send(*stub, messages, one.refusal); });
    });
  }
  // Only a daemon with a GPU does this.
  Compare("A packet's units, for NVDEC", 3'000'000, [](int count) {
    const std::string packet = Repeated(count, [](int) { return "\1x"; }, "");
    AnnexBWriter writer(/*hevc=*/false);
    CHECK_OK(writer.Configure(std::string_view("\1\0\0\0\0\0\0", 7)));
    std::string out;
    return SecondsOf([&] { CHECK_OK(writer.Rewrite(packet, out)); });
  });
}

}  // namespace vmafd::bench
