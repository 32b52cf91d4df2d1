"""The request loop, and the registry of built-in adapters."""

import io
import json
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest

from ssaref import InputError, adapters
from ssaref.protocol.messages import HelloReply, SamplesReply, UnsupportedError
from ssaref.protocol.serving import LONGEST_WARNING, MOST_WARNINGS, serve
from tests.adapters.talking import adapter, ask

HELLO = b'{"op": "hello", "protocol": 1}\n'


def served(answer, lines=HELLO):
    sink = io.BytesIO()
    serve(answer, io.BytesIO(lines), sink)
    return list(map(json.loads, sink.getvalue().splitlines()))


@pytest.mark.parametrize(
    ("raised", "reply"),
    [
        (UnsupportedError("too wide"), {"unsupported": "too wide"}),
        (ValueError("no"), {"error": "ValueError: no"}),
        (SystemExit(3), {"error": "SystemExit: 3"}),
        (ValueError("\udcff"), {"error": "ValueError: ?"}),
    ],
)
def test_an_exception_is_a_reply_and_the_loop_goes_on(raised, reply):
    def answer(_):
        raise raised

    assert served(answer, HELLO * 2) == [reply, reply]


def test_a_malformed_request_gets_an_error():
    first, second = served(lambda _: HelloReply([]), b'{"op": "samples"}\n\n' + HELLO)
    assert "model" in first["error"]
    assert second == {"modes": []}


def test_numpy_values_are_sent_in_full():
    rows = [np.array([[2**52 + 1]]), [[np.float64(0.1)]]]
    assert served(lambda _: SamplesReply(rows)) == [{"samples": [[[2**52 + 1]], [[0.1]]]}]


def test_a_result_that_is_not_json_is_an_error():
    assert "object" in served(lambda _: SamplesReply([object()]))[0]["error"]


@pytest.mark.filterwarnings("default")
def test_all_that_is_printed_goes_to_that_reply_alone(capfd):
    calls = iter(range(2))

    def answer(_):
        if next(calls) == 0:
            warnings.warn("warned", stacklevel=1)
            print("printed")
            os.write(1, b"written\n")
            subprocess.run([sys.executable, "-c", "import os; os.write(2, b'child\\n')"])
        return HelloReply([])

    first, second = served(answer, HELLO * 2)
    assert set(first["warnings"]) == {"UserWarning: warned", "printed", "written", "child"}
    assert "warnings" not in second
    print("afterwards")
    assert capfd.readouterr() == ("afterwards\n", "")


def test_a_flood_is_cut_short():
    def answer(_):
        for number in range(10_000):
            print(number, "x" * 1000)
        return HelloReply([])

    kept = served(answer)[0]["warnings"]
    assert len(kept) == MOST_WARNINGS
    assert max(map(len, kept)) == LONGEST_WARNING


def test_a_simulator_can_neither_read_requests_nor_write_replies():
    program = """if True:
        import os
        from ssaref.protocol.messages import HelloReply
        from ssaref.protocol.serving import serve
        serve(lambda _: HelloReply([], f"{os.write(1, b'{}')} {os.read(0, 1)}"))
    """
    padded = {"op": "hello", "padding": "x" * 100_000}
    reply = {"modes": [], "name": "2 b''", "warnings": ["{}"]}
    assert ask([sys.executable, "-c", program], padded, padded) == [reply, reply]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'roadruner'.*roadrunner"):
        adapters.command("roadruner")


def test_a_missing_simulator_gets_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "basico", None)
    with pytest.raises(InputError, match=r'pip install "\.\[copasi\]"'):
        adapters.command("copasi")


def test_a_missing_compiler_is_named(monkeypatch, tmp_path):
    adapter("gillespy2-cpp")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"g\+\+"):
        adapters.command("gillespy2-cpp")
