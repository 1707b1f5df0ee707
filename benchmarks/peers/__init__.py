"""Which method catches the smallest slowdown, given the same wall time for one decision?

    python -m benchmarks.peers record --minutes 15 --out peers.jsonl
    python -m benchmarks.peers analyse peers.jsonl
    python -m benchmarks.peers confirm --slowdowns 3 5 10

`record` lets speed-stats, the incumbent's method, asv and pyperf take shuffled turns at timing the
same ResNet-50 step on an unchanged OneFlow. A turn lasts one decision, process starts included.
asv and pyperf alternate between turns of their default number of values a process and of many.

`analyse` scales head's samples to find the slowdown that is caught 9 times in 10, at tolerance 0.
A decision is always a stretch of consecutive recorded time, so noise keeps its real structure:

- speed-stats: as many launches as fit, a coin naming head in each, judged after every launch.
  They are recorded with `calibrate`, which never stops early. Its launches are those that `run` makes
  of a slower build until the verdict.
- The incumbent: one start, one mean for OneFlow and then one for PyTorch, with the threshold that
  gives 1% false alarms in hindsight.
- asv and pyperf at their defaults: their own order of processes and their own rule. pyperf's 20
  processes a side do not fit the wall time, so it gets as many as do.
- asv and pyperf tuned: neighbouring processes form pairs, a coin naming head in each. Warm-up,
  values, statistic and threshold are all chosen in hindsight, on the data that then scores them.
  Values that a setting leaves off the end of a process are refunded, and buy more processes.
  The best of hundreds of settings is partly lucky, so another row scores each half of the turns
  with the setting that was best on the other half.

`confirm` plants real slowdowns and shows what `speed-stats run` says of them in that wall time.
"""
