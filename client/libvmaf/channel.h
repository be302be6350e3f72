// The messages between the library and its helper process, which come from one build.
//
// The library sends requests: a verb and its arguments. Each gets one answer: 0 and the results, or
// an errno and a message.
//
//   Verb      Arguments                                            Results
//   load      version, path                                        text, kind
//   start     log level, threads, subsample, GPU mask
//   model     name, version, path, text, flags, then for each
//             override its feature, option and value
//   feature   name, then each option and value
//   open      width, height, depth, pixel format, first index      each input's bytes in a slot
//   frame     (it is in the next slot)
//   flush
//   import    name, a double's bytes, index
//   pool      model's number or "", name or suffix, method,
//             first and last index                                 a double's bytes
//   log       format
//   partial   format: the log of a session that has failed
//
// A log may be long, so it comes ahead of its answer, in messages of kLogPiece and some text. A log
// that succeeds has at least one piece, and one that fails has none.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace vmafd::libvmaf {

using Message = std::vector<std::string>;

// Where the helper finds its socket, and the memory file that holds the slots.
inline constexpr int kHelperSocket = 3;
inline constexpr int kHelperMemory = 4;
// A slot holds a reference frame, then a distorted one.
inline constexpr int kSlots = 4;

// The kinds of model. A model that only the daemon has may be either.
inline constexpr char kSingle[] = "single";
inline constexpr char kCollection[] = "collection";

// Starts a message that carries a piece of a log.
inline constexpr char kLogPiece[] = "piece";

// While it works on a request, the helper sends a message that starts with this every second. One
// that sends nothing for kLongestSilence is given up.
inline constexpr char kStillWorking[] = "working";
inline constexpr std::chrono::seconds kLongestSilence{20};

// A score as a part of a message, and back.
std::string ToBytes(double score);
double FromBytes(const std::string& bytes);

// These block, and fail only if the other end has gone or the socket's time is up. Neither raises
// SIGPIPE.
bool Send(int socket, const Message& message);
std::optional<Message> Receive(int socket);
// For the helper. Thread-safe.
void SendToLibrary(const Message& message);

}  // namespace vmafd::libvmaf
