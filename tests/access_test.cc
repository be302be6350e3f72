// TLS, tokens, flags and logs.

#include <filesystem>

#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/daemon_fixture.h"

namespace vmafd::test {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

class AccessTest : public OwnDaemonFixture {
 protected:
  void SetUp() override {
    VMAFD_NEED_PROGRAM("openssl");
    OwnDaemonFixture::SetUp();
  }

  // NAME.pem and NAME.key, for 127.0.0.1. Each certificate is its own authority.
  void MakeIdentity(const std::string& name) {
    const Outcome made = RunProgram({"openssl",
                                     "req",
                                     "-config",
                                     "/dev/null",
                                     "-x509",
                                     "-newkey",
                                     "ec",
                                     "-pkeyopt",
                                     "ec_paramgen_curve:prime256v1",
                                     "-nodes",
                                     "-days",
                                     "2",
                                     "-subj",
                                     "/CN=" + name,
                                     "-addext",
                                     "subjectAltName=IP:127.0.0.1,DNS:scorer.test",
                                     "-keyout",
                                     folder_.Path(name + ".key"),
                                     "-out",
                                     folder_.Path(name + ".pem")});
    ASSERT_EQ(made.status, 0) << made.err;
  }

  // At one stroke, as Kubernetes does.
  void Replace(const std::string& name, const std::string& text) {
    std::filesystem::rename(folder_.Write("draft", text), folder_.Path(name));
  }

  void Become(const std::string& role, const std::string& name) {
    for (const char* kind : {".key", ".pem"}) Replace(role + kind, folder_.Read(name + kind));
  }

  absl::Status Try(const RemoteOptions& options) {
    return Connect(daemon_->address(), options)->Open(request_, nullptr).status();
  }

  static std::string Refusal(const Arguments& command) {
    const Outcome outcome = RunProgram(command);
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  }

  const std::string vmafd_ = Program("server/vmafd");
};

TEST_P(AccessTest, MutualTlsFollowsItsFilesWhileSessionsGoOn) {
  for (const char* name : {"old", "new", "client", "stranger"})
    ASSERT_NO_FATAL_FAILURE(MakeIdentity(name));
  Become("daemon", "old");
  Become("allowed", "client");
  Become("own", "client");
  Start({"--tls_cert", folder_.Path("daemon.pem"), "--tls_key", folder_.Path("daemon.key"),
         "--tls_client_ca", folder_.Path("allowed.pem"), "--health_listen=127.0.0.1:0"});
  const RemoteOptions options = {.ca_file = folder_.Write("trusted.pem", folder_.Read("old.pem")),
                                 .cert_file = folder_.Path("own.pem"),
                                 .key_file = folder_.Path("own.key")};
  const auto client = Connect(daemon_->address(), options);
  const auto bystander = Must(client->Open(request_, nullptr));
  EXPECT_EQ(Try({}).code(), StatusCode::kUnavailable);
  EXPECT_EQ(Try({.ca_file = options.ca_file}).code(), StatusCode::kUnavailable);
  RemoteOptions named = options;
  named.server_name = "other.test";
  EXPECT_EQ(Try(named).code(), StatusCode::kUnavailable);
  named.server_name = "scorer.test";
  EXPECT_OK(Try(named));

  const auto probe = Dial(daemon_->AwaitLine("health on "));
  EXPECT_EQ(Health(probe), "SERVING");
  EXPECT_EQ(RawCall(*v1::ScoringService::NewStub(probe)).Finish().status().code(),
            StatusCode::kUnimplemented);

  Become("daemon", "new");
  EXPECT_TRUE(Eventually([&] { return !Try(options).ok(); }));
  Replace("trusted.pem", folder_.Read("new.pem"));
  EXPECT_TRUE(Eventually([&] { return Try(options).ok(); }));
  Become("own", "stranger");
  EXPECT_EQ(client->Open(request_, nullptr).status().code(), StatusCode::kUnavailable);
  Become("allowed", "stranger");
  EXPECT_TRUE(Eventually([&] { return client->Open(request_, nullptr).ok(); }));

  for (int i = 0; i < 2 * kFrames; ++i)
    ASSERT_OK(bystander->Write(i % 2, i / 2, PictureOf(inputs_[i % 2], i / 2)));
  EXPECT_EQ(Must(bystander->Finish()).renditions[0].pooled.back().mean,
            expected_.summary.pooled.back().mean);
}

TEST_P(AccessTest, TokensFollowTheirFiles) {
  Start({"--token_file", folder_.Write("tokens", "first\r\n\nsecond\n")});
  const RemoteOptions options = {.token_file = folder_.Write("token", "second\n")};
  const auto client = Connect(daemon_->address(), options);
  EXPECT_EQ(Must(Score(*client, request_, inputs_))[0], expected_);
  EXPECT_EQ(Health(channel_), "SERVING");
  EXPECT_THAT(RawCall(*stub_).AwaitEnd(),
              FailsWith(StatusCode::kUnauthenticated, "needs a bearer token"));
  for (const char* wrong : {"secon", "secondsecond", "third"}) {
    EXPECT_THAT(Try({.token_file = folder_.Write("wrong", wrong)}),
                FailsWith(StatusCode::kUnauthenticated, "not one of this daemon's"));
  }
  EXPECT_EQ(Outcomes("denied"), 4);
  EXPECT_THAT(Try({.token_file = folder_.Write("wrong", "")}), IsInvalid("must be a token"));

  Replace("tokens", "third");
  EXPECT_TRUE(Eventually(
      [&] { return absl::IsUnauthenticated(client->Open(request_, nullptr).status()); }));
  Replace("token", "third");
  EXPECT_OK(client->Open(request_, nullptr));
  std::filesystem::remove(folder_.Path("tokens"));
  daemon_->AwaitLine("warning --token_file");
  EXPECT_OK(client->Open(request_, nullptr));
  EXPECT_THAT(daemon_->err(), testing::Not(HasSubstr("third")));
}

TEST_P(AccessTest, VmafcTakesCertificatesAndAToken) {
  ASSERT_NO_FATAL_FAILURE(MakeIdentity("both"));
  const Arguments shared = {"--tls_cert",   folder_.Path("both.pem"),
                            "--tls_key",    folder_.Path("both.key"),
                            "--token_file", folder_.Write("token", "open")};
  Start(shared + Arguments{"--tls_client_ca", folder_.Path("both.pem")});
  const std::string clip = folder_.Write("clip.y4m", ToY4m(inputs_[0]));
  const Arguments command = {Program("client/vmafc"),
                             "-r",
                             clip,
                             "-d",
                             clip,
                             "-n",
                             "--feature",
                             "float_psnr",
                             "--live",
                             "2",
                             "--server",
                             daemon_->address(),
                             "--tls_ca",
                             folder_.Path("both.pem")};
  EXPECT_EQ(RunProgram(command + shared).out, "float_psnr: 72.000000\n");
  EXPECT_EQ(RunProgram(command).status, 255);
}

TEST_P(AccessTest, GoingBeyondLoopbackUnguardedTakesAFlag) {
  ASSERT_NO_FATAL_FAILURE(MakeIdentity("daemon"));
  // An address kept for documentation, so a daemon that passes the guard then fails to bind it.
  const Arguments command = {vmafd_, "--backend=cpu", "--metrics_listen=", "--listen=192.0.2.1:0"};
  const Arguments tls = {"--tls_cert", folder_.Path("daemon.pem"), "--tls_key",
                         folder_.Path("daemon.key")};
  const Arguments token = {"--token_file", folder_.Write("token", "open")};
  for (const Arguments& flags : {Arguments{}, tls, token})
    EXPECT_THAT(Refusal(command + flags), HasSubstr("or else --insecure"));
  for (const Arguments& flags : {Arguments{"--insecure"}, tls + token})
    EXPECT_THAT(Refusal(command + flags), HasSubstr("cannot listen on"));
}

TEST_P(AccessTest, FlagsComeFromAFileThenTheEnvironmentThenTheCommandLine) {
  const std::string file = folder_.Write(
      "flags", "# Limits\n--max_sessions=3\n--max_live_load=0.25\n--pinned_budget_mib=1\n");
  setenv("VMAFD_FLAG_MAX_SESSIONS", "4", /*replace=*/1);
  setenv("VMAFD_FLAG_PINNED_BUDGET_MIB", "2", /*replace=*/1);
  Start({"--pinned_budget_mib=3", "--flagfile", file});
  unsetenv("VMAFD_FLAG_MAX_SESSIONS");
  unsetenv("VMAFD_FLAG_PINNED_BUDGET_MIB");
  const std::map<std::string, double> samples = daemon_->Scrape();
  EXPECT_EQ(samples.at("vmafd_live_load_limit_ratio"), 0.25);
  EXPECT_EQ(samples.at("vmafd_sessions_limit"), 4);
  EXPECT_EQ(samples.at("vmafd_memory_budget_bytes{kind=\"pinned\"}"), 3 << 20);
}

TEST_P(AccessTest, ABadFlagFailsWithItsName) {
  const std::string junk = folder_.Write("junk", "-----BEGIN nothing");
  const Arguments quiet = {vmafd_, "--metrics_listen=", "--listen=127.0.0.1:0"};
  const std::pair<Arguments, const char*> cases[] = {
      {quiet + Arguments{"--max_sessions=0"}, "--max_sessions must be"},
      {quiet + Arguments{"--idle_seconds=nan"}, "--idle_seconds must be"},
      {quiet + Arguments{"--log_format=xml"}, "--log_format"},
      {quiet + Arguments{"--backend=tpu"}, "--backend"},
      {quiet + Arguments{"--token_file", folder_.Write("none", "\n")}, "--token_file"},
      {quiet + Arguments{"--tls_cert", junk}, "--tls_key"},
      {quiet + Arguments{"--tls_cert", junk, "--tls_key", junk}, "--tls_cert"},
      {quiet + Arguments{"--flagfile", folder_.Write("flags", "--max_session=1")}, "max_session"},
      {Arguments{"env", "VMAFD_FLAG_THREADS=many"} + quiet, "threads"},
      {Arguments{"env", "VMAFD_FLAG_THREDS=2"} + quiet, "threds"}};
  for (const auto& [command, name] : cases) EXPECT_THAT(Refusal(command), HasSubstr(name));
}

TEST_P(AccessTest, AClientsTextStaysText) {
  for (const std::string format : {"text", "json"}) {
    Process daemon({vmafd_, "--backend=cpu", "--listen=127.0.0.1:0",
                    "--metrics_listen=", "--log_format=" + format});
    const std::string line = daemon.AwaitLine("listening on ");
    const auto client = Connect(line.substr(0, line.find('"')));
    Request request = request_;
    request.models[0].name = "\"}\nforged \x1b[2J {} %s \u00e9";
    EXPECT_OK(Score(*client, request, inputs_));
    request.features[0].name = request.models[0].name;
    EXPECT_THAT(Score(*client, request, inputs_), IsInvalid("unknown feature"));
    daemon.AwaitLine("unknown feature");
    const std::string log = daemon.err();
    EXPECT_THAT(log, HasSubstr("forged"));
    int of_session = 0;
    for (const std::string_view entry : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
      EXPECT_TRUE(std::ranges::all_of(entry, absl::ascii_isprint)) << entry;
      EXPECT_TRUE(entry.starts_with(format == "text" ? "20" : "{")) << entry;
      of_session += format == "text" ? entry.find("session=1 ") != entry.npos
                                     : nlohmann::json::parse(entry).value("session", 0) == 1;
    }
    EXPECT_EQ(of_session, 2);
  }
  Start({});
  const auto names = [&] {
    std::vector<std::string> series;
    for (const auto& [name, value] : daemon_->Scrape()) series.push_back(name);
    return series;
  };
  // A kernel has its series once it has run.
  EXPECT_OK(Score(*Connect(daemon_->address()), request_, inputs_));
  const std::vector<std::string> before = names();
  Request request = request_;
  request.models[0].name = "label";
  EXPECT_OK(Score(*Connect(daemon_->address()), request, inputs_));
  EXPECT_EQ(names(), before);
}

VMAFD_ON_THE_CPU(AccessTest);

}  // namespace
}  // namespace vmafd::test
