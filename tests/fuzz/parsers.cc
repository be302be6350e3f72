#include <sys/mman.h>

#include "absl/strings/str_split.h"
#include "client/cli/command_line.h"
#include "engine/plan/plan.h"
#include "media/video_reader.h"
#include "server/principals.h"
#include "tests/fuzz/targets.h"
#include "tests/support/environment.h"

namespace vmafd::fuzz {

bool FuzzModel(std::string_view input) {
  const absl::StatusOr<Model> model = ParseModel(input);
  if (!model.ok()) return false;
  const std::array<double, kMaxModelInputs> features = {0.9, 0, 0.5};
  model->Finish(model->Raw(features), {.enable_transform = true});
  std::vector<double> raw(model->bootstrap.size());
  std::ranges::transform(model->bootstrap, raw.begin(),
                         [&](const Model& member) { return member.Raw(features); });
  if (!raw.empty()) model->Confidence(raw, {});
  const Format format = {{576, 324}};
  return MakePlan({format, {format}, {{.json = std::string(input)}}}, ModelStore({}), false).ok();
}

bool FuzzOptions(std::string_view input) {
  absl::StatusOr<CommandLine> command =
      ParseCommandLine(absl::StrSplit(input, absl::ByAnyChar(std::string_view("\n\0", 2))));
  if (!command.ok() || command->action != CommandLine::kScore || !command->jobs_file.empty())
    return false;
  Request& request = command->job.request;
  for (const InputOptions& argument : command->job.inputs) {
    (&argument == command->job.inputs.data() ? request.reference
                                             : request.renditions.emplace_back()) =
        argument.raw.value_or(Format{{576, 324}});
  }
  return MakePlan(request, ModelStore({}), input.size() % 2 == 0).ok();
}

bool FuzzPrincipals(std::string_view input) {
  const absl::StatusOr<PrincipalTable> table = PrincipalTable::Parse(input);
  if (!table.ok()) return false;
  CHECK_GT(table->Find({"key", "token", {"encoder.test"}}).allowance.weight, 0);
  for (const Principal& principal : table->Named()) CHECK_OK(CheckName(principal.label()));
  return true;
}

bool FuzzY4m(std::string_view input) {
  // What FFmpeg would decode is not ours to fuzz.
  setenv("VMAFD_FFMPEG_DIR", "/nonexistent", /*replace=*/1);
  const UniqueFd file(memfd_create("y4m", MFD_CLOEXEC));
  PCHECK(write(file.get(), input.data(), input.size()) == std::ssize(input));
  VideoReader reader =
      test::Must(VideoReader::Open("/proc/self/fd/" + std::to_string(file.get()), {}));
  if (!reader.ReadHeader(input.size() % 2 == 0 ? std::optional(Format{{3, 3}}) : std::nullopt).ok())
    return false;
  CHECK_OK(Validate(reader.format()));
  while (true) {
    const absl::StatusOr<std::optional<VideoReader::Frame>> frame = reader.Next();
    if (!frame.value_or(std::nullopt)) return frame.ok();
    // A frame that was announced lies within the file.
    CHECK_LE(reader.format().frame_bytes(), input.size());
    std::vector<uint8_t> bytes(reader.format().frame_bytes());
    CHECK_OK(reader.Read(**frame, bytes));
  }
}

}  // namespace vmafd::fuzz
