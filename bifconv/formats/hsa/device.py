"""The target of a real device, which is stricter than a target that code may name."""

from bifconv.errors import UsageError
from bifconv.formats.hsa.target import FEATURES, Target, parse_device
from bifconv.model import chips


def device_target(text: str) -> Target:
    """The target of a device such as `gfx906:xnack-`, `Fiji` or `polaris10`."""
    name, colon, features = text.rpartition("amdhsa-")[2].partition(":")
    target = parse_device((chips.processor_called(name) or name) + colon + features)
    for feature in FEATURES:
        is_named = getattr(target, feature) is not None
        if is_named and feature not in chips.PROCESSOR_FEATURES[target.processor]:
            raise UsageError(f"{target.processor} has no {feature}; leave that feature out")
    return target


def variants(device: Target) -> list[Target]:
    """Every way to set the features that `device` has and leaves open."""
    found = [device]
    for feature in chips.PROCESSOR_FEATURES[device.processor]:
        if getattr(device, feature) is None:
            found = [
                Target(**{**target._asdict(), feature: is_on})
                for target in found
                for is_on in (False, True)
            ]
    return found
