# One process makes tensors, and hands them to another through torch.multiprocessing, which orders the two by
# an interprocess event. That event covers no work that is queued after the hand-over.
#
# imports torch
# variant handed_over correct
#   forbid unsynchronized-kernel
# variant changed_afterwards
#   expect warning unsynchronized-kernel/process-race @change @use
from multiprocessing.connection import Connection

import torch
from torch import multiprocessing

from support import STALL_CYCLES, run_variant

BATCHES = 4
COUNT = 4096


def consume(producer: Connection) -> None:
    for _ in range(BATCHES):
        batch = producer.recv()
        producer.recv()
        doubled = batch * 2  # @use
        total = doubled.sum().item()
        del batch
        producer.send(total)


def produce(*, changes_afterwards: bool) -> bool:
    context = multiprocessing.get_context("spawn")
    consumer, far_end = context.Pipe()
    process = context.Process(target=consume, args=(far_end,))
    process.start()
    totals = []
    scratch = torch.zeros(COUNT, device="cuda").add_(1)
    for number in range(BATCHES):
        torch.cuda._sleep(STALL_CYCLES)
        batch = torch.full((COUNT,), float(number), device="cuda")
        consumer.send(batch)
        torch.cuda._sleep(STALL_CYCLES)
        # Both lie in the allocation that the consumer has opened.
        (batch if changes_afterwards else scratch).add_(1)  # @change
        consumer.send(None)
        totals.append(consumer.recv())
    process.join()
    return totals == [2 * COUNT * number for number in range(BATCHES)]


if __name__ == "__main__":
    run_variant(
        {
            "handed_over": lambda: produce(changes_afterwards=False),
            "changed_afterwards": lambda: produce(changes_afterwards=True),
        }
    )
