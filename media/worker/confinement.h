#pragma once

#include <cstddef>

#include "absl/status/status.h"

namespace vmafd::worker {

// From now on this process can compute, start threads, and use the descriptors that it has. It can
// open no file or socket, start no program, signal no other process, and map no code. It may have
// that much writable memory. This needs no privilege and no namespace. Call it before any thread.
absl::Status Confine(size_t memory_bytes);

}  // namespace vmafd::worker
