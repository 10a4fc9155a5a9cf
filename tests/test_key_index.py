import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastajl.phrases.keys import KeyIndex

TABLES = st.lists(st.tuples(*[st.integers(-2, 4)] * 3), max_size=200)


@given(TABLES, TABLES)
def test_rows_are_found_as_a_search_of_the_list_finds_them(keys, asked):
    index = KeyIndex(np.array(keys, np.int32).reshape(-1, 3))
    asked += keys
    rows = [[at for at, key in enumerate(keys) if key == one] for one in asked]
    found = index.find(np.array(asked, np.int32).reshape(-1, 3))
    assert found.tolist() == [min(some, default=-1) for some in rows]
    assert [index.find_all(list(one)).tolist() for one in asked] == rows
