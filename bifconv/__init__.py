"""Convert, inspect, build and catalogue AMD's legacy OpenCL binaries.

The public names are those in ``__init__.pyi``. Each is imported on first use, so that
``import bifconv`` and ``bifconv --help`` do not pay for lief.
"""

import pkgutil

import lazy_loader

# Run from a checkout, this folder hides the installed one, which alone has `schemas` inside it.
__path__ = pkgutil.extend_path(__path__, __name__)
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
