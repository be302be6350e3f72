// Takes a result to where the user wants it: a file, a pipe, or "-" for standard output.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/io/background_writer.h"
#include "base/io/file_identity.h"
#include "client/report/text_sink.h"

namespace vmafd {

struct OutputOptions {
  // For the reader of a stream.
  Patience patience;
  // The result must not take the place of a file, and goes beside it as NAME.partial.
  bool goes_beside = false;
  // Gets the name that such a result has got, from any thread. It may be null.
  std::function<void(const std::string& path)> on_written_beside;
};

// Finds out before the work whether its result could be written, and changes nothing.
absl::Status CheckWritable(const std::string& path);

// Stores what `write` gives to its sink. A file is written as a ResultFile. If that fails, `write`
// is called again, for a file in the temporary folder that the error names.
absl::Status WriteWhole(const std::string& path, absl::FunctionRef<void(TextSink)> write,
                        const OutputOptions& options);

// Whether texts are added to it as they come, and replace nothing: a pipe, a device, or the file
// that standard output or standard error is.
bool IsStream(const std::string& path);
// Whether the path is "-", or another name of the file that standard output is.
bool IsStandardOutput(const std::string& path);
std::optional<FileIdentity> IdentityOfOutput(const std::string& path);

// Starts to write a stream, or a file that it empties first.
std::unique_ptr<BackgroundWriter> StartWriting(const std::string& path, size_t most_bytes);
// For 0, or an error of a BackgroundWriter or a ResultFile.
absl::Status StatusOfWriting(const std::string& path, int error);

}  // namespace vmafd
