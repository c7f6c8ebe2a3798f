"""The command line: arguments and printing, and no mathematics.

Commands import NumPy inside ``run``, so that ``--help`` answers at once.
"""
