"""Measure a chat model's calls a second with 32 concurrent requests, and with one.

The server is a mock on this machine, which takes 100 ms and answers at random.
"""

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

ANSWER_SECONDS = 0.1


async def answer_at_random(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Answer each HTTP request on one connection with one of the prompt's numbered choices."""
    while await reader.read(1):  # This is empty once the client has closed the connection.
        headers = await reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"(?i)content-length: (\d+)", headers)[1])
        request = json.loads(await reader.readexactly(length))
        prompt = request["messages"][-1]["content"]
        choices = re.findall(r"(?m)^  (\d+): ", prompt)
        number = random.Random(prompt).choice(choices)
        body = json.dumps({"choices": [{"message": {"content": f"Answer: {number}"}}]})
        await asyncio.sleep(ANSWER_SECONDS)
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\n\r\n{body}".encode())


def serve(listener: socket.socket) -> None:
    async def forever() -> None:
        server = await asyncio.start_server(answer_at_random, sock=listener)
        await server.serve_forever()

    asyncio.run(forever())


def rates(game: str, in_flight: int, games: int, **options: int) -> tuple[float, float]:
    """Return the calls a game and the calls a second, over a whole stored match."""
    with tempfile.TemporaryDirectory() as folder:
        agent = f"chat:mock:in_flight={in_flight}"
        started = time.monotonic()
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
    calls, serial_rate = rates(arguments.game, 1, 4)
    print("| Games | In flight | Calls a game | Calls a second | Ratio |\n|---|---|---|---|---|")
    print(f"| 4 | 1 | {calls:.0f} | {serial_rate:.1f} | 1 |", flush=True)
    for games in arguments.games:
        calls, rate = rates(arguments.game, 32, games)
        speedup = rate / serial_rate
        print(f"| {games:,} | 32 | {calls:.0f} | {rate:.0f} | {speedup:.1f} |", flush=True)
