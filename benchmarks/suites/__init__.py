"""Does a project's own suite of pytest benchmarks make a gate that can be left on?"""
