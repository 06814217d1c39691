"""Losses on embeddings of shape (batch, parts, dimensions)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

SHARPNESS = 16.0  # Turns a cosine into a logit.


def triplet_loss(embeddings: Tensor, people: Tensor, margin: float) -> Tensor:
    """Equation 19: every triplet, Euclidean distance for each part, mean of the non-zero terms."""
    parts = embeddings.transpose(0, 1)
    squares = (parts * parts).sum(dim=2)
    distances = squares[:, :, None] + squares[:, None] - 2 * parts @ parts.transpose(1, 2)
    distances = distances.clamp(min=1e-6).sqrt()
    same = people[:, None] == people
    anchors, positives = (
        (same & ~torch.eye(len(people), dtype=torch.bool, device=same.device)).nonzero().T
    )
    terms = F.relu(margin + distances[:, anchors, positives, None] - distances[:, anchors])
    terms = terms * ~same[anchors]
    return (terms.sum((1, 2)) / (terms > 0).sum((1, 2)).clamp(min=1)).mean()


def _logits(embeddings: Tensor) -> Tensor:
    """Each walk's likeness to each other: (batch, batch)."""
    whole = F.normalize(F.normalize(embeddings, dim=2).flatten(1), dim=1)
    return SHARPNESS * whole @ whole.T


def contrast_loss(embeddings: Tensor, people: Tensor) -> Tensor:
    """Each pair of one person's walks against all other people's, by the cosine that
    matching uses.
    """
    logits = _logits(embeddings)
    same = people[:, None] == people
    others = logits.masked_fill(same, -torch.inf).logsumexp(dim=1, keepdim=True)
    pairs = same & ~torch.eye(len(people), dtype=torch.bool, device=same.device)
    return F.softplus(others - logits)[pairs].mean()


def distil_loss(embeddings: Tensor, teachers: Tensor) -> Tensor:
    """How far each walk's likeness to the others is from what a teacher finds.

    Only cosines are compared, so the two networks' parts and dimensions may differ.
    """
    count = len(embeddings)
    others = ~torch.eye(count, dtype=torch.bool, device=embeddings.device)
    own, taught = (
        _logits(each)[others].reshape(count, -1).log_softmax(dim=1)
        for each in (embeddings, teachers)
    )
    return F.kl_div(own, taught, reduction="batchmean", log_target=True)


class IdentityLoss(nn.Module):
    """Each part must tell the training people apart by its cosine to their learnt centres."""

    def __init__(self, parts: int, dimensions: int, people: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(0.02 * torch.randn(parts, people, dimensions))

    def forward(self, embeddings: Tensor, people: Tensor) -> Tensor:
        parts = F.normalize(embeddings, dim=2).transpose(0, 1)
        logits = SHARPNESS * parts @ F.normalize(self.centres, dim=2).transpose(1, 2)
        return F.cross_entropy(logits.flatten(0, 1), people.repeat(len(parts)))
