#include "media/worker/confinement.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdint>
#include <fstream>
#include <utility>
#include <vector>

namespace vmafd::worker {
namespace {

#ifdef __aarch64__
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#endif
// The pinned system headers are older than these two calls.
constexpr uint32_t kClone3 = 435;
constexpr uint32_t kRseq = kArchitecture == AUDIT_ARCH_X86_64 ? 334 : 293;

constexpr uint32_t kAllowed[] = {SYS_read,
                                 SYS_write,
                                 SYS_close,
                                 SYS_brk,
                                 SYS_munmap,
                                 SYS_mremap,
                                 SYS_madvise,
                                 SYS_futex,
                                 SYS_sched_yield,
                                 SYS_sched_getaffinity,
                                 SYS_set_robust_list,
                                 kRseq,
                                 SYS_rt_sigprocmask,
                                 SYS_rt_sigaction,
                                 SYS_rt_sigreturn,
                                 SYS_restart_syscall,
                                 SYS_clock_gettime,
                                 SYS_clock_nanosleep,
                                 SYS_getrandom,
                                 SYS_getpid,
                                 SYS_gettid,
                                 SYS_exit,
                                 SYS_exit_group};

constexpr sock_filter Load(size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<uint32_t>(offset)};
}
constexpr sock_filter Return(uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }
constexpr sock_filter SkipUnlessEqual(uint32_t value, uint8_t steps) {
  return {BPF_JMP | BPF_JEQ | BPF_K, 0, steps, value};
}

std::vector<sock_filter> Filter() {
  constexpr sock_filter kAllow = Return(SECCOMP_RET_ALLOW);
  constexpr sock_filter kRefuse = Return(SECCOMP_RET_ERRNO | EPERM);
  std::vector<sock_filter> filter = {Load(offsetof(seccomp_data, arch)),
                                     {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, kArchitecture},
                                     kRefuse,
                                     Load(offsetof(seccomp_data, nr))};
  for (const uint32_t call : kAllowed)
    filter.insert(filter.end(), {SkipUnlessEqual(call, 1), kAllow});
  const auto by_flag = [&](uint32_t call, int argument, uint32_t flag, sock_filter with_flag,
                           sock_filter without) {
    filter.insert(filter.end(), {SkipUnlessEqual(call, 4),
                                 Load(offsetof(seccomp_data, args) + argument * sizeof(uint64_t)),
                                 {BPF_JMP | BPF_JSET | BPF_K, 0, 1, flag},
                                 with_flag,
                                 without});
  };
  // The limit on data would miss shared memory and memory that passes for a stack.
  filter.insert(filter.end(), {SkipUnlessEqual(SYS_mmap, 3),
                               Load(offsetof(seccomp_data, args) + 3 * sizeof(uint64_t)),
                               {BPF_JMP | BPF_JSET | BPF_K, 0, 1, MAP_SHARED | MAP_GROWSDOWN},
                               kRefuse,
                               Load(offsetof(seccomp_data, nr))});
  by_flag(SYS_mmap, 2, PROT_EXEC, kRefuse, kAllow);
  by_flag(SYS_mprotect, 2, PROT_EXEC, kRefuse, kAllow);
  by_flag(SYS_clone, 0, CLONE_THREAD, kAllow, kRefuse);
  // Its flags lie beyond a filter's sight. With this error, the C library uses clone instead.
  filter.insert(filter.end(),
                {SkipUnlessEqual(kClone3, 1), Return(SECCOMP_RET_ERRNO | ENOSYS), kRefuse});
  return filter;
}

}  // namespace

absl::Status Confine(size_t memory_bytes) {
  // If the pod runs out of memory all the same, a worker is to die and not the daemon.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const std::pair<decltype(RLIMIT_DATA), rlim_t> limits[] = {
      {RLIMIT_DATA, memory_bytes}, {RLIMIT_NOFILE, 0}, {RLIMIT_FSIZE, 0}, {RLIMIT_CORE, 0}};
  for (const auto& [resource, most] : limits) {
    const rlimit limit = {most, most};
    if (setrlimit(resource, &limit) != 0) return absl::ErrnoToStatus(errno, "setting a limit");
  }
  std::vector<sock_filter> filter = Filter();
  const sock_fprog program = {static_cast<uint16_t>(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    return absl::ErrnoToStatus(errno, "installing the seccomp filter");
  return absl::OkStatus();
}

}  // namespace vmafd::worker
