import pytest
import torch

from tabel_cli.models.rocel.fspool import FSPool, FSUnpool
from tabel_cli.models.rocel.model import pool_runs


def test_the_check_value():
    pool = FSPool(1, pieces=2)
    pool.weight.data = torch.tensor([[1.0, 0, -1]])
    pooled, _ = pool(torch.tensor([[[3.0], [1], [4], [2]]]), torch.tensor([4]))
    assert pooled.item() == pytest.approx(10 / 3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("size", [1, 2, 7])
def test_order_and_padding_change_nothing(size, dtype):
    torch.manual_seed(size)
    pool, members = FSPool(5).to(dtype), torch.randn(size, 5).to(dtype)
    padded = torch.cat([members[torch.randperm(size)], torch.full((3, 5), 60_000, dtype=dtype)])
    alone, among = (pool(sets[None], torch.tensor([size]))[0][0] for sets in (members, padded))
    torch.testing.assert_close(among, alone)
    if size == 1:
        torch.testing.assert_close(alone, pool.weight[:, 0].float() * members[0].float())


def test_unpooling_restores_the_order():
    torch.manual_seed(0)
    pool, unpool, sets, sizes = FSPool(4), FSUnpool(4), torch.randn(1, 6, 4), torch.tensor([6])

    def rebuilt(sets):
        pooled, order = pool(sets, sizes)
        return unpool(pooled, sizes, order)

    shuffle = torch.randperm(6)
    torch.testing.assert_close(rebuilt(sets[:, shuffle]), rebuilt(sets)[:, shuffle])
    assert not torch.allclose(rebuilt(sets[:, shuffle]), rebuilt(sets))


def test_a_long_column_does_not_pad_the_short_ones():
    pool, sizes, shapes = FSPool(2), [3, 10_000, *[2] * 500], []
    pool.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape))
    vectors = torch.randn(sum(sizes), 2)
    pooled = pool_runs(pool, vectors, sizes)
    assert max(shape[0] * shape[1] for shape in shapes) == 10_000
    torch.testing.assert_close(pooled[-1], pool(vectors[None, -2:], torch.tensor([2]))[0][0])
