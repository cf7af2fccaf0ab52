"""Predictions against closed forms, on each kind of network."""

import pytest
from replays import (
    BANDWIDTH,
    FLAT,
    LATENCY,
    close,
    collective,
    needs_replay,
    ping_pong,
    predict,
    refusal,
    replay,
    shift,
    trace,
    transfer,
)

pytestmark = needs_replay

LINKS = "latency=2us,bandwidth=1GB/s"
MB = 1_000_000
PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="site" routing="Full">
  <host id="n1" speed="1Gf"/><host id="n2" speed="5Gf"/><host id="n10" speed="1Gf"/>
  <link id="fast" bandwidth="1GBps" latency="2us"/><link id="slow" bandwidth="1GBps" latency="9us"/>
  <route src="n1" dst="n2"><link_ctn id="fast"/></route>
  <route src="n1" dst="n10"><link_ctn id="slow"/></route>
</zone></platform>
"""


@pytest.mark.parametrize("size", [0, 8, 4096, 65536, 65537, MB, 3000 * MB])
def test_ping_pong(work, size):
    assert predict(work, trace(work, 2, ping_pong(size))) == close(20 * transfer(size))


@pytest.mark.parametrize("size", [64, MB])
def test_rings(work, size):
    send, receive = f"MPI_Send 9 send +1 bytes={size}", f"MPI_Recv 9 recv -1 bytes={size}"
    token = trace(work, 12, f"on 0; {send}; {receive}; on 1-11; {receive}; {send}", "token")
    assert predict(work, token) == close(12 * transfer(size))
    together = trace(work, 12, f"repeat 5; work 3000; {shift(size)}; end")
    assert predict(work, together) == close(5 * (3e-6 + transfer(size)))


def test_a_long_run_keeps_its_precision(work):
    name = trace(work, 2, f"work {10**14}; enter late; {ping_pong(1000, 100)}; on all; leave")
    late = replay(work, name)["jobs"][0]["regions"][0]
    assert late["predicted"] == close(199.5 * transfer(1000))


@pytest.mark.parametrize(
    ("setting", "small", "large"),
    [
        ("overhead=1us", 2e-6, 1e-6),
        ("nic_delay=400ns", 4e-7, 4e-7),
        ("rendezvous_delay=50us", 0, 5e-5),
        ("copy=1ns", 2 * 8192e-9, 0),
        ("range(from=8193,delay=3us,efficiency=0.5,send=1us)", 0, 4e-6 + 8193e-9),
        ("latency_factor=3", 4e-6, 4e-6),
    ],
)
def test_delays_on_each_side_of_the_eager_limit(work, setting, small, large):
    for size, extra in ((8192, small), (8193, large)):
        name = trace(work, 2, ping_pong(size), f"t{size}")
        seconds = predict(work, name, network=f"{FLAT},eager_limit=8KiB,{setting}")
        assert seconds == close(20 * (transfer(size) + extra))


def test_a_lingering_sender_slows_exchanges_but_not_ping_pongs(work):
    network = f"{FLAT},range(linger=3us)"
    volley = trace(work, 2, ping_pong(100, 100), "volley")
    assert predict(work, volley, network=network) == close(200 * transfer(100))
    assert predict(work, trace(work, 2, shift(100)), network=network) == close(3e-6)
    sums = trace(work, 4, collective("allreduce", 4, 100), "sums")
    assert predict(work, sums, network=network) == close(2 * 3e-6)


def test_delays_need_no_latency(work):
    network = "flat(latency=0,bandwidth=1GB/s,eager_limit=0,rendezvous_delay=5us)"
    assert predict(work, trace(work, 2, ping_pong(1000)), network=network) == close(20 * 6e-6)


@pytest.mark.parametrize(
    ("call", "size", "waits"),
    [("Send", 65536, False), ("Send", 65537, True), ("Ssend", 8, True), ("Bsend", MB, False)],
)
def test_which_sends_wait_for_a_late_receiver(work, call, size, waits):
    body = (
        f"on 0; MPI_{call} 9 send 1 bytes={size}; work 50000000;"
        f"on 1; work 10000000; MPI_Recv 9 recv 0 bytes={size}"
    )
    assert predict(work, trace(work, 2, body)) == close(0.05 + waits * (0.01 + transfer(size)))


@pytest.mark.parametrize("other", [8, MB])
def test_an_eager_message_travels_before_its_receive(work, other):
    """With no large message anywhere, the simulation takes a quicker way."""
    body = "on 0; MPI_Send 9 send 1 bytes=50000; on 1; work 9000000; MPI_Recv 9 recv 0 bytes=50000;"
    assert predict(work, trace(work, 4, body + ping_pong(other, 1, 2, 3))) == pytest.approx(9e-3)


def test_a_freed_send_is_not_waited_for(work):
    body = "MPI_Issend 9 isend +1 bytes=1000 req=1; MPI_Request_free 9 sent req=1;"
    body += "MPI_Recv 9 recv -1 bytes=1000"
    assert predict(work, trace(work, 2, body)) == close(transfer(1000))


def test_nonblocking_messages_overlap_computation(work):
    body = (
        f"MPI_Irecv 9 irecv req=1; MPI_Isend 9 isend +1 bytes={MB} req=2; work 600000;"
        f"MPI_Waitall 9 received -1 bytes={MB} req=1 sent req=2"
    )
    name = trace(work, 4, body)
    assert predict(work, name) == close(transfer(MB))
    assert predict(work, name, network=f"{FLAT},duplex=1GB/s") == close(transfer(2 * MB))


def test_senders_share_the_receivers_link(work):
    posts = ";".join(f"MPI_Irecv 9 irecv req={rank}" for rank in range(1, 5))
    waits = " ".join(f"received {rank} bytes={MB} req={rank}" for rank in range(1, 5))
    sends = f"on 1-4; MPI_Send 9 send 0 bytes={MB}"
    name = trace(work, 5, f"on 0; {posts}; MPI_Waitall 9 {waits}; {sends}")
    assert predict(work, name) == close(transfer(4 * MB))


@pytest.mark.parametrize(
    ("network", "peer", "latencies"),
    [
        ("fattree(switch_nodes=4)", 3, 1),
        ("fattree(switch_nodes=4)", 4, 2),
        ("fattree(switch_nodes=2,levels=3)", 15, 3),
        ("torus(shape=4x4)", 1, 1),
        ("torus(shape=4x4)", 10, 4),
        ("torus(dimensions=1)", 13, 3),
        ("dragonfly(routers=4,switch_nodes=2)", 1, 1),
        ("dragonfly(routers=4,switch_nodes=2)", 2, 1.5),
        ("dragonfly(routers=4,switch_nodes=2)", 14, 2.5),
    ],
)
def test_latency_grows_with_the_route(work, network, peer, latencies):
    name = trace(work, 16, ping_pong(10000, second=peer))
    expected = 20 * (latencies * LATENCY + 10000 / BANDWIDTH)
    assert predict(work, name, network=f"{network},{LINKS}") == close(expected)


@pytest.mark.parametrize("taper", [1, 2, 4])
def test_taper_divides_the_bandwidth_between_switches(work, taper):
    name = trace(work, 16, shift(10 * MB, 4))
    assert predict(work, name, network=f"fattree({LINKS},taper={taper})") == close(taper * 0.01)


@pytest.mark.parametrize("ranks", [1, 2, 7, 30, 67])
def test_every_network_is_sized_to_the_trace(work, ranks):
    name = trace(work, ranks, ";".join(shift(1000, step) for step in range(1, ranks + 1)))
    for network in ("fattree(taper=3)", "fattree(levels=3)", "dragonfly", "torus"):
        result = replay(work, name, network=network)
        assert ranks == result["nodes_used"] <= result["nodes"] <= 2 * ranks + 4
        assert result["predicted"] >= (ranks - 1) * 1e-6


def test_ranks_of_one_node(work):
    name = trace(work, 4, ping_pong(1000))
    network = f"{FLAT},node_latency=100ns,node_bandwidth=10GB/s"
    shared = predict(work, name, "--ranks-per-node=2", network=network)
    assert shared == pytest.approx(20 * 200e-9, rel=0.01)
    assert predict(work, name, "--ranks-per-node=4294967294", network=network) == shared
    apart = predict(work, name, "--ranks-per-node=2", "--mapping=round-robin", network=network)
    assert apart == close(20 * transfer(1000))


def test_a_platform_file(work):
    (work / "my site.xml").write_text(PLATFORM)
    (work / "site").write_text(PLATFORM, newline="\r\n")
    (work / "far").write_text("n1\nn10\n")
    name, message = trace(work, 2, "work 1000;" + ping_pong(1000)), transfer(1016)
    assert predict(work, name, network="my site.xml") == close(1e-6 + 20 * message)
    assert predict(work, name, network="site,nic_delay=1us") == close(21e-6 + 20 * message)
    assert predict(work, name, "--mapping=far", network="site") == close(141e-6 + 20 * message)


def test_a_platform_as_an_editor_saves_it(work):
    """It names a file beside itself, which halves the bandwidth."""
    (work / "site").mkdir()
    (work / "site/half").write_text("0 5e8\n")
    platform = PLATFORM.replace('id="fast" bandwidth', 'id="fast" bandwidth_file="half" bandwidth')
    name = trace(work, 2, "work 1000;" + ping_pong(1000))
    for path in ("site/p.xml", "site/p"):
        (work / path).write_text("\ufeff" + platform, newline="\r\n")
        assert predict(work, name, network=path) == close(1e-6 + 20 * transfer(2 * 1016))

    (work / "wide.xml").write_text(PLATFORM, encoding="utf-16")
    assert "UTF-16" in refusal(work, name, "--network=wide.xml", status=1)


@pytest.mark.parametrize(
    ("ranks", "content", "words"),
    [
        (4, PLATFORM, "the platform has 3 hosts, and 4 are needed"),
        (3, PLATFORM, "n10"),
        (2, PLATFORM[:200], "SimGrid cannot use the platform p.xml: "),
        (2, PLATFORM.replace("1GBps", "fast"), "SimGrid cannot use the platform p.xml: "),
        (2, "", "SimGrid cannot use the platform p.xml: "),
    ],
)
def test_an_impossible_platform_file(work, ranks, content, words):
    (work / "p.xml").write_text(content)
    assert words in refusal(work, trace(work, ranks, shift(8)), "--network=p.xml", status=1)


@pytest.mark.parametrize(
    ("network", "status", "words"),
    [
        ("torus(shape=2x2)", 1, "a torus of 2x2 has 4 nodes, and 9 are needed"),
        ("torus(shape=9999x9999)", 1, "the limit is 131072"),
        ("dragonfly(routers=2,switch_nodes=2)", 1, "holds at most 8 nodes, and 9 are needed"),
        ("flat(nodes=3)", 1, "nodes=3, and 9 are needed"),
        ("fatree", 2, "'fatree' is not a file or a network (ideal, flat, fattree"),
        ("nodes=3", 1, "nodes=3, and 9 are needed"),
        ("flat(taper=2)", 2, "'taper' is not a setting of this network"),
        ("flat(latency=1)", 2, "latency needs a time with its unit"),
        ("flat(bandwidth=25gb/s)", 2, "25GB/s in bytes or 200Gb/s in bits"),
        ("flat(bandwidth=0)", 2, "bandwidth must be at least 1B/s"),
        ("flat(latency=1us", 2, "never closed"),
        ("", 2, "names no network"),
        (".", 2, "cannot read ."),
    ],
)
def test_an_impossible_network(work, network, status, words):
    assert words in refusal(work, trace(work, 9, shift(8)), f"--network={network}", status=status)


def test_a_model_as_an_editor_saves_it(work):
    model = "\ufeff# Ours (maybe)\n\nFlat(\n Latency = 2US , # quoted\n bandwidth=8Gb/s,\n)\n"
    (work / "next.net").write_text(model, newline="\r\n")
    name = trace(work, 2, ping_pong(1000))
    assert predict(work, name, network="next.net") == close(20 * transfer(1000))
    assert predict(work, name, network="next.net(latency=5us)") == close(20 * 6e-6)
