import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb


@pytest.fixture(scope="module")
def dense(x):
    return np.where(x < 60, 0, np.where(x < 65, np.nan, x - 80))


def with_wide_indices(dense):
    table = scipy.sparse.csr_array(dense)
    table.indices, table.indptr = table.indices.astype(np.int64), table.indptr.astype(np.int64)
    return table


FORMS = {
    name: getattr(scipy.sparse, name)
    for name in ["csr_matrix", "csr_array", "csc_array", "coo_array", "dok_matrix", "lil_array"]
} | {"wide indices": with_wide_indices}


@pytest.mark.parametrize("categorical", [None, [1, 3]])
@pytest.mark.parametrize("form", FORMS)
def test_sparse_and_dense_give_the_same(dense, y, form, categorical):
    table = FORMS[form](dense)
    model = gb.train(dense, y, rounds=5, categorical=categorical)
    assert gb.train(table, y, rounds=5, categorical=categorical).to_bytes() == model.to_bytes()
    assert_array_equal(model.predict(table), model.predict(dense))
    explainer = gb.TreeExplainer(model)
    assert_allclose(explainer.shap_values(table), explainer.shap_values(dense), atol=1e-4)


def test_repeated_and_unsorted_entries_are_summed_in_a_copy(model):
    table = scipy.sparse.csr_array(([70, 30, 20], [2, 0, 0], [0, 3, 3]), (2, 4))
    assert_array_equal(model.predict(table), model.predict([[50, 0, 70, 0], [0] * 4]))
    assert table.indices.tolist() == [2, 0, 0]


def test_no_entries_no_rows_and_one_row(model):
    assert_array_equal(model.predict(scipy.sparse.csr_array((2, 4))), model.predict([[0] * 4] * 2))
    assert model.predict(scipy.sparse.csr_array((0, 4))).shape == (0,)
    assert model.predict(scipy.sparse.coo_array([0, 9, 0, 1])) == model.predict([0, 9, 0, 1])


def test_an_index_out_of_range_is_refused(model):
    with pytest.raises(ValueError, match="out of range"):
        model.predict(scipy.sparse.csr_array(([1.0], [4], [0, 1]), (1, 4)))


def test_compressed_rows_are_not_copied():
    table = scipy.sparse.csr_array(np.ones((500, 400)))
    tracemalloc.start()
    gb.train(table, np.arange(500), rounds=1).predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.nnz
