"""The default branch's results over time: the store, the series and where they changed."""
