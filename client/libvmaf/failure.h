// Inside the library a failure is an exception, which Guard turns into libvmaf's error code. The
// library cannot use Abseil's statuses, since it links nothing but the C library.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <new>
#include <stdexcept>
#include <string>

namespace vmafd::libvmaf {

struct Failure : std::runtime_error {
  Failure(int error_number, const std::string& message)
      : std::runtime_error(message), code(error_number) {}

  int code;
};

// Throws a Failure with EINVAL unless the condition holds.
void Require(bool condition, const char* complaint);
// Throws a Failure with errno, and a message that starts with `action`.
[[noreturn]] void FailWithErrno(const std::string& action);

template <typename... Pointees>
void RequirePointers(const Pointees*... pointers) {
  Require((... && (pointers != nullptr)), "an argument is null");
}

void SetLogLevel(int level);
// Prints the error if the log level allows, and returns -code.
int Report(const char* function, int code, const char* message) noexcept;

// Wraps the body of every exported function. Returns 0, or the negative code of what `body` threw.
template <typename Body>
int Guard(const char* function, Body body) noexcept {
  // A thread that was cancelled in here would unwind through C frames and noexcept.
  int cancellable = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
  int result = 0;
  try {
    body();
  } catch (const Failure& failure) {
    result = Report(function, failure.code, failure.what());
  } catch (const std::bad_alloc&) {
    result = Report(function, ENOMEM, "out of memory");
  } catch (const std::exception& error) {
    result = Report(function, EIO, error.what());
  }
  pthread_setcancelstate(cancellable, nullptr);
  return result;
}

}  // namespace vmafd::libvmaf
