"""The processes of one training run: several under `torchrun`, otherwise one."""

import os
from datetime import timedelta

import torch
from torch import Tensor, distributed


class Cluster:
    def __init__(self) -> None:
        self.rank, self.size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        self.device = torch.device("cpu")
        if torch.cuda.is_available():
            self.device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
            torch.cuda.set_device(self.device)
        if self.size > 1:
            # A process may wait as long as another takes to label its share.
            distributed.init_process_group(
                "nccl" if self.device.type == "cuda" else "gloo", timeout=timedelta(days=1)
            )

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def wait_for_all(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def add_up(self, counts: list[int]) -> list[int]:
        """Each count's total over all the processes."""
        totals = torch.tensor(counts, device=self.device)
        if self.size > 1:
            distributed.all_reduce(totals)
        return totals.tolist()

    def average(self, tensors: list[Tensor]) -> None:
        """In place."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.size
            distributed.all_reduce(flat)
            for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(part.view(tensor.shape))

    def close(self) -> None:
        if self.size > 1:
            distributed.destroy_process_group()
