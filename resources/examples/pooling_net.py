"""A network that PyTorch's ONNX exporter gets wrong. Running this file writes pooling_net.pt2 and pooling_net.onnx."""

from pathlib import Path

import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, padding=1)
        self.norm = nn.BatchNorm2d(channels)
        self.pool = nn.AvgPool2d(3, stride=2, padding=1, divisor_override=4)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.norm(self.conv(x)).relu()
        return self.pool(x)


class PoolingNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, padding=1)
        self.block = Block(8)
        self.head = nn.Linear(8, 5)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.block(self.stem(image).relu())
        return self.head(features.mean((2, 3)))


def export(folder: Path) -> None:
    torch.manual_seed(0)
    program = torch.export.export(PoolingNet().eval(), (torch.randn(1, 3, 16, 16),))
    # Paths become relative, so that the files find this source wherever they are copied together.
    for node in program.graph.nodes:
        if stack := node.meta.get("stack_trace"):
            for prefix in (folder, Path(torch.__file__).parents[1]):
                stack = stack.replace(f"{prefix}/", "")
            node.meta["stack_trace"] = stack
    torch.export.save(program, folder / "pooling_net.pt2")
    torch.onnx.export(program, f=folder / "pooling_net.onnx", external_data=False, verbose=False)


if __name__ == "__main__":
    export(Path(__file__).absolute().parent)
