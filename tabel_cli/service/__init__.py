"""`tabel serve`: the review page and the Reconciliation API, over HTTP."""
