"""Does the profile name the place of a slowdown that was planted in the real OneFlow?"""
