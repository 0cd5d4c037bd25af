import asyncio

import numpy as np
import pytest

from strut.evidence.selection.cascade import cascade


def run(seed, separation, share, count=600):
    """The recall, and the share of calls saved, on texts whose matches lie `separation` apart from the others."""
    generator = np.random.default_rng(seed)
    truth, vectors = generator.random(count) < share, generator.normal(size=(count, 16))
    vectors[:, 0] += separation * truth
    asked = []

    async def judge(positions):
        asked.extend(positions)
        return [float(truth[position]) for position in positions]

    result = asyncio.run(cascade(np.eye(16)[0], vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 0.9, judge))
    assert sorted([*asked, *result.by_embedding]) == list(range(count))
    return np.array(result.odds)[truth].mean(), 1 - len(asked) / count


@pytest.mark.parametrize(("separation", "least_saved"), [(4, 0.7), (0, 0)])
def test_the_recall_holds_however_good_the_embeddings_are(separation, least_saved):
    recall, saved = np.mean([run(seed, separation, 0.3) for seed in range(30)], axis=0)
    assert recall > 0.88
    assert saved > least_saved


def test_with_too_few_matches_to_learn_from_the_model_reads_everything():
    assert run(0, 4, 0.02, count=200) == (1, 0)
