rules:
  unpinned-uses:
    config:
      policies:
        # The examples' placeholder for this action has no commit to pin.
        OWNER/speed-stats: ref-pin
        "*": hash-pin
