"""What makes a file sound. `check` reports these rules, and everything that writes obeys them."""

from bifconv.rules.structure import SEVERITIES, Finding, findings

__all__ = ["SEVERITIES", "Finding", "findings"]
