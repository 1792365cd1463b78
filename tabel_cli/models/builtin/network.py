"""A small network that scores candidates. A softmax over a mention's candidates and NIL makes the probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tabel_cli.kernels import Array, Lists, frozen, kernel, starts_of
from tabel_cli.matrices import Affine
from tabel_cli.progress import track

_BLOCK = 192  # rows at a time, which stay in the cache
_BATCH = 256  # mentions per step


class Examples(NamedTuple):
    features: Array  # (pairs, features)
    right: Lists  # for each mention, whether each candidate is right
    weights: Array  # by mention

    @staticmethod
    def joined(parts: Sequence["Examples"]) -> "Examples":
        starts = starts_of(np.concatenate([part.right.lengths for part in parts]))
        right = Lists(starts, np.concatenate([part.right.items for part in parts]))
        features = np.concatenate([part.features for part in parts])
        return Examples(features, right, np.concatenate([part.weights for part in parts]))

    def take(self, mentions: Array) -> "Examples":
        pairs = self.right.places(mentions).items
        return Examples(self.features[pairs], self.right.take(mentions), self.weights[mentions])


def probabilities(logits: Array, lists: Lists) -> Array:
    """NIL takes part in each softmax, with a logit of 0."""
    owners = lists.owners
    top = np.maximum(lists.reduce(np.maximum, logits), 0)
    odds = np.exp(logits - top[owners])
    return odds / (lists.reduce(np.add, odds) + np.exp(-top))[owners]


@kernel
def _standardise(features: Array, columns: Array, ranges: Array, out: Array) -> None:
    for row in range(len(out)):
        for at in range(len(columns)):
            out[row, at] = features[row, columns[at]]
        for at in range(len(columns)):
            out[row, at] = (min(max(out[row, at], ranges[0, at]), ranges[1, at]) - ranges[2, at]) * ranges[3, at]


@dataclass
class Network:
    features: list[str]
    tensors: dict[str, Array]  # mean, scale, low, high, and weight<i> and bias<i> for each layer

    @staticmethod
    def untrained(features: list[str], sample: Array, hidden: Sequence[int], seed: int = 0) -> "Network":
        random = np.random.default_rng(seed)
        low, high = sample.min(axis=0).astype(np.float32), sample.max(axis=0).astype(np.float32)
        sample = sample[:: len(sample) // 200_000 + 1].astype(np.float32)
        scale = 1 / np.maximum(sample.std(axis=0), np.maximum((high - low) / 6, 1e-3))
        tensors = {"mean": sample.mean(axis=0), "scale": scale, "low": low, "high": high}
        for layer, (inputs, outputs) in enumerate(pairwise([len(features), *hidden, 1])):
            tensors[f"weight{layer}"] = random.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)
            tensors[f"bias{layer}"] = np.zeros(outputs, np.float32)
        return Network(features, tensors)

    @property
    def depth(self) -> int:
        return sum(name.startswith("weight") for name in self.tensors)

    @cached_property
    def _ranges(self) -> Array:
        return frozen([self.tensors[name] for name in ("low", "high", "mean", "scale")], np.float32)

    def _standardised(self, features: Array, columns: Array | None = None) -> Array:
        """Values beyond those seen in training are cut, so that a strange KB cannot send the network astray."""
        inputs = np.empty((len(features), len(self.features)), np.float32)
        columns = np.arange(features.shape[1]) if columns is None else columns
        _standardise(frozen(features, np.float32), frozen(columns, np.uint32), self._ranges, inputs)
        return inputs

    def _forward(self, inputs: Array) -> list[Array]:
        layers = [inputs]
        for layer in range(self.depth):
            outputs = layers[-1] @ self.tensors[f"weight{layer}"]
            outputs += self.tensors[f"bias{layer}"]
            layers.append(np.maximum(outputs, 0, out=outputs) if layer + 1 < self.depth else outputs)
        return layers

    def _backward(self, layers: list[Array], slope: Array, *, to_inputs: bool = False) -> dict[str, Array]:
        gradients = {}
        for layer in reversed(range(self.depth)):
            gradients[f"weight{layer}"], gradients[f"bias{layer}"] = layers[layer].T @ slope, slope.sum(axis=0)
            if layer or to_inputs:
                slope = np.dot(slope, self.tensors[f"weight{layer}"].T)
            if layer:
                slope *= layers[layer] > 0
        return {"inputs": slope} if to_inputs else gradients

    @cached_property
    def _layers(self) -> list[Affine]:
        return [Affine(self.tensors[f"weight{layer}"], self.tensors[f"bias{layer}"]) for layer in range(self.depth)]

    def logits(self, features: Array, columns: Array) -> Array:
        """`columns` says where each of the network's features is."""
        logits, (*hidden, last) = np.empty(len(features), np.float32), self._layers
        for first in range(0, len(features), _BLOCK):
            values = self._standardised(features[first : first + _BLOCK], columns)
            for layer in hidden:
                values = layer(values, least=0)
            logits[first : first + _BLOCK] = last(values)[:, 0]
        return logits

    def contributions(self, features: Array, steps: int = 32) -> Array:
        """Each feature's part in the logit's distance from an average candidate's, by integrated gradients."""
        inputs = self._standardised(features)
        slopes, ones = np.zeros_like(inputs), np.ones((len(inputs), 1), np.float32)
        for at in range(steps):
            slopes += self._backward(self._forward(inputs * ((at + 0.5) / steps)), ones, to_inputs=True)["inputs"]
        return inputs * slopes / steps

    def tempered(self, temperature: float) -> "Network":
        """A copy whose logits are divided by the temperature."""
        last = [f"{kind}{self.depth - 1}" for kind in ("weight", "bias")]
        return Network(self.features, self.tensors | {name: self.tensors[name] / temperature for name in last})

    def fitted(self, examples: Examples, epochs: int, noise: Array, rate: float = 0.003, seed: int = 0) -> "Network":
        """A copy trained by AdamW on the cross-entropy of the right candidates, or of NIL where none is right.

        All of a mention's candidates get the same noise, which blurs what table it is from and keeps their differences.
        `noise` has a level for each feature.
        """
        random = np.random.default_rng(seed)
        network = Network(self.features, {name: tensor.copy() for name, tensor in self.tensors.items()})
        pairs = examples.right
        mentions = np.flatnonzero(pairs.lengths)
        batches = -(-len(mentions) // _BATCH)
        moments = {name: np.zeros((2, *tensor.shape), np.float32) for name, tensor in self.tensors.items()}
        masks = (random.random((1 << 14, len(self.features))) >= noise / 6).astype(np.float32)
        shifts = random.normal(0, noise, masks.shape).astype(np.float32)
        step, decay = 0, 0.7 * float(noise.mean())
        with track("fit", epochs, "epochs") as advance:
            for _ in range(epochs):
                for batch in np.array_split(random.permutation(mentions), batches) if batches else []:
                    taken = pairs.places(batch)
                    inputs = network._standardised(examples.features[taken.items])
                    drawn = random.integers(len(masks), size=len(batch))[taken.owners]
                    inputs *= masks[drawn]
                    inputs += shifts[drawn]
                    layers = network._forward(inputs)
                    found = probabilities(layers[-1][:, 0], taken)
                    right = (found + 1e-20) * examples.right.items[taken.items]
                    wanted = right / np.maximum(taken.reduce(np.add, right), 1e-30)[taken.owners]
                    slope = (found - wanted) * examples.weights[batch][taken.owners] / len(batch)
                    slope[np.abs(slope) < 1e-12] = 0  # subnormal numbers are slow
                    step += 1
                    now = rate * min(step / 50, 1) * (1 - step / (epochs * batches + 1))
                    for name, gradient in network._backward(layers, slope[:, None].astype(np.float32)).items():
                        mean, square = moments[name]
                        mean += 0.1 * (gradient - mean)
                        square += 0.01 * (gradient**2 + 1e-16 - square)
                        network.tensors[name] *= 1 - decay * now * name.startswith("weight")
                        network.tensors[name] -= now * mean / np.sqrt(square / (1 - 0.99**step))
                advance(1)
        return network
