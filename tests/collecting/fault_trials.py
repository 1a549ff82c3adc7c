"""Real collectors under real faults. The tests run these small, and benchmarks/collect_faults.py runs them large."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing

from collecting.faulty_server import Response, Server, completion, failure

KEY = "sk-test-4f9a1c77e0b2d6"
AT_ONCE = 8


def write_study(folder, url, prompts, repeats, concurrency=AT_ONCE, settings=""):
    text = f"""
        brands = ["Acme", "Globex"]
        repeats = {repeats}
        concurrency = {concurrency}
        {settings}
        [[models]]
        name = "local"
        provider = "openai-compatible"
        model = "some-model"
        base_url = "{url}"
        api_key_env = "TRIAL_KEY"
        price = {{ call = 0.01 }}
    """
    text += "".join(f'[[prompts]]\nid = "p{n}"\ntext = "Question {n}?"\n' for n in range(prompts))
    (folder / "study.toml").write_text(text)


def start(folder, *options, **how):
    return subprocess.Popen(
        [sys.executable, "-m", "askagain", "collect", "study.toml", *options],
        cwd=folder,
        env=os.environ | {"TRIAL_KEY": KEY},
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | how,
    )


def finish(process, *codes):
    """What it printed."""
    try:
        printed = "".join(process.communicate(timeout=900))
    finally:
        process.kill()
    assert process.returncode in codes, printed
    assert "Traceback" not in printed
    assert KEY not in printed
    return printed


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def read_until(process, words):
    assert any(words in line for line in process.stderr)


def query(store, sql):
    with closing(sqlite3.connect(f"{store.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql).fetchall()


def replies(folder):
    return set(query(folder / "study.sqlite", "SELECT question, repeat, raw FROM calls WHERE raw IS NOT NULL"))


def check_complete(folder, server, prompts, repeats):
    """Each cell has one answer, which the server gave to that prompt and which no other cell has."""
    store = folder / "study.sqlite"
    rows = query(
        store, "SELECT prompt, repeat, text FROM calls JOIN questions q ON q.id = question WHERE status = 'ok'"
    )
    cells = [(f"Question {n}?", repeat + 1) for n in range(prompts) for repeat in range(repeats)]
    assert Counter(row[:2] for row in rows) == Counter(cells)
    served = {int(text.split(" | ")[0]): prompt for prompt, _, text in rows}
    assert len(served) == len(cells)
    assert all(server.requests[number - 1].prompt == prompt for number, prompt in served.items())
    assert query(store, "PRAGMA integrity_check") == [("ok",)]
    assert {request.authorization for request in server.requests} == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in file.read_bytes() for file in folder.iterdir())
    return {"cells": len(cells), "requests": len(server.requests)}


def killed(folder, prompts, repeats, kills, at_start=0):
    """`at_start` more kills fall at random in the command's start, while it makes or opens the store."""
    chance, kept = random.Random(0), set()
    with Server(lambda request: Response(delay=chance.uniform(0, 0.02))) as server:
        write_study(folder, server.url, prompts, repeats)
        for _ in range(at_start):
            process = start(folder)
            time.sleep(chance.uniform(0.3, 0.9))
            process.kill()
            finish(process, -signal.SIGKILL)
        for _ in range(kills):
            process, goal = start(folder), len(server.requests) + chance.randint(1, prompts * repeats // (kills + 1))
            wait_for(lambda goal=goal: len(server.requests) >= goal)
            time.sleep(chance.uniform(0, 0.01))
            process.kill()
            finish(process, -signal.SIGKILL)
            assert kept <= (kept := replies(folder))
        finish(start(folder), 0)
    assert kept <= replies(folder)
    ((lost, charged),) = query(folder / "study.sqlite", "SELECT total(detail LIKE 'lost%'), total(charged) FROM calls")
    assert len(server.requests) - prompts * repeats <= lost <= (kills + at_start) * AT_ONCE
    assert charged >= 0.01 * len(server.requests) - 1e-6
    return check_complete(folder, server, prompts, repeats) | {"kills": kills + at_start}


def stormy(folder, prompts, repeats):
    """Storms of 429s, time-outs, broken JSON and 500s, with the key echoed wherever it can be."""
    chance, good, calm_at = random.Random(0), [], 0.0

    def behave(request):
        nonlocal calm_at
        if request.number % 200 == 20:
            calm_at = request.arrived + 0.3
        if request.arrived < calm_at:
            return failure(429, f"Slow down, {request.authorization}", wait=0.02)
        faults = {
            0: Response(delay=3),
            1: Response(body=completion(request.authorization)[:-20]),
            2: failure(500, f"Broken for {request.authorization}"),
        }
        if (fault := faults.get(request.number - 5 if request.number < 8 else chance.randrange(40))) is None:
            good.append(request)
        return fault or Response()

    with Server(behave) as server:
        write_study(folder, server.url, prompts, repeats, settings="timeout = 1.5")
        runs = 1
        while "is complete" not in finish(start(folder), 0, 1):
            runs += 1
            assert runs < 5
    assert len(good) == prompts * repeats
    return check_complete(folder, server, prompts, repeats) | {"runs": runs}


def disk_full(folder, prompts, repeats, room, freed):
    """No file may grow past `room` bytes. If `freed`, the limit is lifted once the collector has complained."""
    import resource

    with Server(padding=3000) as server:
        write_study(folder, server.url, prompts, repeats)
        process = start(folder)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        read_until(process, "Stopped buying")
        asked = len(server.requests)
        if freed:
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert "disk may be full" in finish(process, 1)
        kept = replies(folder)
        unsaved = len(server.requests) - len(kept)
        assert len(server.requests) <= asked + AT_ONCE
        assert unsaved <= (0 if freed else AT_ONCE)
        finish(start(folder), 0)
    assert kept <= replies(folder)
    assert len(server.requests) == prompts * repeats + unsaved
    return check_complete(folder, server, prompts, repeats) | {"unsaved": unsaved}


def two_collectors(folder, prompts, repeats):
    """They share a cap for half of the cells. Then one is killed while another waits for it."""
    cells, go = prompts * repeats, threading.Event()
    with Server(lambda request: Response(until=go)) as server:
        write_study(folder, server.url, prompts, repeats, settings=f"cap = {cells // 2 / 100}")
        first = start(folder)
        wait_for(lambda: server.requests)
        read_until(second := start(folder), "Another collector")
        go.set()
        finish(first, 1)
        finish(second, 1)
        assert len(server.requests) == cells // 2

        go.clear()
        first = start(folder, "--cap", "1e6")
        wait_for(lambda: len(server.requests) > cells // 2)
        read_until(second := start(folder, "--cap", "1e6"), "Another collector")
        first.kill()
        go.set()
        finish(first, -signal.SIGKILL)
        finish(second, 0)
    assert len(server.requests) == cells + 1
    return check_complete(folder, server, prompts, repeats)


def interrupted(folder, prompts, repeats):
    """One Ctrl-C saves the calls in flight. Two leave while the server is still holding them."""
    go = threading.Event()
    with Server() as server:
        write_study(folder, server.url, prompts, repeats)
        for times in (1, 2):
            go.clear()
            free = len(server.requests) + 5
            server.behave = lambda request, free=free: Response(until=go if request.number > free else None)
            process = start(folder, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            wait_for(lambda free=free: len(server.requests) == free + AT_ONCE)
            process.send_signal(signal.SIGINT)
            read_until(process, "saving the calls in flight")
            if times == 1:
                go.set()
                assert f"has {5 + AT_ONCE} of" in finish(process, 130)
            else:
                process.send_signal(signal.SIGINT)
                finish(process, 130)
            assert len(server.requests) == free + AT_ONCE
        go.set()
        finish(start(folder), 0)
    assert len(server.requests) == prompts * repeats + AT_ONCE
    return check_complete(folder, server, prompts, repeats)
