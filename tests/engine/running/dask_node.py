"""One process of a test cluster: `python dask_node.py FILE` for a scheduler, which writes its
address to FILE, and `python dask_node.py FILE worker` for a worker.

Dask finds its own address by pointing a UDP socket at a public host whenever it listens on all
interfaces, and a worker always points one at the scheduler's host. So every listener is given
127.0.0.1, the worker is told its address, and an audit hook ends the process before it could
bind or connect anywhere else.
"""

import asyncio
import os
import sys

LOOPBACK = "127.0.0.1"


def stay_on_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] != LOOPBACK:
            print(f"refused {event} for {address}", flush=True)
            os._exit(3)


async def serve(file, role="scheduler"):
    import distributed

    distributed.worker.get_ip = lambda *arguments: LOOPBACK
    options = {"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    if role == "scheduler":
        node = distributed.Scheduler(port=0, allowed_failures=1, scheduler_file=file, **options)
    else:
        node = distributed.Worker(scheduler_file=file, nthreads=1, local_directory=".", **options)
    async with node:
        await node.finished()


if __name__ == "__main__":
    sys.addaudithook(stay_on_loopback)
    asyncio.run(serve(*sys.argv[1:]))
