"""examlens: what an exam's scores look like, which questions worked, and what to reteach."""

import lazy_loader

# The public names are listed once, in __init__.pyi, and each is imported on first use,
# so that the command starts without loading NumPy or pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
