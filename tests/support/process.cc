#include "tests/support/process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/strings/str_split.h"
#include "base/unique_fd.h"

namespace vmafd::test {
namespace {

// The rest of the whole line in which `lead` stands, or nothing.
std::string After(const std::string& text, const std::string& lead) {
  const size_t start = text.find(lead);
  const size_t end = text.find('\n', start);
  return end == std::string::npos ? ""
                                  : text.substr(start + lead.size(), end - start - lead.size());
}

}  // namespace

Process::Process(const Arguments& command, bool on_one_core) {
  std::vector<char*> argv;
  for (const std::string& argument : command) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  const UniqueFd out(open(folder_.Write("out", "").c_str(), O_WRONLY | O_CLOEXEC));
  const UniqueFd err(open(folder_.Write("err", "").c_str(), O_WRONLY | O_CLOEXEC));
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(sched_getcpu(), &core);
  id_ = fork();
  PCHECK(id_ >= 0);
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (on_one_core) sched_setaffinity(0, sizeof(core), &core);
  dup2(out.get(), STDOUT_FILENO);
  dup2(err.get(), STDERR_FILENO);
  execvp(argv[0], argv.data());
  _exit(127);
}

Process::~Process() {
  if (running()) kill(id_, SIGKILL);
  Wait();
}

bool Process::running() {
  Reap(WNOHANG);
  return !status_;
}

int Process::Wait() {
  while (!status_) Reap(0);
  return *status_;
}

std::string Process::AwaitLine(const std::string& lead) {
  while (running() && After(err(), lead).empty())
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return After(err(), lead);
}

std::vector<pid_t> Process::Children() const {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    // Its id, name, state and parent. The name of a child of ours has no space.
    std::ifstream stat(entry.path() / "stat");
    pid_t id = 0;
    pid_t parent = 0;
    std::string skipped;
    if (stat >> id >> skipped >> skipped >> parent && parent == id_) children.push_back(id);
  }
  return children;
}

double Process::ResidentMiB() const {
  double pages = 0;
  std::ifstream("/proc/" + std::to_string(id_) + "/statm") >> pages >> pages;
  return pages * getpagesize() / (1 << 20);
}

void Process::Reap(int flags) {
  int status = 0;
  if (status_ || waitpid(id_, &status, flags) != id_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Outcome RunProgram(const Arguments& command) {
  Process process(command);
  return {process.Wait(), process.out(), process.err()};
}

DaemonProcess::DaemonProcess(const Arguments& flags, const std::string& program)
    : Process(Arguments{Program(program), "--listen=127.0.0.1:0", "--metrics_listen=127.0.0.1:0",
                        "--model_dir=" + FolderWithMadeUpTable()} +
              flags) {
  address_ = AwaitLine("listening on ");
  CHECK(!address_.empty()) << err();
  metrics_port_ = std::stoi(After(err(), "metrics on http://127.0.0.1:"));
}

std::map<std::string, double> DaemonProcess::Scrape() const {
  const UniqueFd connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = {AF_INET, htons(metrics_port_), {htonl(INADDR_LOOPBACK)}};
  PCHECK(connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) ==
         0);
  constexpr std::string_view kRequest = "GET /metrics HTTP/1.0\r\n\r\n";
  PCHECK(write(connection.get(), kRequest.data(), kRequest.size()) == std::ssize(kRequest));
  std::string page;
  std::array<char, 65536> piece;
  for (ssize_t got; (got = read(connection.get(), piece.data(), piece.size())) > 0;)
    page.append(piece.data(), got);
  std::map<std::string, double> samples;
  for (const std::string_view line : absl::StrSplit(page, '\n')) {
    if (!line.starts_with("vmafd_")) continue;
    const size_t space = line.rfind(' ');
    samples[std::string(line.substr(0, space))] = std::stod(std::string(line.substr(space)));
  }
  return samples;
}

}  // namespace vmafd::test
