# Pinned tensors under the guards on copies: two mistakes, and a data loader that makes neither.
#
# imports torch
# environment CUDATRACE_GUARDS=copies
# variant loader correct same-output
# variant download_read_at_once
#   expect error host-access/host-read @read_download @download
# variant staging_refilled
#   expect error host-access/host-write @refill @upload
import torch
from torch.utils.data import DataLoader, TensorDataset

from support import STALL_CYCLES, print_checksum, run_variant

ROWS, WIDTH = 2048, 300


def loader() -> bool:
    samples = TensorDataset(torch.ones(ROWS, WIDTH), torch.arange(ROWS))
    copying, computing = torch.cuda.Stream(), torch.cuda.current_stream()
    downloads = []
    for batch in DataLoader(samples, batch_size=32, num_workers=2, pin_memory=True):
        with torch.cuda.stream(copying):
            values, labels = (each.to("cuda", non_blocking=True) for each in batch)
        computing.wait_stream(copying)
        values.record_stream(computing)
        labels.record_stream(computing)
        downloads.append((values.sum(1) + labels).to("cpu", non_blocking=True))
    computing.synchronize()
    total = float(torch.cat(downloads).sum())
    print_checksum(total)
    return total == ROWS * WIDTH + sum(range(ROWS))


def download_read_at_once() -> bool:
    ones = torch.ones(ROWS, device="cuda")
    for stall in (0, STALL_CYCLES):  # The first round allocates, which can wait for the GPU.
        torch.cuda.synchronize()
        torch.cuda._sleep(stall)
        ones.mul_(2)
        downloaded = ones.to("cpu", non_blocking=True)  # @download
        if not stall:
            del downloaded
    return float(downloaded.sum()) == 4 * ROWS  # @read_download


def staging_refilled() -> bool:
    staging, target = torch.ones(ROWS).pin_memory(), torch.empty(ROWS, device="cuda")
    torch.cuda._sleep(STALL_CYCLES)
    target.copy_(staging, non_blocking=True)  # @upload
    staging.zero_()  # @refill
    return float(target.sum()) == ROWS


if __name__ == "__main__":
    run_variant(
        {
            "loader": loader,
            "download_read_at_once": download_read_at_once,
            "staging_refilled": staging_refilled,
        }
    )
