"""The kernels that read and tally wordings, against plain NumPy."""

import numpy as np
import pytest

from fastajl.kernels import contexts, runs
from fastajl.kernels.skipgram import END
from fastajl.lang import grammar as g
from fastajl.training.expressions import use_signs as u

RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def text():
    lengths = RANDOM.integers(1, 60, 40)
    starts, size = np.append(0, np.cumsum(lengths)), lengths.sum()
    words, heads = RANDOM.integers(9, size=size), RANDOM.integers(lengths.repeat(lengths) + 1)
    traits = 2 * RANDOM.integers(5, size=10) << u.FRAME | RANDOM.integers(32, size=10) << u.PLURAL
    types = np.column_stack([range(2, 12), range(10), traits]).astype(np.int32)
    types[-1], roles = 0, RANDOM.choice(np.int32([0, g.AS_OBJECT]), size)
    spaces = RANDOM.integers(2, size=size, dtype=np.uint8)
    columns = starts, words.astype(np.int32), heads.astype(np.int16), spaces, roles, types
    return u.Text(*columns, 1000, 50)


def test_shapes_agree_with_their_twin(text):
    u.read_shapes(text, *(found := np.zeros((2, len(text.words)), np.uint8)))
    heads = text.starts[:-1].repeat(np.diff(text.starts)) + text.heads - 1
    distances = (heads - np.arange(len(heads)) + runs.ROOT_DISTANCE).clip(0, 63) * (text.heads > 0)
    shapes, taken = distances << 2 | text.spaces, np.zeros(len(heads), int)
    shapes[text.starts[1:] - 1] |= runs.LAST
    objects = np.flatnonzero((text.roles == g.AS_OBJECT) & (text.heads > 0))
    persons = text.types[text.words[objects], u.TRAITS] >> u.IS_PERSON & 1
    taken[heads[objects]] = 1 << u.WITH_OBJECT | persons << u.WITH_PERSON
    assert found.tolist() == [shapes.tolist(), taken.tolist()]


def test_ballots_agree_with_their_twin(text):
    rows, kinds = np.zeros((3000, g.OCCURRENCE_COLUMNS), np.int32), RANDOM.integers(2, size=(9, 5))
    tokens = RANDOM.integers(4, size=(6, 3000)) * (RANDOM.random((6, 3000)) < 0.4) - 1
    tokens[[0, 3]] = RANDOM.integers(3, size=(2, 3000))
    rows[:, g.HEAD : g.MODIFIER + 1], rows[:, g.KIND] = tokens.T, RANDOM.integers(9, size=3000)
    ballots = np.zeros((3000, u.TOKENS + 6), np.int32)
    ballots[:, u.PAIR], ballots[:, u.PAIR_SIGNS] = 7, range(3000)
    u.cast_ballots(text, rows, kinds, np.zeros(3, np.uint8), ballots)
    takes, has_noun, is_head, is_verbal, keeps = kinds[rows[:, g.KIND]].T
    tokens[-2:] |= takes - 1
    head, _, _, dependent, article, modifier = tokens
    forms, _, traits = text.types[np.append(text.words, -1)[tokens]].transpose(2, 0, 1)
    frames = (traits[4] >> u.FRAME & 15) + (np.where(is_head, *traits[[0, 3]]) >> u.PLURAL & 1)
    cells = 7 * (u.FRAMES + 1) + np.where(modifier < 0, frames * has_noun, u.FRAMES)
    assert ballots[:, u.CELL].tolist() == cells.tolist()
    assert ballots[:, u.TOKENS :].tolist() == np.where(tokens < 0, -1, tokens + 1000).T.tolist()
    assert ballots[:, u.PAIR_SIGNS].tolist() == (traits[0] >> u.IS_PARTICIPLE & 1).tolist()
    forms[0], forms[4] = forms[0] * keeps, forms[4] * (~traits[4] >> u.IS_OWNER & 1)
    wordings = np.vstack([forms, (head < dependent) * (1 - is_verbal), article < dependent])
    distinct = (np.unique(x, axis=1).shape[1] for x in (wordings, ballots[None, :, u.CHOICE]))
    assert len({*distinct, np.unique([*wordings, ballots[:, u.CHOICE]], axis=1).shape[1]}) == 1


def test_tallies_of_uses_agree_with_their_twin():
    uses = RANDOM.integers(2**13, size=(500, u.CORE + 1), dtype=np.int32)
    uses[:, u.OWNER], uses[:, u.SENTENCE] = RANDOM.integers(7, size=500), np.arange(500) // 3
    uses[:, u.BITS] = (
        RANDOM.integers(2**u.FRESH, size=500) | RANDOM.integers(2, size=500) << u.DRAWN
    )
    uses[:, u.SPACING] *= 2
    documents, signs = np.arange(200, dtype=np.int32) // 5, np.zeros((7, u.SIGNS + 1), np.int32)
    tables = [np.zeros((500, width), np.int32) for width in (u.MASK + 1, 4, 2)]
    u.tally_uses(uses, documents, signs, u.Sample(*tables, sizes := np.zeros(3, int)))
    owners, bits, is_fresh = uses[:, u.OWNER], uses[:, u.BITS], np.zeros(500, bool)
    is_fresh[np.unique(owners * 99 + documents[uses[:, u.SENTENCE]], return_index=True)[1]] = True
    each = (bits | is_fresh << u.FRESH)[:, None] >> np.arange(u.SIGNS) & 1
    assert signs[:, :-1].tolist() == [each[owners == at].sum(axis=0).tolist() for at in range(7)]
    is_drawn, is_whole = bits >> u.DRAWN > 0, bits & (1 << u.GAPPED | 1 << u.MODIFIED) == 0
    is_whole &= uses[:, u.SPACING] >> u.LONGEST <= u.LONGEST
    uses[:, u.COST] += 10 * ~is_fresh << 20
    assert [table[:size].tolist() for table, size in zip(tables, sizes, strict=True)] == [
        uses[is_drawn, : u.MASK + 1].tolist(),
        uses[is_drawn & is_whole][:, [u.OWNER, u.WORDING, u.FIRST, u.SPACING]].tolist(),
        uses[is_drawn & is_fresh][:, [u.OWNER, u.SENTENCE]].tolist(),
    ]


def test_content_words_agree_with_their_twin(text):
    numbers, ends = np.int32([3, -1, 0, -1, -1, 1, 2, -1, 4]), np.zeros(30, np.int64)
    words, kept = text.words[text.starts[10] :], np.zeros(len(text.words) + 40, np.int32)
    contexts.keep_words(words, text.starts[10:], numbers, kept, ends)
    sentences = np.split(numbers[text.words], text.starts[1:-1])[10:]
    expected = [[*one[one >= 0].tolist(), END] for one in sentences]
    assert [one.tolist() for one in np.split(kept, ends)[:-1]] == expected
