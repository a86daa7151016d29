"""Label fresh random pairs with their geodesic distances, in the workers of a `DataLoader`."""

import torch
from torch.utils.data import DataLoader, Dataset

import graphwalks
from graphwalks.shapes.generated import sample_shape


class LabelledPairs(Dataset):
    """Each item is a whole batch, since one call for many pairs is far quicker than many calls."""

    def __init__(self, surface: graphwalks.Surface, batches: int, batch_size: int) -> None:
        self.surface, self.batches, self.batch_size = surface, batches, batch_size
        surface.prepare(method="estimate")  # forked workers share the tables; spawned ones build their own

    def __len__(self) -> int:
        return self.batches

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        pairs = torch.randint(len(self.surface.vertices), (self.batch_size, 2))
        return pairs, self.surface.pair_distances(pairs, method="estimate").float()


if __name__ == "__main__":
    hand = graphwalks.Surface(*sample_shape(), engine=graphwalks.Engine("cpu", threads=1))
    loader = DataLoader(LabelledPairs(hand, batches=8, batch_size=20_000), batch_size=None, num_workers=2)
    for pairs, labels in loader:
        searched = torch.tensor(hand.pair_distances(pairs[:100], method="search"))
        error = (labels[:100] - searched).abs().sum() / searched.sum()
        print(f"{len(labels)} labels with a mean of {labels.mean():.2f} cm, {error:.3%} off a search's")
        assert error < 0.002
