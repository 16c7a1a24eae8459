"""Calls a second with 32 requests in flight and with one, against a mock that takes 100 ms."""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import re
import socket
import tempfile
import time

import twelve

SECONDS = 0.1


async def answer_at_random(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while await reader.read(1):
        length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        prompt = json.loads(await reader.readexactly(int(length[1])))["messages"][-1]["content"]
        number = random.Random(prompt).choice(re.findall(r"(?m)^  (\d+): ", prompt))
        body = json.dumps({"choices": [{"message": {"content": f"Answer: {number}"}}]})
        await asyncio.sleep(SECONDS)
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\n\r\n{body}".encode())


def serve(listener: socket.socket) -> None:
    async def forever() -> None:
        await (await asyncio.start_server(answer_at_random, sock=listener)).serve_forever()

    asyncio.run(forever())


def rates(game: str, in_flight: int, games: int, **options: int) -> tuple[float, float]:
    """Calls a game, and calls a second over a whole stored match."""
    with tempfile.TemporaryDirectory() as folder:
        agent, started = f"chat:mock:in_flight={in_flight}", time.monotonic()
        match = twelve.evaluate(game, agent, "greedy", games=games, folder=folder, **options)
        calls = match.counts[0]["calls"]
        return calls / match.games, calls / (time.monotonic() - started)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="brothers")
    parser.add_argument("--games", type=int, nargs="+", default=[64, 128, 400])
    arguments = parser.parse_args()
    listener = socket.create_server(("127.0.0.1", 0))
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    multiprocessing.get_context("spawn").Process(target=serve, args=[listener], daemon=True).start()
    rates(arguments.game, 32, 4, max_turns=4)  # loads the code
    calls, alone = rates(arguments.game, 1, 4)
    print("| Games | In flight | Calls a game | Calls a second | Ratio |\n|---|---|---|---|---|")
    print(f"| 4 | 1 | {calls:.0f} | {alone:.1f} | 1 |", flush=True)
    for games in arguments.games:
        calls, together = rates(arguments.game, 32, games)
        print(
            f"| {games:,} | 32 | {calls:.0f} | {together:.0f} | {together / alone:.1f} |",
            flush=True,
        )
