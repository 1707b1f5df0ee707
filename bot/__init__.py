"""speed-stats: did this change make OneFlow slower?"""
