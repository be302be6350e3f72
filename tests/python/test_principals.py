"""Several teams on one daemon."""

import contextlib
import hashlib
import json
import subprocess

import pytest

import vmafd
from support import BIN, VMAFC, eventually, fetch, make_identity, run

FORMAT = vmafd.Format(160, 90)


def principal(name, **fields):
    token_hash = hashlib.sha256(f"token-of-{name}".encode()).hexdigest()
    return {"name": name, "token_sha256": [token_hash], **fields}


@pytest.fixture
def start(made_up_model, start_daemon, tmp_path):
    """Gives a daemon that takes the tokens of a, b, root and a stranger."""

    def start(*principals, flags=(), **more):
        for name in ("a", "b", "root", "stranger"):
            (tmp_path / name).write_text(f"token-of-{name}\n")
        (tmp_path / "tokens").write_text(
            "".join(f"token-of-{n}\n" for n in ("a", "b", "root", "stranger"))
        )
        text = json.dumps({"principals": principals, **more}, indent=1).replace("\n", "\r\n")
        (tmp_path / "principals").write_text("\ufeff// As an editor saves it.\r\n" + text)
        files = [f"--token_file={tmp_path}/tokens", f"--principals_file={tmp_path}/principals"]
        return start_daemon(*files, *flags)

    return start


@pytest.fixture
def client_of():
    with contextlib.ExitStack() as clients:
        yield lambda daemon, name: clients.enter_context(
            vmafd.Client(daemon.address, token=f"token-of-{name}", retry_seconds=0)
        )


def test_each_limit_binds_its_principal_alone(start, client_of, tmp_path):
    daemon = start(
        principal("a", max_sessions=2, pinned_mib=20), principal("b"), others={"max_live_load": 0}
    )
    a, b, stranger = (client_of(daemon, name) for name in ("a", "b", "stranger"))
    with pytest.raises(vmafd.BusyError, match=r"principal.*pinned memory") as never:
        a.open(vmafd.Format(1920, 1080))
    assert never.value.retry_after is None
    with pytest.raises(vmafd.BusyError, match=r"principal.*live load"):
        stranger.open(FORMAT, live_frame_rate=25)
    sessions = [a.open(FORMAT), a.open(FORMAT), b.open(FORMAT, live_frame_rate=25)]
    with pytest.raises(vmafd.BusyError, match=r"principal.*2 sessions") as not_now:
        a.open(FORMAT)
    assert not_now.value.retry_after > 0
    sessions += [b.open(FORMAT), b.open(FORMAT), stranger.open(FORMAT)]
    for name, count in {"a": 2, "b": 3, "other": 1}.items():
        assert daemon.sample(f'principal_sessions{{principal="{name}"}}') == count
    assert daemon.sample('principal_refusals_total{principal="a"}') == 2
    assert daemon.sample('principal_live_load_ratio{principal="b"}') > 0

    (tmp_path / "principals").write_text("{")
    eventually(lambda: daemon.sample('reload_failing{files="principals"}') == 1)
    with pytest.raises(vmafd.BusyError):
        a.open(FORMAT)
    (tmp_path / "principals").write_text(
        json.dumps({"principals": [principal("a", max_sessions=3)]})
    )
    eventually(lambda: daemon.sample('reload_failing{files="principals"}') == 0)
    sessions.append(a.open(FORMAT))


def test_usage_has_only_the_operators_names(start, client_of, pair):
    daemon = start(principal("a"))
    for name in ("a", "stranger"):
        with client_of(daemon, name).open(
            FORMAT, name="my own text", live_frame_rate=25
        ) as session:
            session.score(pair[0].frames, pair[1].frames)
            session.finish()
    for name in ("a", "other"):
        assert daemon.sample(f'principal_frames_total{{principal="{name}"}}') == 100
        assert daemon.sample(f'principal_device_seconds_total{{principal="{name}"}}') > 0
    page = fetch(f"http://{daemon.metrics}/metrics")
    assert "my own text" not in page
    assert "token-of" not in page + daemon.log.read_text()


def test_a_certificate_has_a_name_too(made_up_model, start_daemon, tmp_path):
    cert, key = make_identity(tmp_path, "encoder")
    (tmp_path / "principals").write_text(
        json.dumps({"principals": [{"name": "farm", "certificates": ["encoder"]}]})
    )
    tls = [f"--tls_cert={cert}", f"--tls_key={key}", f"--tls_client_ca={cert}"]
    daemon = start_daemon(*tls, f"--principals_file={tmp_path}/principals")
    with (
        vmafd.Client(daemon.address, tls=vmafd.Tls(cert, cert, key)) as client,
        client.open(FORMAT),
    ):
        assert [session.principal for session in client.sessions()] == ["farm"]


def test_one_lists_and_cancels_ones_own_and_an_administrator_all(
    start, client_of, spawn, pair, tmp_path
):
    daemon, other = (start(principal("a"), principal("root", administrator=True)) for _ in range(2))
    fleet = f"--server={daemon.address},{other.address}"

    def vmafc(name, *flags, status=0):
        return run(VMAFC, fleet, f"--token_file={tmp_path}/{name}", *flags, status=status)

    def listed(name):
        return {
            one["name"]: one for one in json.loads(vmafc(name, "--list_sessions", "--json").stdout)
        }

    flags = [fleet, f"--token_file={tmp_path}/a", "--name=episode 1", "--segment_frames=0"]
    job, told = spawn(VMAFC, "-r", pair[0].path, "-d-", *flags, stdin=subprocess.PIPE, bufsize=0)
    job.stdin.write(pair[1].path.read_bytes()[:200_000])
    b = client_of(daemon, "b")
    own = b.open(FORMAT, name="trailer")
    episode = eventually(lambda: [one for one in listed("a").values() if one["frames"] > 0])[0]
    assert (episode["name"], episode["principal"], episode["width"]) == ("episode 1", "a", 160)
    assert [list(listed(name)) for name in ("a", "b", "stranger")] == [
        ["episode 1"],
        ["trailer"],
        [],
    ]
    assert set(listed("root")) == {"episode 1", "trailer"}
    assert "episode 1" in vmafc("root", "--list_sessions").stdout

    assert "no session" in vmafc("b", "--cancel_session", episode["id"], status=255).stderr
    assert "NUMBER@ADDRESS" in vmafc("root", "--cancel_session=1", status=255).stderr
    vmafc("root", "--cancel_session", episode["id"])
    assert job.wait(30) == 255, "it must not go on with the other daemon"
    assert "cancelled by root" in told.read_text()

    b.cancel_session(b.sessions()[0].id)
    with pytest.raises(vmafd.AccessDeniedError, match="cancelled by its owner"):
        list(own)
    assert listed("root") == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"principals": [}', "line 1"),
        ('{"principal": []}', "no field 'principal'"),
        ('{"principals": [{"name": "a", "max_session": 1}]}', "no field 'max_session'"),
        ('{"principals": [{"name": "a", "weight": 0}]}', "weight must be a number from 0.01"),
        ('{"principals": [{"name": "a", "token_sha256": ["secret"]}]}', "64 hexadecimal"),
        ('{"principals": [{"name": "a"}, {"name": "a"}]}', "principal 2: the name 'a' is taken"),
        ('{"principals": [{"name": "other"}]}', "is taken"),
        ('{"principals": [{}]}', "a name starts with"),
        ('{"others": {"administrator": true}}', "others: there is no field"),
    ],
)
def test_a_bad_file_stops_the_start_and_is_explained(tmp_path, text, cause):
    (tmp_path / "principals").write_text(text)
    flags = [
        "--listen=127.0.0.1:0",
        "--metrics_listen=",
        f"--principals_file={tmp_path}/principals",
    ]
    assert cause in run(BIN / "server/vmafd", *flags, status=1).stderr
