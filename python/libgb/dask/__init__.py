"""Train, predict and explain on Dask's arrays and frames.

>>> import libgb.dask
>>> model = libgb.dask.train(client, X, y, rounds=100, max_depth=8)
>>> libgb.dask.predict(client, model, X).compute()
>>> libgb.dask.explain(client, model, X).compute()
"""

import importlib.util

if not importlib.util.find_spec("distributed"):
    raise ImportError("libgb.dask needs Dask: pip install 'libgb[dask]'")

from ._scoring import explain, predict
from ._training import train

__all__ = ["explain", "predict", "train"]
